package delivery

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	testWorkers    = 256
	testPasses     = 5000
	requestTimeout = 15 * time.Second
)

// startAll has the workers start every pass, and returns how long that took. work reports whether it applied its objects.
func startAll(ctx context.Context, slow *slowPasses, work func() bool) time.Duration {
	began := time.Now()
	var background sync.WaitGroup
	defer background.Wait()
	workqueue.ParallelizeUntil(ctx, testWorkers, testPasses, func(i int) {
		isSlow := make(chan struct{})
		running := startPass(ctx, goal{}, func(context.Context) (ctrl.Result, error) {
			startedAt := time.Now()
			defer time.AfterFunc(slowAfter, func() { close(isSlow) }).Stop()
			if work() {
				slow.noteApplied(time.Since(startedAt))
			}
			return ctrl.Result{}, nil
		})
		if slow.endsOnWorker(running, isSlow) {
			return
		}
		request := ctrl.Request{NamespacedName: client.ObjectKey{Name: strconv.Itoa(i)}}
		slow.add(request, running)
		background.Go(func() {
			<-running.done
			slow.remove(request)
		})
	})
	return time.Since(began)
}

func TestPassesDoNotPileUpBehindWhatTheyShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The proxy gets through a hundred passes a second. A Ticker that many goroutines read crashes the race detector under synctest.
		proxy := make(chan struct{})
		go func() {
			for range testPasses {
				time.Sleep(10 * time.Millisecond)
				proxy <- struct{}{}
			}
		}()
		startAll(t.Context(), &slowPasses{}, func() bool {
			began := time.Now()
			<-proxy
			return NewWithT(t).Expect(time.Since(began)).To(BeNumerically("<", requestTimeout))
		})
	})
}

func TestAnyNumberOfHungPassesGiveTheirWorkersBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took := startAll(t.Context(), &slowPasses{usual: slowAfter / unusualFactor}, func() bool {
			time.Sleep(requestTimeout)
			return false
		})
		NewWithT(t).Expect(took).To(BeNumerically("<=", (testPasses/testWorkers+1)*slowAfter))
	})
}
