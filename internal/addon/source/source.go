// Package source reads the sources that an add-on names, and captures them with its
// spec as a revision. Rollout and the commands render and diff all capture through it.
package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// MissingError means that a source does not exist.
type MissingError struct {
	Source    v1alpha1.SourceReference
	Namespace string
}

func (e MissingError) Error() string {
	return fmt.Sprintf("%s does not exist: create it in namespace %s", e.Source, e.Namespace)
}

// InvalidError means that no revision can be made of the sources as they are.
type InvalidError struct{ error }

// Inputs returns the ConfigMaps and Secrets that a spec names: its sources, and its credentials.
func Inputs(spec *render.Spec, namespace string) []inputs.Source {
	var named []inputs.Source
	for _, source := range onHub(spec) {
		named = append(named, inputs.NewSource(source.Kind, namespace, source.Name))
	}
	for _, source := range spec.Remote {
		for _, secret := range source.Secrets() {
			named = append(named, inputs.Secret(namespace, secret))
		}
	}
	for _, secret := range spec.Secrets {
		named = append(named, inputs.Secret(namespace, secret))
	}
	return named
}

// onHub returns the sources that are ConfigMaps or Secrets.
func onHub(spec *render.Spec) []v1alpha1.SourceReference {
	return slices.DeleteFunc(slices.Clone(spec.Sources), func(source v1alpha1.SourceReference) bool { return source.Kind.IsRemote() })
}

// Reader reads those sources of one add-on that are ConfigMaps or Secrets.
type Reader struct {
	Hub       inputs.Getter
	Namespace string
	Spec      *render.Spec
}

// Version returns a text that changes whenever a source changes. It reads no content.
func (r Reader) Version(ctx context.Context) (string, error) {
	var versions []string
	for _, source := range onHub(r.Spec) {
		metadata, err := r.Hub.Metadata(ctx, source.Kind, r.key(source))
		if err != nil {
			return "", r.readError(source, err)
		}
		versions = append(versions, metadata.ResourceVersion)
	}
	return strings.Join(versions, "/"), nil
}

// Content is the unparsed content of an add-on's sources.
type Content struct {
	// Bytes is the size as stored, and Zipped says whether any value will grow when it is unpacked.
	Bytes  int
	Zipped bool

	spec    *render.Spec
	sources render.SourceContent
}

// Read reads the sources on the hub, and adds the remote sources. It stops as soon as the former are too large together.
func (r Reader) Read(ctx context.Context, fetched render.FetchedSources) (Content, error) {
	content := Content{spec: r.Spec}
	content.sources = render.SourceContent{Data: map[v1alpha1.SourceReference]render.SourceData{}, Fetched: fetched}
	for _, source := range onHub(r.Spec) {
		data, err := r.Hub.Data(ctx, source.Kind, r.key(source))
		if err != nil {
			return Content{}, r.readError(source, err)
		}
		content.sources.Data[source] = data
		for key, value := range data {
			content.Bytes += len(key) + len(value)
			content.Zipped = content.Zipped || manifest.IsZipped(value)
		}
		if content.Bytes > manifest.MaxBytes {
			return Content{}, InvalidError{errors.Wrap(manifest.ErrTooLarge, source.String())}
		}
	}
	for _, source := range fetched {
		content.Bytes += source.Size()
	}
	return content, nil
}

func (r Reader) key(source v1alpha1.SourceReference) client.ObjectKey {
	return client.ObjectKey{Namespace: r.Namespace, Name: source.Name}
}

func (r Reader) readError(source v1alpha1.SourceReference, err error) error {
	if apierrors.IsNotFound(err) {
		return MissingError{Source: source, Namespace: r.Namespace}
	}
	return errors.Wrapf(err, "reading %s", source)
}

// Capture parses the content, and returns the revision and its stored form. current is the
// add-on's present revision, or nil. Every error is an InvalidError.
func (c Content) Capture(profiles []addon.Profile, current *revision.Snapshot) (*revision.Snapshot, revision.Encoded, error) {
	snapshot, err := c.spec.Capture(c.sources, profiles, current)
	if err != nil {
		return nil, revision.Encoded{}, InvalidError{err}
	}
	encoded, err := snapshot.Encode()
	if err != nil {
		return nil, revision.Encoded{}, InvalidError{err}
	}
	return snapshot, encoded, nil
}
