package download

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
)

// What a tree can have in place of a file.
const (
	symbolicLink = "a symbolic link"
	submodule    = "a submodule"
)

// tree is the files of a commit or an artifact, by their path from its top.
type tree map[string]file

// file has either read or unreadable.
type file struct {
	read func() ([]byte, error)
	// unreadable says what is there in place of a file.
	unreadable string
}

func (t tree) read(name string) ([]byte, error) {
	if what := t[name].unreadable; what != "" {
		return nil, errors.Errorf("%s is %s, which is not followed", name, what)
	}
	return t[name].read()
}

// contentAt returns the objects that a source's path stands for.
func (t tree) contentAt(location string, origin revision.Origin) (*fetch.Content, error) {
	content, err := t.collect(path.Clean(location))
	return content, invalidAt(origin, err)
}

func (t tree) collect(location string) (*fetch.Content, error) {
	_, isFile := t[location]
	switch {
	case isFile && isKustomization(location):
		return t.build(path.Dir(location))
	case isFile:
		return t.parseAll([]string{location})
	case t.hasKustomization(location):
		return t.build(location)
	}

	names, err := t.findManifests(location)
	if err != nil {
		return nil, err
	}
	return t.parseAll(names)
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

func (t tree) hasKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, exists := t[path.Join(folder, name)]
		return exists
	})
}

// findManifests lists the YAML and JSON files in and below a folder. It refuses what could make the result too small.
func (t tree) findManifests(folder string) ([]string, error) {
	prefix := folder + "/"
	if folder == "." {
		prefix = ""
	}

	var names []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		below, isBelow := strings.CutPrefix(name, prefix)
		isHidden := strings.Contains("/"+below, "/.")
		if !isBelow || isHidden {
			continue
		}
		// Only its name shows that a link does not lead to a folder.
		isDocument := slices.Contains([]string{".md", ".txt"}, path.Ext(name))
		mayHideManifests := t[name].unreadable != "" && !isDocument
		switch {
		case path.Base(name) == "Chart.yaml":
			return nil, errors.Errorf("%s is a Helm chart, and not manifests", path.Dir(name))
		case isKustomization(name):
			return nil, errors.Errorf("%s has no kustomization, but %s has one: point path at that folder, or add a kustomization", folder, path.Dir(name))
		case mayHideManifests, isManifestName(name):
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.Errorf("the path %s does not exist, or has no YAML or JSON file", folder)
	}
	return names, nil
}

func (t tree) parseAll(names []string) (*fetch.Content, error) {
	files := map[string][]byte{}
	size := 0
	for _, name := range names {
		content, err := t.read(name)
		if err != nil {
			return nil, err
		}
		size += len(content)
		if size > manifest.MaxBytes {
			return nil, manifest.ErrTooLarge
		}
		files[name] = content
	}
	return parse(files)
}
