package cni

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// maxConfigBytes bounds all configs together, before and after their templates have run.
const maxConfigBytes = 256 << 10

var errConfigsTooLarge = errors.Errorf("together they are larger than %d KiB", maxConfigBytes>>10)

func validateConfigs(configs map[string]string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	size := 0
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if size += len(configs[name]); size > maxConfigBytes {
			return append(errs, field.Invalid(path, field.OmitValueType{}, errConfigsTooLarge.Error()))
		}
		if err := validateConfig(name, configs[name]); err != nil {
			errs = append(errs, field.Invalid(path.Key(name), field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

func validateConfig(name, text string) error {
	if err := cniconfig.CheckFileName(name); err != nil {
		return err
	}
	_, parsed, err := manifest.ParseConfig(text)
	if err != nil {
		return err
	}
	if _, err := cniconfig.Check(name, parsed, func(value string) bool { return strings.Contains(value, "{{") }); err != nil {
		return err
	}
	return template.Check(decode(parsed))
}

// decode keeps numbers as they are written. A config's fields are each plugin's own.
func decode(parsed []byte) (config map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(parsed))
	decoder.UseNumber()
	_ = decoder.Decode(&config) // Check has found it to be an object.
	return config
}

// templates are configs as JSON, by file name.
type templates map[string][]byte

func (t templates) expand(view template.View) (map[string]string, error) {
	files, expander, size := map[string]string{}, template.New(view), 0
	for _, name := range slices.Sorted(maps.Keys(t)) {
		config := decode(t[name])
		var text []byte
		err := expander.Object(config)
		if err == nil {
			text, err = json.MarshalIndent(config, "", "  ")
		}
		if err == nil {
			_, err = cniconfig.Check(name, text, nil)
		}
		if size += len(text); err == nil && size > maxConfigBytes {
			err = errConfigsTooLarge
		}
		if err != nil {
			return nil, errors.Wrapf(err, "configs[%s]", name)
		}
		files[name] = string(text) + "\n"
	}
	return files, nil
}

// configMap returns nil if there are no configs. Its name changes with them, so
// that they reach the nodes at the pace of the DaemonSet's update, and each with
// the plugins of its own revision.
func (r *renderer) configMap(facts addon.Facts) (*corev1.ConfigMap, error) {
	if len(r.Configs) == 0 {
		return nil, nil
	}
	parsed, perNode := templates{}, false
	for name, text := range r.Configs {
		_, parsed[name], _ = manifest.ParseConfig(text) // Validate has reported its errors.
		perNode = perNode || template.UsesNode(decode(parsed[name]))
	}
	config := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	var err error
	if !perNode {
		config.Data, err = parsed.expand(facts.View)
		config.ObjectMeta = meta(configName(facts.Slot, config.Data))
		return config, err
	}
	// A node that joins must restart no other's pod, so the name comes from the templates.
	written := map[string]string{}
	for name, text := range parsed {
		written[name] = string(text)
	}
	table, err := parsed.table(facts)
	config.ObjectMeta, config.BinaryData = meta(configName(facts.Slot, written)), map[string][]byte{cniconfig.TableFile: table}
	return config, err
}

// table lets a node whose templates fail report that, and holds up no other.
func (t templates) table(facts addon.Facts) ([]byte, error) {
	table, size := cniconfig.Table{}, 0
	for _, node := range facts.Nodes {
		files, err := t.expand(facts.View.WithNode(node))
		if err != nil {
			table[node.Name] = cniconfig.Entry{Error: err.Error()}
			continue
		}
		table[node.Name] = cniconfig.Entry{Files: files}
		for _, text := range files {
			size += len(text)
		}
		if size > cniconfig.MaxTableBytes {
			return nil, errors.Wrap(cniconfig.ErrTableTooLarge, "configs")
		}
	}
	encoded, err := table.Encode()
	return encoded, errors.Wrap(err, "configs")
}

func configName(slot string, files map[string]string) string {
	text, _ := json.Marshal(files) // Strings always encode.
	return fmt.Sprintf("%s-configs-%.4x", slot, sha256.Sum256(text))
}
