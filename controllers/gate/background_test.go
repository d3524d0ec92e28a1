package gate

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
)

func TestHangingChecksDelayNoOtherAndRunOneAtATime(t *testing.T) {
	const hanging = 500
	g := NewWithT(t)
	release := make(chan struct{})
	var started, finished atomic.Int32
	b := newBackground(clock.RealClock{}, func(_ context.Context, request ctrl.Request) (task, error) {
		return func(context.Context) (time.Time, error) {
			started.Add(1)
			if request.Namespace == "hangs" {
				<-release
			}
			finished.Add(1)
			return time.Time{}, nil
		}, nil
	})
	b.queue = workqueue.NewTypedDelayingQueue[ctrl.Request]()
	defer b.queue.ShutDown()
	reconcile := func(namespace string, index int) {
		g.Expect(b.Reconcile(t.Context(), ctrl.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: strconv.Itoa(index)}})).To(BeZero())
	}

	for index := range hanging {
		reconcile("hangs", index)
	}
	reconcile("hangs", 0)
	reconcile("works", 0)
	g.Eventually(finished.Load).Should(BeEquivalentTo(1))
	g.Eventually(started.Load).Should(BeEquivalentTo(hanging + 1))
	g.Expect(b.queue.Len()).To(BeZero())

	close(release)
	g.Eventually(finished.Load).Should(BeEquivalentTo(hanging + 1))
	g.Eventually(b.queue.Len).Should(Equal(1), "the event that came during a check brings another check")
}
