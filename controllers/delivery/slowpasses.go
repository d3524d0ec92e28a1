package delivery

import (
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// crowdedAt is the number of slow passes from which a further pass must also be unusually slow.
	crowdedAt = 256
	// unusualFactor is how many times the usual duration such a pass must take.
	unusualFactor = 3
	// usualWeight is roughly how many passes the usual duration is the mean of.
	usualWeight = 16
)

// slowPasses has the passes that run in the background. A ClusterAddon has one pass at a time.
type slowPasses struct {
	mu        sync.Mutex
	byRequest map[ctrl.Request]*runningPass
	// usual is the moving mean of the durations of the passes that applied all their objects.
	usual time.Duration
}

func (s *slowPasses) noteApplied(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usual += (took - s.usual) / usualWeight
}

// endsOnWorker waits until a pass has ended, or has to go on in the background.
func (s *slowPasses) endsOnWorker(running *runningPass, isSlow <-chan struct{}) bool {
	select {
	case <-running.done:
		return true
	case <-isSlow:
	}

	wait := s.furtherWait()
	if wait <= 0 {
		return false
	}
	select {
	case <-running.done:
		return true
	case <-time.After(wait):
		return false
	}
}

// furtherWait returns how long a slow pass still keeps its worker. If all passes are slow, something that
// they share is overloaded, such as the hub or a proxy. More passes would make every request time out.
func (s *slowPasses) furtherWait() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byRequest) < crowdedAt {
		return 0
	}
	return unusualFactor*s.usual - slowAfter
}

// notify reports whether the ClusterAddon has a slow pass. If so, another pass will follow
// that pass, which is cancelled if it has another goal.
func (s *slowPasses) notify(request ctrl.Request, wanted goal) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := s.byRequest[request]
	if running == nil {
		return false
	}
	running.missedEvent = true
	if running.goal != wanted {
		running.cancel()
	}
	return true
}

func (s *slowPasses) add(request ctrl.Request, running *runningPass) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRequest == nil {
		s.byRequest = map[ctrl.Request]*runningPass{}
	}
	s.byRequest[request] = running
}

// remove reports whether the ClusterAddon was queued during its slow pass.
func (s *slowPasses) remove(request ctrl.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := s.byRequest[request]
	delete(s.byRequest, request)
	return running.missedEvent
}
