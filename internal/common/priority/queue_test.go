package priority

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

func newTestQueue() priorityqueue.PriorityQueue[int] {
	queue, _ := newQueue("", workqueue.DefaultTypedItemBasedRateLimiter[int]()).(priorityqueue.PriorityQueue[int])
	return queue
}

func TestAShutdownEndsEveryWorker(t *testing.T) {
	const rounds, workers = 3000, 8
	for round := range rounds {
		queue := newTestQueue()
		for item := range workers / 2 {
			queue.Add(item)
		}
		var served atomic.Int64
		work := func() {
			for {
				item, _, isShutDown := queue.GetWithPriority()
				if isShutDown {
					return
				}
				queue.Add(item)
				if served.Add(1) == int64(1+round%20) {
					go queue.ShutDown()
				}
				queue.Done(item)
			}
		}

		var working sync.WaitGroup
		for range workers {
			working.Go(work)
		}
		ended := make(chan struct{})
		go func() {
			working.Wait()
			close(ended)
		}()
		select {
		case <-ended:
		case <-time.After(20 * time.Second):
			t.Fatalf("a worker hangs in round %d", round)
		}
	}
}

func TestAChangeGoesBeforeAResync(t *testing.T) {
	const resynced, changed = 1, 2
	queue := newTestQueue()
	defer queue.ShutDown()
	queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(-100)}, resynced)
	queue.Add(changed)

	first, _ := queue.Get()
	NewWithT(t).Expect(first).To(Equal(changed))
}
