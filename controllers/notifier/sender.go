package notifier

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
)

// The wait after a failed attempt doubles from minBackoff to maxBackoff.
const (
	minBackoff = 5 * time.Second
	maxBackoff = 5 * time.Minute
)

// progress is how a Notifier's last attempt to send a message went.
type progress struct {
	notifierUID types.UID
	// isBusy is true while a further attempt is under way.
	isBusy bool

	messageID       string
	receiverVersion string
	endedAt         time.Time
	// failure is nil if the receiver accepted the message.
	failure    *condition.State
	backoff    time.Duration
	retryAfter time.Duration
}

func (p progress) backoffUntil() time.Time { return p.endedAt.Add(p.backoff) }

// applyTo writes the attempt's result into a record that does not have it yet.
func (p progress) applyTo(notifier *v1alpha1.Notifier, record *v1alpha1.NotifierRecordSpec) {
	switch {
	case p.messageID != notify.MessageID(notifier, notify.Sending(record)):
	case p.failure == nil:
		notify.MarkSent(record, p.endedAt)
	case p.retryAfter > 0:
		notify.Postpone(record, p.endedAt.Add(p.retryAfter))
	}
}

// sender makes each attempt in a goroutine of its own, and one at a time for each Notifier.
type sender struct {
	guard *egress.Guard
	clock clock.PassiveClock
	// launch runs an attempt for as long as the controller runs, and then wakes the Notifier.
	launch func(request ctrl.Request, attempt func(context.Context))

	mutex     sync.Mutex
	notifiers map[client.ObjectKey]*progress
}

func newSender(guard *egress.Guard, clock clock.PassiveClock) *sender {
	return &sender{guard: guard, clock: clock, notifiers: map[client.ObjectKey]*progress{}}
}

// source ties the sender to the controller, which starts its sources before its first reconcile.
func (s *sender) source() source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		s.launch = func(request ctrl.Request, attempt func(context.Context)) {
			go func() {
				attempt(ctx)
				queue.Add(request)
			}()
		}
		return nil
	})
}

func (s *sender) progress(notifier *v1alpha1.Notifier) progress {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return *s.progressLocked(notifier)
}

func (s *sender) progressLocked(notifier *v1alpha1.Notifier) *progress {
	key := client.ObjectKeyFromObject(notifier)
	if known := s.notifiers[key]; known == nil || known.notifierUID != notifier.UID {
		s.notifiers[key] = &progress{notifierUID: notifier.UID}
	}
	return s.notifiers[key]
}

func (s *sender) forget(key client.ObjectKey) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.notifiers, key)
}

// start returns at once.
func (s *sender) start(notifier *v1alpha1.Notifier, to receiver, messageID string, body []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.progressLocked(notifier)
	p.isBusy = true

	s.launch(requestFor(notifier), func(ctx context.Context) {
		response, err := to.endpoint.Post(ctx, s.guard, messageID, body, s.clock.Now())
		if ctx.Err() != nil {
			return // The manager stops, which is no fault of the receiver.
		}
		result := progress{
			messageID:       messageID,
			receiverVersion: to.version,
			endedAt:         s.clock.Now(),
			failure:         failureOf(response, err),
			retryAfter:      response.RetryAfter,
		}

		s.mutex.Lock()
		defer s.mutex.Unlock()
		result.notifierUID = p.notifierUID
		if result.failure != nil {
			result.backoff = min(max(2*p.backoff, minBackoff), maxBackoff)
		}
		*p = result
	})
}
