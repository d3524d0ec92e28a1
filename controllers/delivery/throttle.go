package delivery

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// unthrottledPasses can run at once whatever the load, so a small fleet never waits.
	unthrottledPasses = 24
	// maxBacklogPerCore is how many goroutines may wait for a core before no further pass is started.
	maxBacklogPerCore = 8
	backlogPoll       = 2 * time.Millisecond
)

// throttledQueue hands out requests no faster than the cores get through them. A request stays
// in the queue until then, where a more urgent request can overtake it.
//
// No fixed number of workers does that. Distant clusters need many workers, which mostly wait. If as
// many ran at once on near clusters, the hub's watches, the health checks and the renewal of the Lease
// would queue behind thousands of goroutines, and the Lease would be lost.
type throttledQueue struct {
	requestQueue
	isBehind func() bool

	running atomic.Int32
	// admitting lets one worker at a time poll the backlog.
	admitting sync.Mutex
}

// Get waits until the cores have room for another pass.
func (q *throttledQueue) Get() (ctrl.Request, bool) {
	q.admitting.Lock()
	defer q.admitting.Unlock()
	for q.running.Load() >= unthrottledPasses && q.isBehind() && !q.ShuttingDown() {
		time.Sleep(backlogPoll)
	}
	q.running.Add(1)
	return q.requestQueue.Get()
}

// Done is called when a pass gives its worker back.
func (q *throttledQueue) Done(request ctrl.Request) {
	q.running.Add(-1)
	q.requestQueue.Done(request)
}

func coresAreBehind() bool {
	sample := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(sample)
	waiting := float64(sample[0].Value.Uint64())
	return waiting > maxBacklogPerCore*float64(runtime.GOMAXPROCS(0))
}
