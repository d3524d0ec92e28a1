// Package inputs is how the manager reads the hub. It caches only the metadata of Secrets and
// ConfigMaps, so the manager holds the content of only the ones that it uses.
package inputs

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/bytecache"
)

// Metadata returns the object to watch or get for a kind's cached metadata.
func Metadata(kind v1alpha1.SourceKind) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(kind)}}
}

// Trim is the transform for the manager's cache. It drops managed fields and,
// from bare metadata, annotations: kubectl apply copies a Secret's content into one.
func Trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	if meta, ok := object.(*metav1.PartialObjectMetadata); ok {
		meta.Annotations = nil
	}
	return object, nil
}

// Reader reads content live, and again only when the cached metadata shows a change.
type Reader struct {
	cache, live client.Reader
	recent      *bytecache.Cache[identity, content]
}

type identity struct {
	kind v1alpha1.SourceKind
	key  client.ObjectKey
}

type content struct {
	resourceVersion string
	data            map[string][]byte
}

// cacheBytes has room for the sources of a large bundle, beside a Secret for each of 30,000 hosts.
const cacheBytes = 64 << 20

func (c content) size() int64 {
	const bytesPerKey = 64
	size := 0
	for key, value := range c.data {
		size += bytesPerKey + len(key) + len(value)
	}
	return int64(size)
}

// NewReader returns a Reader over the manager's cache and its live reader.
func NewReader(cache, live client.Reader) *Reader {
	return &Reader{cache: cache, live: live, recent: bytecache.New[identity](cacheBytes, content.size)}
}

// Metadata returns an object's cached metadata.
func (r *Reader) Metadata(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	meta := Metadata(kind)
	return meta, errors.WithStack(r.cache.Get(ctx, key, meta))
}

// Data returns an object's keys and values, which are shared: do not change them.
func (r *Reader) Data(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (map[string][]byte, error) {
	meta, err := r.Metadata(ctx, kind, key)
	if err != nil {
		r.Forget(kind, key)
		return nil, err
	}
	load := func(ctx context.Context) (content, error) {
		data, err := r.read(ctx, kind, key)
		return content{meta.ResourceVersion, data}, errors.WithStack(err)
	}
	for {
		known, err := r.recent.Get(ctx, identity{kind, key}, load)
		if err != nil || known.resourceVersion == meta.ResourceVersion {
			return known.data, err
		}
		r.Forget(kind, key)
	}
}

// Forget frees the content of an object that has been deleted.
func (r *Reader) Forget(kind v1alpha1.SourceKind, key client.ObjectKey) {
	r.recent.Forget(identity{kind, key})
}

func (r *Reader) read(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (map[string][]byte, error) {
	if kind == v1alpha1.SourceSecret {
		var secret corev1.Secret
		err := r.live.Get(ctx, key, &secret)
		return secret.Data, err
	}
	var configMap corev1.ConfigMap
	if err := r.live.Get(ctx, key, &configMap); err != nil {
		return nil, err
	}
	return ConfigMapData(&configMap), nil
}
