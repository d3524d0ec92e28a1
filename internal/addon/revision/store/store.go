// Package store keeps revisions in Secrets beside their add-on. The add-on owns
// them, so a move carries them and its deletion collects them.
package store

import (
	"context"
	"slices"
	"strconv"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/common/bytecache"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

const (
	secretType = corev1.SecretType("fleetwright.dev/revision")
	partsLabel = "fleetwright.dev/revision-parts"
	dataKey    = "snapshot.json.gz"
	// partSize stays clear of the 1 MiB that a Secret may hold.
	partSize = 900 << 10
	maxParts = 128
	// cacheBytes bounds the decoded revisions in memory.
	cacheBytes = 128 << 20
)

// UnusableError means that a revision is missing or damaged.
type UnusableError struct{ error }

// Store reads and writes revisions.
type Store struct {
	client  client.Client
	live    client.Reader
	decoded *bytecache.Cache[cacheKey, *revision.Snapshot]
}

type cacheKey struct {
	addon v1alpha1.AddonReference
	id    string
}

// New returns a Store over the manager's client and its live reader.
func New(c client.Client, live client.Reader) *Store {
	return &Store{client: c, live: live, decoded: bytecache.New[cacheKey](cacheBytes, (*revision.Snapshot).Size)}
}

// Save creates whichever of a revision's Secrets are missing.
func (s *Store) Save(ctx context.Context, addon v1alpha1.AddonReference, owner metav1.OwnerReference, encoded revision.Encoded) error {
	parts := slices.Collect(slices.Chunk(encoded.Data, partSize))
	// The first part says how many there are, so it is written last.
	for i, part := range slices.Backward(parts) {
		key := partKey(addon, encoded.ID, i)
		if err := s.client.Get(ctx, key, inputs.Metadata(v1alpha1.SourceSecret)); err == nil {
			continue
		}
		err := s.client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:       key.Namespace,
				Name:            key.Name,
				OwnerReferences: []metav1.OwnerReference{owner},
				Labels:          map[string]string{v1alpha1.RevisionLabel: encoded.ID, partsLabel: strconv.Itoa(len(parts))},
			},
			Type:      secretType,
			Immutable: new(true),
			Data:      map[string][]byte{dataKey: part},
		})
		if client.IgnoreAlreadyExists(err) != nil {
			return errors.Wrapf(err, "storing revision %s", encoded.ID)
		}
	}
	return nil
}

// Has reports whether the manager's cache shows all of a revision's Secrets.
func (s *Store) Has(ctx context.Context, addon v1alpha1.AddonReference, id string) bool {
	parts := 1 // The first Secret says how many there are.
	for i := 0; i < parts; i++ {
		secret := inputs.Metadata(v1alpha1.SourceSecret)
		if err := s.client.Get(ctx, partKey(addon, id, i), secret); err != nil {
			return false
		}
		parts = countParts(secret)
	}
	return true
}

// Load returns a revision. It is shared: do not change it. Callers that ask at the same time share one read.
func (s *Store) Load(ctx context.Context, addon v1alpha1.AddonReference, id string) (*revision.Snapshot, error) {
	return s.decoded.Get(ctx, cacheKey{addon, id}, func(ctx context.Context) (*revision.Snapshot, error) {
		return s.read(ctx, addon, id)
	})
}

// LoadIfUsable is Load, but returns nil if id is empty, or if the revision is missing or damaged.
func (s *Store) LoadIfUsable(ctx context.Context, addon v1alpha1.AddonReference, id string) (*revision.Snapshot, error) {
	if id == "" {
		return nil, nil
	}
	snapshot, err := s.Load(ctx, addon, id)
	if errors.As(err, &UnusableError{}) {
		return nil, nil
	}
	return snapshot, err
}

func (s *Store) read(ctx context.Context, addon v1alpha1.AddonReference, id string) (*revision.Snapshot, error) {
	encoded := revision.Encoded{ID: id}
	parts := 1 // The first Secret says how many there are.
	for i := 0; i < parts; i++ {
		var secret corev1.Secret
		key := partKey(addon, id, i)
		err := s.live.Get(ctx, key, &secret)
		if apierrors.IsNotFound(err) {
			return nil, UnusableError{errors.Errorf("Secret %s is missing", key)}
		}
		if err != nil {
			return nil, errors.Wrapf(err, "reading revision %s", id)
		}
		parts = countParts(&secret)
		encoded.Data = append(encoded.Data, secret.Data[dataKey]...)
	}
	snapshot, err := encoded.Decode()
	if err != nil {
		return nil, UnusableError{errors.Wrapf(err, "Secret %s", partKey(addon, id, 0))}
	}
	return snapshot, nil
}

// Forget frees the memory of a revision that has been deleted.
func (s *Store) Forget(addon v1alpha1.AddonReference, id string) {
	s.decoded.Forget(cacheKey{addon, id})
}

// ForgetAddon frees the memory of all revisions of an add-on that has been deleted.
func (s *Store) ForgetAddon(addon v1alpha1.AddonReference) {
	s.decoded.ForgetFunc(func(key cacheKey) bool { return key.addon == addon })
}

// Delete deletes a revision's Secrets.
func (s *Store) Delete(ctx context.Context, addon v1alpha1.AddonReference, id string) error {
	defer s.Forget(addon, id)
	first := inputs.Metadata(v1alpha1.SourceSecret)
	if err := s.live.Get(ctx, partKey(addon, id, 0), first); err != nil {
		return errors.Wrapf(client.IgnoreNotFound(err), "deleting revision %s", id)
	}
	for i := countParts(first) - 1; i >= 0; i-- {
		key := partKey(addon, id, i)
		err := s.client.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
		if client.IgnoreNotFound(err) != nil {
			return errors.Wrapf(err, "deleting revision %s", id)
		}
	}
	return nil
}

func partKey(addon v1alpha1.AddonReference, id string, part int) client.ObjectKey {
	return client.ObjectKey{Namespace: addon.Namespace, Name: names.RevisionPart(addon, id, part)}
}

func countParts(secret metav1.Object) int {
	parts, _ := strconv.Atoi(secret.GetLabels()[partsLabel])
	return min(max(parts, 1), maxParts)
}
