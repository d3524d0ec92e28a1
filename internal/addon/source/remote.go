package source

// This file has what rollout and the commands share of Git, OCI and HTTP sources.

import (
	"context"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// NewRequest reads a source's Secrets, and returns the request for what is newer than the current
// revision, which may be nil. A missing Secret is a *fetch.Failure.
func NewRequest(ctx context.Context, hub inputs.Getter, namespace string, source v1alpha1.Source, current *revision.Snapshot) (fetch.Request, error) {
	read := func(name string) (map[string][]byte, error) {
		data, err := hub.Data(ctx, v1alpha1.SourceSecret, client.ObjectKey{Namespace: namespace, Name: name})
		if apierrors.IsNotFound(err) {
			return nil, fetch.Failf(v1alpha1.CredentialsMissingReason, "Secret %s does not exist: create it in namespace %s", name, namespace)
		}
		return data, errors.Wrapf(err, "reading Secret %s", name)
	}

	request := fetch.Request{Source: source, Stored: predecessor(current, source.Reference())}
	if stored := current.Source(source.Reference()); stored != nil {
		request.Stored = stored.Origin
		request.Known = stored.Origin
	}
	var err error
	if source.SecretRef != nil {
		request.Credentials, err = read(source.SecretRef.Name)
	}
	if err == nil && source.Verify != nil {
		request.PublicKeys, err = read(source.Verify.SecretRef.Name)
	}
	return request, err
}

// predecessor returns what a revision has of the same URL, version and path under other Secrets, or nil.
func predecessor(current *revision.Snapshot, reference v1alpha1.SourceReference) *revision.Origin {
	if current == nil {
		return nil
	}
	for _, stored := range current.Sources {
		if stored.Kind == reference.Kind && stored.Name == reference.Name {
			return stored.Origin
		}
	}
	return nil
}

// Choose returns what a revision is to hold of a source, or false if the content of result is
// needed and missing. stored may be nil. A commit that changes no object leaves the revision as it is.
func Choose(reference v1alpha1.SourceReference, result fetch.Result, stored *revision.Source) (render.Fetched, bool) {
	if stored != nil && stored.Origin.IsSameContent(result.Origin) {
		return render.Fetched{Source: *stored}, true
	}
	if result.Content == nil {
		return render.Fetched{}, false
	}
	fetched := revision.Source{SourceReference: reference, Parsed: result.Content.Parsed, Origin: &result.Origin}
	return render.Fetched{Source: fetched, EmptyFiles: result.Content.EmptyFiles}, true
}
