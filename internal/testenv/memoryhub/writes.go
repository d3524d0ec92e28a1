package memoryhub

import (
	"context"
	"strconv"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// Add creates an object, with its status.
func (h *Hub) Add(object client.Object) {
	h.tb.Helper()
	h.Must(h.Create(h.tb.Context(), object))
}

// Create implements client.Writer.
func (h *Hub) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	object.SetUID(types.UID(object.GetNamespace() + "/" + object.GetName()))
	return h.Update(ctx, object)
}

// Update implements client.Writer. Every update counts as a change of the spec.
func (h *Hub) Update(ctx context.Context, object client.Object, _ ...client.UpdateOption) error {
	object.SetGeneration(object.GetGeneration() + 1)
	return h.store(ctx, object)
}

// Patch implements client.Writer. It stores the object as the caller has changed it.
func (h *Hub) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return h.store(ctx, object)
}

// Status implements client.StatusClient.
func (h *Hub) Status() client.SubResourceWriter { return statusWriter{hub: h} }

func (h *Hub) store(ctx context.Context, object client.Object) error {
	version := h.Writes.Add(1)
	if h.DropWrites {
		return nil
	}
	object.SetResourceVersion(strconv.FormatInt(version, 10))

	if secret, isSecret := object.(*corev1.Secret); isSecret {
		metadata := inputs.Metadata(v1alpha1.SourceSecret)
		metadata.ObjectMeta = secret.ObjectMeta
		if err := h.putInCache(ctx, metadata); err != nil {
			return err
		}
	}
	return h.putInCache(ctx, object)
}

func (h *Hub) putInCache(ctx context.Context, object client.Object) error {
	informer, err := h.Cache.GetInformer(ctx, object)
	if err != nil {
		return errors.WithStack(err)
	}
	indexed, _ := informer.(toolscache.SharedIndexInformer)
	return errors.WithStack(indexed.GetIndexer().Update(object.DeepCopyObject()))
}

type statusWriter struct {
	client.SubResourceWriter
	hub *Hub
}

func (w statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.hub.store(ctx, object)
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
	return w.hub.store(ctx, object)
}
