package inputs

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// versionedHub has every object at one resourceVersion.
type versionedHub struct {
	client.Reader
	version string
	reads   int
}

func (h *versionedHub) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	h.reads++
	object.SetResourceVersion(h.version)
	return nil
}

func TestACacheLagsOnlyWhileTheHubHasSomethingNewer(t *testing.T) {
	g := NewWithT(t)
	hub := &versionedHub{version: "11"}
	cached := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "10", Generation: 2}}
	g.Expect(CacheLags(t.Context(), hub, cached, 2)).To(BeFalse())
	g.Expect(hub.reads).To(BeZero(), "a cache that shows our write costs no request")
	g.Expect(CacheLags(t.Context(), hub, cached, 3)).To(BeTrue())

	hub.version = "10"
	g.Expect(CacheLags(t.Context(), hub, cached, 3)).To(BeFalse(), "a restore has lost our write")
}
