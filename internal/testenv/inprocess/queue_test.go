package inprocess

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
)

func TestQueueOnClock(t *testing.T) {
	run := func(name string, test func(*WithT, *Clock, workqueue.TypedRateLimitingInterface[string])) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				newQueue := func(_ string, limiter workqueue.TypedRateLimiter[string]) workqueue.TypedRateLimitingInterface[string] {
					return workqueue.NewTypedRateLimitingQueue(limiter)
				}
				clock := &Clock{}
				queue := onClock(newQueue, clock)("test", workqueue.DefaultTypedControllerRateLimiter[string]())
				defer queue.ShutDown()
				test(NewWithT(t), clock, queue)
			})
		})
	}
	readyItems := func(queue workqueue.TypedRateLimitingInterface[string]) []string {
		time.Sleep(time.Second)
		var items []string
		for queue.Len() > 0 {
			item, _ := queue.Get()
			queue.Done(item)
			items = append(items, item)
		}
		return items
	}

	run("fires only what has fallen due, and only once", func(g *WithT, clock *Clock, queue workqueue.TypedRateLimitingInterface[string]) {
		queue.AddAfter("soon", time.Minute)
		queue.AddAfter("later", time.Hour)

		clock.Advance(2 * time.Minute)
		g.Expect(readyItems(queue)).To(ConsistOf("soon"))
		clock.Advance(time.Hour)
		g.Expect(readyItems(queue)).To(ConsistOf("later"))
		clock.Advance(time.Hour)
		g.Expect(readyItems(queue)).To(BeEmpty())
	})

	run("loses the later of two requeues, as the real queue does", func(g *WithT, clock *Clock, queue workqueue.TypedRateLimitingInterface[string]) {
		queue.AddAfter("item", time.Minute)
		queue.AddAfter("item", time.Hour)

		clock.Advance(2 * time.Minute)
		g.Expect(readyItems(queue)).To(ConsistOf("item"))
		clock.Advance(2 * time.Hour)
		g.Expect(readyItems(queue)).To(BeEmpty())
	})

	run("follows a jump during a reconcile", func(g *WithT, clock *Clock, queue workqueue.TypedRateLimitingInterface[string]) {
		queue.Add("item")
		item, _ := queue.Get()
		clock.Advance(2 * time.Minute)
		queue.AddAfter(item, time.Minute)
		queue.Done(item)

		g.Expect(readyItems(queue)).To(ConsistOf("item"))
	})
}
