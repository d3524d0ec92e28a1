package inputs

import (
	"context"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// versionServer holds every object at one resourceVersion, and counts requests.
type versionServer struct {
	client.Client
	version int
	// noChange makes writes keep the version, as the API server does when nothing changes.
	noChange      bool
	reads, writes int
	// duringRead, if set, runs within the next read.
	duringRead func()
}

func (s *versionServer) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	s.reads++
	if during := s.duringRead; during != nil {
		s.duringRead = nil
		during()
	}
	object.SetResourceVersion(strconv.Itoa(s.version))
	return nil
}

func (s *versionServer) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	s.writes++
	if !s.noChange {
		s.version++
	}
	object.SetResourceVersion(strconv.Itoa(s.version))
	return nil
}

func (s *versionServer) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return s.Update(ctx, object)
}

func TestClient(t *testing.T) {
	cached := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "a", ResourceVersion: "9"}}
	isConflict := Satisfy(apierrors.IsConflict)
	start := func() (*Client, *versionServer, *clocktesting.FakeClock) {
		server := &versionServer{version: 9}
		clock := clocktesting.NewFakeClock(time.Now())
		return NewClient(server, server, clock), server, clock
	}

	t.Run("a cache that shows the last write is current, and costs no request", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, _ := start()
		written := cached.DeepCopy()
		g.Expect(hub.Update(t.Context(), written)).To(Succeed())

		g.Expect(hub.CheckCurrent(t.Context(), written)).To(Succeed())
		g.Expect(hub.CheckCurrent(t.Context(), cached)).To(isConflict)
		g.Expect(server.reads).To(BeZero())
	})

	t.Run("a write that changed nothing replaces no version", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, _ := start()
		server.noChange = true
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())

		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
	})

	t.Run("only a write that must conflict is refused without a request", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, _ := start()
		written := cached.DeepCopy()
		g.Expect(hub.Update(t.Context(), written)).To(Succeed())

		locked := client.MergeFromWithOptions(cached, client.MergeFromWithOptimisticLock{})
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(isConflict)
		g.Expect(hub.Patch(t.Context(), cached.DeepCopy(), locked)).To(isConflict)
		g.Expect(server.writes).To(Equal(1))

		another := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "b", ResourceVersion: "9"}}
		g.Expect(hub.Update(t.Context(), written)).To(Succeed())
		g.Expect(hub.Update(t.Context(), another)).To(Succeed())
		g.Expect(hub.Patch(t.Context(), cached.DeepCopy(), client.MergeFrom(cached))).To(Succeed(), "it has no lock")
	})

	t.Run("a cache stays behind for as long as the API server has something newer", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, clock := start()
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
		clock.Step(10 * time.Minute)

		g.Expect(hub.CheckCurrent(t.Context(), cached)).To(isConflict)
		g.Expect(hub.CheckCurrent(t.Context(), cached)).To(isConflict)
		g.Expect(server.reads).To(Equal(1), "a retry does not ask again at once")
	})

	t.Run("a cache that is far behind asks the API server about one object at a time", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, clock := start()
		another := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "b", ResourceVersion: "9"}}
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
		g.Expect(hub.Update(t.Context(), another.DeepCopy())).To(Succeed())
		clock.Step(time.Minute)

		server.duringRead = func() { g.Expect(hub.CheckCurrent(t.Context(), another)).To(isConflict) }
		g.Expect(hub.CheckCurrent(t.Context(), cached)).To(isConflict)
		g.Expect(server.reads).To(Equal(1))

		g.Expect(hub.CheckCurrent(t.Context(), another)).To(isConflict)
		g.Expect(server.reads).To(Equal(2), "the retry has its turn")
	})

	t.Run("of two writes whose answers cross, the newer is remembered", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, _ := start()
		server.version = 10
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
		server.version = 9
		older := cached.DeepCopy()
		g.Expect(hub.Patch(t.Context(), older, client.MergeFrom(cached))).To(Succeed())

		g.Expect(hub.CheckCurrent(t.Context(), older)).To(isConflict)
	})

	t.Run("a write that a restore has lost is forgotten", func(t *testing.T) {
		g := NewWithT(t)
		hub, server, clock := start()
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
		server.version = 9
		clock.Step(trustWritesFor)

		g.Expect(hub.CheckCurrent(t.Context(), cached)).To(Succeed())
		g.Expect(hub.Update(t.Context(), cached.DeepCopy())).To(Succeed())
	})
}
