package fair

import (
	"context"
	"path"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	_ "sigs.k8s.io/controller-runtime/pkg/controller" // It registers the workqueue metrics.
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

func newTestQueue(t *testing.T) workqueue.TypedRateLimitingInterface[string] {
	queue := NewQueue(path.Dir)(t.Name(), workqueue.DefaultTypedControllerRateLimiter[string]())
	t.Cleanup(queue.ShutDown)
	return queue
}

func drain(queue workqueue.TypedInterface[string]) []string {
	var order []string
	for queue.Len() > 0 {
		item, _ := queue.Get()
		order = append(order, item)
		queue.Done(item)
	}
	return order
}

func TestNamespacesTakeTurns(t *testing.T) {
	queue := newTestQueue(t)
	for _, item := range []string{"a/1", "a/2", "a/3", "a/1", "b/1", "c/1", "b/2"} {
		queue.Add(item)
	}
	NewWithT(t).Expect(drain(queue)).To(Equal([]string{"a/1", "b/1", "c/1", "a/2", "b/2", "a/3"}))
}

// newTestPriorityQueue returns a queue, and a function that adds items to it with a priority.
func newTestPriorityQueue(t *testing.T) (workqueue.TypedInterface[string], func(Priority, ...string)) {
	var next Priority
	queue := NewPriorityQueue(path.Dir, func(string) Priority { return next })(t.Name(), workqueue.DefaultTypedControllerRateLimiter[string]())
	t.Cleanup(queue.ShutDown)
	return queue, func(priority Priority, items ...string) {
		next = priority
		for _, item := range items {
			queue.Add(item)
		}
	}
}

func TestAnItemWaitsWithTheHighestPriorityThatWasAsked(t *testing.T) {
	g := NewWithT(t)
	queue, add := newTestPriorityQueue(t)

	add(Low, "a/1", "a/2", "a/3", "a/4")
	add(Normal, "a/5", "a/3", "a/2")
	add(High, "a/6", "a/2")
	add(Low, "a/6", "a/5")
	g.Expect(drain(queue)).To(Equal([]string{"a/6", "a/2", "a/5", "a/3", "a/1", "a/4"}))

	add(Low, "a/1")
	running, _ := queue.Get()
	add(Low, "a/2", running)
	add(High, running)
	queue.Done(running)
	g.Expect(drain(queue)).To(Equal([]string{"a/1", "a/2"}), "an event during a pass keeps its priority")

	add(Low, "a/2", "a/1")
	g.Expect(drain(queue)).To(Equal([]string{"a/2", "a/1"}), "a pass uses the priority up")
}

func TestOnlyLowItemsWaitForAnotherNamespace(t *testing.T) {
	queue, add := newTestPriorityQueue(t)
	add(Low, "c/1")
	add(High, "a/1", "a/2", "a/3")
	add(Normal, "b/1", "b/2")
	NewWithT(t).Expect(drain(queue)).To(Equal([]string{"a/1", "b/1", "a/2", "b/2", "a/3", "c/1"}))
}

func TestNoLaneStarves(t *testing.T) {
	queue, add := newTestPriorityQueue(t)
	add(Low, "a/low")
	add(Normal, "a/normal")
	for i := range 2 * maxOvertaken {
		add(High, "a/"+strconv.Itoa(i))
	}
	NewWithT(t).Expect(drain(queue)[maxOvertaken : maxOvertaken+2]).To(ConsistOf("a/low", "a/normal"))
}

func TestTheQueueHasTheWorkqueueMetrics(t *testing.T) {
	g := NewWithT(t)
	newTestQueue(t).AddRateLimited("a/1")
	families, err := metrics.Registry.Gather()
	g.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := metric.GetLabel()
			if len(labels) > 0 && labels[0].GetValue() == t.Name() {
				names = append(names, family.GetName())
			}
		}
	}
	g.Expect(names).To(ContainElements("workqueue_adds_total", "workqueue_retries_total", "workqueue_work_duration_seconds"))
}

func TestAFullNamespaceDelaysOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		limiter := NewLimiter(10)
		acquire := func(namespace string, weight int64) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return limiter.Acquire(ctx, namespace, weight)
		}
		releaseAll, err := acquire("a", 1000)
		g.Expect(err).NotTo(HaveOccurred(), "a weight above the capacity is clamped")
		g.Expect(acquire("a", 1)).Error().To(MatchError(context.DeadlineExceeded))
		releaseOther, err := acquire("b", 10)
		g.Expect(err).NotTo(HaveOccurred())

		time.AfterFunc(time.Millisecond, releaseAll)
		releasePart, err := acquire("a", 6)
		g.Expect(err).NotTo(HaveOccurred())
		releaseAll()
		g.Expect(acquire("a", 6)).Error().To(HaveOccurred(), "a second release frees nothing")

		releasePart()
		releaseOther()
		g.Expect(limiter.shares).To(BeEmpty())
	})
}

func TestTryAcquireTurnsAwayOnlyTheKeyThatIsFull(t *testing.T) {
	g := NewWithT(t)
	limiter := NewLimiter(1)
	releaseFirst, ok := limiter.TryAcquire("a", 1)
	g.Expect(ok).To(BeTrue())

	_, ok = limiter.TryAcquire("a", 1)
	g.Expect(ok).To(BeFalse())
	releaseOther, ok := limiter.TryAcquire("b", 1)
	g.Expect(ok).To(BeTrue())

	releaseFirst()
	releaseSecond, ok := limiter.TryAcquire("a", 1)
	g.Expect(ok).To(BeTrue())

	releaseSecond()
	releaseOther()
	g.Expect(limiter.shares).To(BeEmpty())
}
