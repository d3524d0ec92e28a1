package notify

import (
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// A Notifier may send burst messages at once, and earns one more in each refillInterval.
	burst          = 10
	refillInterval = time.Minute
	// maxSingles is the longest queue whose notices each get a message. A longer queue becomes a digest.
	maxSingles = 5
)

// Prepare chooses the notices of the next message, unless that has been done. If the rate limit
// allows no message, it returns when it will. Store the record before the message is sent.
func Prepare(record *v1alpha1.NotifierRecordSpec, now time.Time) (wakeAt time.Time) {
	if len(Sending(record)) > 0 || len(record.Queue) == 0 {
		return time.Time{}
	}
	debt := refilledAt(record, now).Sub(now)
	allowed := int((burst*refillInterval - debt) / refillInterval)
	switch {
	case allowed <= 0:
		return now.Add(debt - (burst-1)*refillInterval)
	case len(record.Queue) <= min(allowed, maxSingles):
		record.Sending = 1
	default:
		record.Sending = Pending(record)
	}
	return time.Time{}
}

// Sending returns the notices of the message that is to be sent now, if any.
func Sending(record *v1alpha1.NotifierRecordSpec) []v1alpha1.Notice {
	return record.Queue[:min(record.Sending, Pending(record))]
}

// Pending counts the notices that the receiver has yet to accept.
func Pending(record *v1alpha1.NotifierRecordSpec) int32 {
	return int32(len(record.Queue)) //nolint:gosec // It is at most MaxQueue.
}

// MarkSent records that the receiver has accepted the message.
func MarkSent(record *v1alpha1.NotifierRecordSpec, now time.Time) {
	record.Queue = record.Queue[len(Sending(record)):]
	record.Sending = 0
	record.RetryAt = nil
	record.LastSentAt = new(stored(now))
	record.RefilledAt = new(stored(refilledAt(record, now).Add(refillInterval)))
}

// Postpone records that the receiver wants no message before a time.
func Postpone(record *v1alpha1.NotifierRecordSpec, until time.Time) {
	// A stored time has whole seconds, and must not come early.
	record.RetryAt = new(stored(until.Add(time.Second - time.Nanosecond)))
}

func refilledAt(record *v1alpha1.NotifierRecordSpec, now time.Time) time.Time {
	if record.RefilledAt == nil || record.RefilledAt.Time.Before(now) {
		return now
	}
	return record.RefilledAt.Time
}
