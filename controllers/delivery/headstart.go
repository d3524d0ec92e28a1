package delivery

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// A head start ends at the first lull in which no cluster connects, so one that hangs does not prolong it.
	lull             = time.Second
	longestHeadStart = 45 * time.Second
)

// headStart lets a manager that has just started connect to the fleet and list its Nodes, before it
// looks again at add-ons that were Ready. That is ten times the work, and health checks would wait for it.
type headStart struct {
	release func(ctrl.Request)

	mu      sync.Mutex
	started time.Time
	timer   *time.Timer
	over    bool
	parked  sets.Set[ctrl.Request]
}

// noteProgress is called when a cluster has connected or its Nodes have been listed.
func (h *headStart) noteProgress() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer == nil {
		h.started, h.timer, h.parked = time.Now(), time.AfterFunc(lull, h.end), sets.New[ctrl.Request]()
	} else if !h.over {
		h.timer.Reset(min(lull, longestHeadStart-time.Since(h.started)))
	}
}

// park reports whether the request has to wait. It is released when the head start ends.
func (h *headStart) park(request ctrl.Request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer == nil || h.over {
		return false
	}
	h.parked.Insert(request)
	return true
}

func (h *headStart) end() {
	h.mu.Lock()
	parked := h.parked
	h.over, h.parked = true, nil
	h.mu.Unlock()
	for request := range parked {
		h.release(request)
	}
}
