package inputs

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// everySecret is a hub on which each name is a Secret of 1 MiB.
type everySecret struct {
	client.Reader
	version string
	value   []byte
	reads   int
}

func (e *everySecret) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	object.SetResourceVersion(e.version)
	if secret, ok := object.(*corev1.Secret); ok {
		secret.Data = map[string][]byte{e.version: e.value}
		e.reads++
	}
	return nil
}

func TestContentIsReadAgainAfterAChangeADeletionOrAnEviction(t *testing.T) {
	g := NewWithT(t)
	hub := &everySecret{version: "1", value: make([]byte, 1<<20)}
	reader := NewReader(hub, hub)
	readsFor := func(name string) int {
		before := hub.reads
		g.Expect(reader.Data(t.Context(), v1alpha1.SourceSecret, client.ObjectKey{Name: name})).To(HaveKey(hub.version))
		return hub.reads - before
	}
	g.Expect(readsFor("a")).To(Equal(1))
	g.Expect(readsFor("a")).To(BeZero())
	hub.version = "2"
	g.Expect(readsFor("a")).To(Equal(1))
	reader.Forget(v1alpha1.SourceSecret, client.ObjectKey{Name: "a"})
	g.Expect(readsFor("a")).To(Equal(1))
	for i := range cacheBytes >> 20 {
		readsFor(fmt.Sprint(i))
	}
	g.Expect(readsFor("a")).To(Equal(1))
}
