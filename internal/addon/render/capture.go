package render

import (
	"slices"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

// SourceData is the content of a ConfigMap or Secret.
type SourceData map[string][]byte

// Fetched is the content of a remote source.
type Fetched struct {
	revision.Source
	// EmptyFiles are the files that were read, and hold no object.
	EmptyFiles []string
}

// FetchedSources has the content of each remote source.
type FetchedSources map[v1alpha1.SourceReference]Fetched

// SourceContent has the content of each source.
type SourceContent struct {
	Data    map[v1alpha1.SourceReference]SourceData
	Fetched FetchedSources
}

// Capture makes a revision from the spec, the content of its Sources and its
// profiles, oldest first. The current revision may be nil.
func (s *Spec) Capture(content SourceContent, profiles []addon.Profile, current *revision.Snapshot) (*revision.Snapshot, error) {
	snapshot := s.snapshot
	snapshot.Profiles = profiles
	var parser manifest.Parser
	for _, reference := range s.Sources {
		source, err := content.parse(&parser, reference, current.Source(reference))
		if err != nil {
			return nil, errors.Wrap(err, reference.String())
		}
		snapshot.Sources = append(snapshot.Sources, source)
	}
	if checker, ok := s.variants[0].(addon.SourceChecker); ok {
		if err := checker.CheckSources(sourcesOf(&snapshot), s.variants); err != nil {
			return nil, err
		}
	}
	return &snapshot, nil
}

// parse returns a source as a revision holds it. stored is what the current revision holds of it, or nil.
func (c SourceContent) parse(parser *manifest.Parser, reference v1alpha1.SourceReference, stored *revision.Source) (revision.Source, error) {
	if reference.Kind.IsRemote() {
		fetched := c.Fetched[reference]
		if err := parser.Count(fetched.Parsed); err != nil {
			return revision.Source{}, err
		}
		return fetched.Source, checkNotEmptied("file", fetched.EmptyFiles, stored)
	}

	data := c.Data[reference]
	parsed, err := parser.Parse(data, reference.Kind == v1alpha1.SourceSecret)
	if err != nil {
		return revision.Source{}, err
	}
	return revision.Source{SourceReference: reference, Parsed: parsed}, checkNotEmptied("key", parsed.EmptyKeys(data), stored)
}

// checkNotEmptied refuses what a failed "helm template > file" leaves behind. empty has the keys or
// the files that hold no object, and noun says which of the two they are.
func checkNotEmptied(noun string, empty []string, stored *revision.Source) error {
	if stored == nil {
		return nil
	}
	for _, name := range empty {
		if _, heldObjects := slices.BinarySearch(stored.Keys, name); heldObjects {
			return errors.Errorf("%s %s has been emptied: to remove what it delivered, delete the %[1]s", noun, name)
		}
	}
	return nil
}

func sourcesOf(snapshot *revision.Snapshot) addon.Sources {
	sources := addon.Sources{}
	for _, source := range snapshot.Sources {
		sources[source.SourceReference] = source.Objects
	}
	return sources
}
