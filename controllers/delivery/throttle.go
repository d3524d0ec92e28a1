package delivery

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// unthrottledPasses can run at once whatever the load, so a small fleet never waits.
	unthrottledPasses = 24
	// maxBacklogPerCore is how many goroutines may wait for a core before no further pass is started.
	maxBacklogPerCore = 8
	backlogPoll       = 2 * time.Millisecond
)

// throttle starts passes no faster than the cores get through them.
//
// No fixed number of workers does that. Distant clusters need many workers, which mostly wait. If as
// many ran at once on near clusters, the hub's watches, the health checks and the renewal of the Lease
// would queue behind thousands of goroutines, and the Lease would be lost.
type throttle struct {
	running atomic.Int32
	// admitting lets one worker at a time poll the backlog.
	admitting sync.Mutex
}

// admit waits until the cores have room for another pass. Call done when the pass gives its worker back.
func (t *throttle) admit(ctx context.Context) (done func()) {
	t.admitting.Lock()
	defer t.admitting.Unlock()
	for ctx.Err() == nil && t.running.Load() >= unthrottledPasses && coresAreBehind() {
		time.Sleep(backlogPoll)
	}
	t.running.Add(1)
	return func() { t.running.Add(-1) }
}

func coresAreBehind() bool {
	sample := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(sample)
	waiting := float64(sample[0].Value.Uint64())
	return waiting > maxBacklogPerCore*float64(runtime.GOMAXPROCS(0))
}
