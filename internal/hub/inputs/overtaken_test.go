package inputs

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// countingHub gives each write a new version, unless it is told that nothing changes.
type countingHub struct {
	client.Client
	writes    int
	unchanged bool
}

func (h *countingHub) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	if h.writes++; !h.unchanged {
		object.SetResourceVersion(strconv.Itoa(100 + h.writes))
	}
	return nil
}

func (h *countingHub) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return h.Update(ctx, object)
}

func TestOnlyAWriteThatMustConflictIsSpared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ctx, hub := NewWithT(t), t.Context(), &countingHub{unchanged: true}
		c, cached := SpareConflicts(hub), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "a", ResourceVersion: "1"}}
		g.Expect(c.Update(ctx, cached.DeepCopy())).To(Succeed())
		hub.unchanged = false
		written := cached.DeepCopy()
		g.Expect(c.Update(ctx, written)).To(Succeed(), "a write that changed nothing replaced no version")

		g.Expect(c.Update(ctx, cached.DeepCopy())).To(Satisfy(apierrors.IsConflict))
		g.Expect(c.Patch(ctx, cached.DeepCopy(), client.MergeFromWithOptions(cached, client.MergeFromWithOptimisticLock{}))).To(Satisfy(apierrors.IsConflict))
		g.Expect(hub.writes).To(Equal(2))

		g.Expect(c.Patch(ctx, cached.DeepCopy(), client.MergeFrom(cached))).To(Succeed(), "it has no lock")
		g.Expect(c.Update(ctx, written)).To(Succeed())
		g.Expect(c.Update(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "b", ResourceVersion: "1"}})).To(Succeed())
		time.Sleep(rememberFor + time.Second)
		g.Expect(c.Update(ctx, cached.DeepCopy())).To(Succeed())
	})
}
