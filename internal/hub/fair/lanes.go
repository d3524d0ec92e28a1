package fair

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
)

// routineShare keeps routine items from starving: one is handed out after this many urgent items.
const routineShare = 32

// lanes is a workqueue.Queue that hands out urgent items before routine items. An item is urgent
// if it has been marked since it was last handed out.
type lanes[T comparable] struct {
	// mu is needed because markUrgent is called outside the workqueue's lock.
	mu      sync.Mutex
	marked  sets.Set[T]
	urgent  workqueue.Queue[T]
	routine workqueue.Queue[T]
	// inRoutine has the items that wait in the routine lane. An item that has turned
	// urgent leaves a stale entry there, which is skipped.
	inRoutine sets.Set[T]
	// urgentInARow counts the urgent items that have overtaken a routine item.
	urgentInARow int
}

func newLanes[T comparable](namespaceOf func(T) string) *lanes[T] {
	return &lanes[T]{
		marked:    sets.New[T](),
		urgent:    newRoundRobin(namespaceOf),
		routine:   newRoundRobin(namespaceOf),
		inRoutine: sets.New[T](),
	}
}

func (l *lanes[T]) markUrgent(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.marked.Insert(item)
}

// Touch is called when an item that waits is added again.
func (l *lanes[T]) Touch(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inRoutine.Has(item) && l.marked.Has(item) {
		l.inRoutine.Delete(item)
		l.urgent.Push(item)
	}
}

func (l *lanes[T]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.urgent.Len() + l.inRoutine.Len()
}

func (l *lanes[T]) Push(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.marked.Has(item) {
		l.urgent.Push(item)
		return
	}
	l.inRoutine.Insert(item)
	l.routine.Push(item)
}

func (l *lanes[T]) Pop() T {
	l.mu.Lock()
	defer l.mu.Unlock()
	item := l.next()
	l.marked.Delete(item)
	return item
}

func (l *lanes[T]) next() T {
	if l.inRoutine.Len() == 0 {
		return l.urgent.Pop()
	}
	if l.urgent.Len() > 0 && l.urgentInARow < routineShare {
		l.urgentInARow++
		return l.urgent.Pop()
	}

	l.urgentInARow = 0
	item := l.routine.Pop()
	for !l.inRoutine.Has(item) {
		item = l.routine.Pop()
	}
	l.inRoutine.Delete(item)
	return item
}

// markingQueue marks what is added to it as urgent, unless that is routine.
type markingQueue[T comparable] struct {
	workqueue.TypedInterface[T]
	lanes     *lanes[T]
	isRoutine func(T) bool
}

func (q markingQueue[T]) Add(item T) {
	if !q.isRoutine(item) {
		q.lanes.markUrgent(item)
	}
	q.TypedInterface.Add(item)
}
