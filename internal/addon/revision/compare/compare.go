// Package compare says how two stored revisions of an add-on differ. It compares what went into
// them, and not what a cluster gets. It shows nothing of a Secret's content, or of what came from a Secret.
package compare

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

// Change is a part that differs: the settings, a source, or an object of a source.
type Change struct {
	Name string
	// Verb is Added, Removed or Changed.
	Verb string
	// Diff has the hunks of a unified diff. It is empty if IsHidden is true.
	Diff string
	// IsHidden is true if the part is a Secret, or came from a Secret.
	IsHidden bool
}

// part is one piece of a revision, as JSON.
type part struct {
	content  string
	isSecret bool
}

// parts are by name.
type parts map[string]part

const settingsName = "Settings"

// Revisions returns the changes from one revision to another: the settings first, and then by name.
func Revisions(before, after *revision.Snapshot) ([]Change, error) {
	oldParts, err := split(before)
	if err != nil {
		return nil, err
	}
	newParts, err := split(after)
	if err != nil {
		return nil, err
	}

	all := maps.Clone(oldParts)
	maps.Copy(all, newParts)
	delete(all, settingsName)

	var changes []Change
	for _, name := range append([]string{settingsName}, slices.Sorted(maps.Keys(all))...) {
		if oldParts[name].content == newParts[name].content {
			continue
		}
		change, err := describe(name, oldParts[name], newParts[name])
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// settings is what a revision holds of an add-on's spec, and of its profiles.
type settings struct {
	Settings  json.RawMessage     `json:"settings"`
	Overrides []v1alpha1.Override `json:"overrides,omitempty"`
	Profiles  []addon.Profile     `json:"profiles,omitempty"`
}

// origin is what may be shown of a remote source. It leaves out the login.
type origin struct {
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest"`
}

func split(snapshot *revision.Snapshot) (parts, error) {
	text, err := json.Marshal(settings{Settings: snapshot.Settings, Overrides: snapshot.Overrides, Profiles: snapshot.Profiles})
	if err != nil {
		return nil, errors.WithStack(err)
	}
	all := parts{settingsName: {content: string(text)}}

	for _, source := range snapshot.Sources {
		name := source.String()
		if source.ValuesKey != "" {
			name += ", key " + source.ValuesKey
		}
		// Even the names of the objects in a Secret are its values.
		if source.Kind == v1alpha1.SourceSecret {
			all.add(name, part{content: source.Checksum(), isSecret: true})
			continue
		}

		if source.Origin != nil {
			text, _ := json.Marshal(origin{Version: source.Origin.Version, Digest: source.Origin.Digest}) // Strings always encode.
			all.add(name, part{content: string(text)})
		}
		for _, raw := range source.Objects {
			if source.ValuesKey != "" {
				all.add(name, part{content: string(raw)})
			} else {
				all.addObject(raw)
			}
		}
	}
	return all, nil
}

func (p parts) addObject(raw json.RawMessage) {
	var object unstructured.Unstructured
	err := json.Unmarshal(raw, &object.Object)
	name := object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")

	// A kind that is a template may turn out to be Secret.
	mayBeSecret := err != nil || manifest.IsSecret(&object) || strings.Contains(object.GetKind(), "{{")
	p.add(name, part{content: string(raw), isSecret: mayBeSecret})
}

// add numbers a name that is taken, as by a kind of the same name in another API group.
func (p parts) add(name string, added part) {
	unique := name
	for number := 2; p[unique].content != ""; number++ {
		unique = fmt.Sprintf("%s (%d)", name, number)
	}
	p[unique] = added
}

func describe(name string, before, after part) (Change, error) {
	change := Change{Name: name, Verb: "Changed", IsHidden: before.isSecret || after.isSecret}
	if before.content == "" {
		change.Verb = "Added"
	}
	if after.content == "" {
		change.Verb = "Removed"
	}
	if change.IsHidden {
		return change, nil
	}

	oldText, err := before.toYAML("before", after)
	if err != nil {
		return Change{}, err
	}
	newText, err := after.toYAML("after", before)
	if err != nil {
		return Change{}, err
	}
	change.Diff = strings.TrimPrefix(udiff.Unified("a", "b", oldText, newText), "--- a\n+++ b\n")
	return change, nil
}

// toYAML masks the secret values, and marks with side those that the other part does not have.
func (p part) toYAML(side string, other part) (string, error) {
	if p.content == "" {
		return "", nil
	}
	m := masker{side: side, seen: sets.New[string](), kept: secretsOf(other.decode())}
	text, err := yaml.Marshal(m.mask(p.decode()))
	return string(text), errors.WithStack(err)
}

// decode returns nil for a part that is absent.
func (p part) decode() any {
	var document any
	decoder := json.NewDecoder(strings.NewReader(p.content))
	decoder.UseNumber()
	_ = decoder.Decode(&document) // The content is valid JSON, or empty.
	return document
}
