package store

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

var addon = v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: "team", Name: "app"}

type countingReader struct {
	client.Reader
	reads atomic.Int32
}

func (r *countingReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	r.reads.Add(1)
	return r.Reader.Get(ctx, key, object, options...)
}

func storeWithRevision(t *testing.T) (_ *Store, _ *countingReader, id string) {
	g := NewWithT(t)
	hub := fake.NewClientBuilder().Build()
	live := &countingReader{Reader: hub}
	store := New(hub, live)
	encoded, err := (&revision.Snapshot{Format: revision.Format, Kind: addon.Kind}).Encode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(store.Has(t.Context(), addon, encoded.ID)).To(BeFalse())
	g.Expect(store.Save(t.Context(), addon, metav1.OwnerReference{}, encoded)).To(Succeed())
	g.Expect(store.Has(t.Context(), addon, encoded.ID)).To(BeTrue())
	return store, live, encoded.ID
}

func TestWorkersShareOneReadOfARevision(t *testing.T) {
	g := NewWithT(t)
	store, live, id := storeWithRevision(t)
	var workers sync.WaitGroup
	for range 50 {
		workers.Go(func() { g.Expect(store.Load(t.Context(), addon, id)).To(HaveField("Kind", addon.Kind)) })
	}
	workers.Wait()
	g.Expect(live.reads.Load()).To(BeEquivalentTo(1))
}

func TestNothingIsKeptOfADeletedAddonOrRevision(t *testing.T) {
	g := NewWithT(t)
	store, live, id := storeWithRevision(t)
	g.Expect(store.Load(t.Context(), addon, id)).NotTo(BeNil())
	store.ForgetAddon(v1alpha1.AddonReference{Kind: addon.Kind, Namespace: addon.Namespace, Name: "other"})
	g.Expect(store.Load(t.Context(), addon, id)).NotTo(BeNil())
	g.Expect(live.reads.Load()).To(BeEquivalentTo(1))

	store.ForgetAddon(addon)
	g.Expect(store.Load(t.Context(), addon, id)).NotTo(BeNil())
	g.Expect(live.reads.Load()).To(BeEquivalentTo(2))

	g.Expect(store.Delete(t.Context(), addon, id)).To(Succeed())
	g.Expect(store.Load(t.Context(), addon, id)).Error().To(BeAssignableToTypeOf(UnusableError{}))
}
