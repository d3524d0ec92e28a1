package fair

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
)

// maxOvertaken keeps the slow lane from starving: it has a turn after this many items of the fast lane.
const maxOvertaken = 32

// lanes is a workqueue.Queue with a fast lane and a slow lane. The workqueue locks it.
type lanes[T comparable] struct {
	isFast     func(T) bool
	fast, slow workqueue.Queue[T]
	// inSlow has the items that wait in the slow lane. An item that has moved to the
	// fast lane leaves a stale entry behind, which is skipped.
	inSlow sets.Set[T]
	// overtaken counts the items that have gone first since the slow lane's last turn.
	overtaken int
}

func newLanes[T comparable](isFast func(T) bool, fast, slow workqueue.Queue[T]) *lanes[T] {
	return &lanes[T]{isFast: isFast, fast: fast, slow: slow, inSlow: sets.New[T]()}
}

func (l *lanes[T]) Len() int { return l.fast.Len() + l.inSlow.Len() }

func (l *lanes[T]) Push(item T) {
	if l.isFast(item) {
		l.fast.Push(item)
		return
	}
	l.inSlow.Insert(item)
	l.slow.Push(item)
}

// Touch is called when an item that waits is added again.
func (l *lanes[T]) Touch(item T) {
	switch {
	case !l.inSlow.Has(item):
		l.fast.Touch(item)
	case l.isFast(item):
		l.leaveSlowLane(item)
		l.fast.Push(item)
	}
}

func (l *lanes[T]) Pop() T {
	if l.inSlow.Len() == 0 {
		return l.fast.Pop()
	}
	if l.fast.Len() > 0 && l.overtaken < maxOvertaken {
		l.overtaken++
		return l.fast.Pop()
	}

	l.overtaken = 0
	item := l.slow.Pop()
	for !l.inSlow.Has(item) {
		item = l.slow.Pop()
	}
	l.leaveSlowLane(item)
	return item
}

// leaveSlowLane drops the stale entries with the lane's last item.
func (l *lanes[T]) leaveSlowLane(item T) {
	l.inSlow.Delete(item)
	for l.inSlow.Len() == 0 && l.slow.Len() > 0 {
		l.slow.Pop()
	}
}
