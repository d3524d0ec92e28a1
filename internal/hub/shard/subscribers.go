package shard

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// subscribers are the controllers that follow one kind of change.
type subscribers struct {
	mu        sync.Mutex
	callbacks []func(Set)
}

func (s *subscribers) source(requests MapFunc) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.callbacks = append(s.callbacks, func(changed Set) {
			if ctx.Err() != nil {
				return
			}
			for _, request := range requests(ctx, changed) {
				queue.Add(request)
			}
		})
		return nil
	})
}

func (s *subscribers) notify(changed Set) {
	s.mu.Lock()
	callbacks := s.callbacks
	s.mu.Unlock()
	for _, callback := range callbacks {
		callback(changed)
	}
}
