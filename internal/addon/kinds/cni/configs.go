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
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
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
		size += len(configs[name])
		if size > maxConfigBytes {
			return append(errs, objects.InvalidUnquoted(path, errConfigsTooLarge))
		}
		if err := validateConfig(name, configs[name]); err != nil {
			errs = append(errs, objects.InvalidUnquoted(path.Key(name), err))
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
	isTemplate := func(value string) bool { return strings.Contains(value, "{{") }
	if _, err := cniconfig.Check(name, parsed, isTemplate); err != nil {
		return err
	}
	return template.Check(decode(parsed))
}

// decode decodes a config, and keeps numbers as they are written. The result is untyped,
// because each plugin defines its own fields.
func decode(parsed []byte) map[string]any {
	var config map[string]any
	decoder := json.NewDecoder(bytes.NewReader(parsed))
	decoder.UseNumber()
	_ = decoder.Decode(&config) // cniconfig.Check has found it to be an object.
	return config
}

// configTemplates are configs as JSON, by file name.
type configTemplates map[string][]byte

// expand runs the templates, and returns the text of each file by name.
func (t configTemplates) expand(view template.View) (map[string]string, error) {
	files := map[string]string{}
	expander := template.New(view)
	size := 0
	for _, name := range slices.Sorted(maps.Keys(t)) {
		text, err := expandConfig(expander, name, t[name])
		if err != nil {
			return nil, errors.Wrapf(err, "configs[%s]", name)
		}
		size += len(text)
		if size > maxConfigBytes {
			return nil, errors.Wrapf(errConfigsTooLarge, "configs[%s]", name)
		}
		files[name] = string(text) + "\n"
	}
	return files, nil
}

func expandConfig(expander *template.Expander, name string, parsed []byte) ([]byte, error) {
	config := decode(parsed)
	if err := expander.Object(config); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return nil, errors.WithStack(err)
	}
	_, err = cniconfig.Check(name, text, nil)
	return text, err
}

// configMap returns the ConfigMap of network configs, or nil if there are no configs. Its name
// changes with its content. So new configs reach the nodes at the pace of the DaemonSet's
// rolling update, and each node has the configs and the plugins of the same revision.
func (r *renderer) configMap(facts addon.Facts) (*corev1.ConfigMap, error) {
	if len(r.Configs) == 0 {
		return nil, nil
	}

	templates := configTemplates{}
	differsByNode := false
	for name, text := range r.Configs {
		_, templates[name], _ = manifest.ParseConfig(text) // Validate has reported its errors.
		differsByNode = differsByNode || template.UsesNode(decode(templates[name]))
	}

	if differsByNode {
		return templates.perNodeConfigMap(facts)
	}

	files, err := templates.expand(facts.View)
	if err != nil {
		return nil, err
	}

	return &corev1.ConfigMap{
		TypeMeta:   objects.CoreType("ConfigMap"),
		ObjectMeta: objectMeta(configMapName(facts.Slot, files)),
		Data:       files,
	}, nil
}

// perNodeConfigMap returns a ConfigMap with a table of every node's configs. Its name comes from
// the templates and not from the table, so that a new node does not restart the pods of other nodes.
func (t configTemplates) perNodeConfigMap(facts addon.Facts) (*corev1.ConfigMap, error) {
	table, err := t.nodeTable(facts)
	if err != nil {
		return nil, err
	}
	unexpanded := map[string]string{}
	for name, text := range t {
		unexpanded[name] = string(text)
	}
	return &corev1.ConfigMap{
		TypeMeta:   objects.CoreType("ConfigMap"),
		ObjectMeta: objectMeta(configMapName(facts.Slot, unexpanded)),
		BinaryData: map[string][]byte{cniconfig.TableFile: table},
	}, nil
}

// nodeTable expands the configs for each node. If a node's templates fail, its entry holds
// the error: that node's installer reports it, and the other nodes are not held up.
func (t configTemplates) nodeTable(facts addon.Facts) ([]byte, error) {
	table := cniconfig.Table{}
	size := 0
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

func configMapName(slot string, files map[string]string) string {
	text, _ := json.Marshal(files) // Strings always encode.
	return fmt.Sprintf("%s-configs-%.4x", slot, sha256.Sum256(text))
}
