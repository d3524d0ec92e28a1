package fair

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
)

// Priority says how soon an item is handed out.
type Priority int

// The priorities, from the lowest to the highest.
const (
	Low Priority = iota
	Normal
	High
)

// maxOvertaken keeps a lane from starving: it has a turn after this many items of higher lanes.
const maxOvertaken = 32

// lane has the items that wait with one priority.
type lane[T comparable] struct {
	// order also has stale entries, of items that have moved to a higher lane.
	order  *roundRobin[T]
	length int
	// overtaken counts the items of higher lanes that have gone first since this lane's last turn.
	overtaken int
}

// lanes is a workqueue.Queue that hands out items by priority. An item has the highest
// priority that was asked for it since it was last handed out.
type lanes[T comparable] struct {
	// mu is needed because ask is called outside the workqueue's lock.
	mu         sync.Mutex
	asked      map[T]Priority
	waitsIn    map[T]Priority
	byPriority [High + 1]lane[T]
}

func newLanes[T comparable](namespaceOf func(T) string) *lanes[T] {
	l := &lanes[T]{asked: map[T]Priority{}, waitsIn: map[T]Priority{}}
	for priority := range l.byPriority {
		l.byPriority[priority].order = newRoundRobin(namespaceOf)
	}
	return l
}

func (l *lanes[T]) ask(item T, priority Priority) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked[item] = max(l.asked[item], priority)
}

// Touch is called when an item that waits is added again.
func (l *lanes[T]) Touch(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked[item] > l.waitsIn[item] {
		l.leave(item)
		l.enter(item)
	}
}

func (l *lanes[T]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waitsIn)
}

func (l *lanes[T]) Push(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enter(item)
}

func (l *lanes[T]) Pop() T {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn := l.takeTurn()
	for {
		item := l.byPriority[turn].order.Pop()
		priority, isWaiting := l.waitsIn[item]
		if isWaiting && priority == turn {
			l.leave(item)
			delete(l.asked, item)
			return item
		}
	}
}

// takeTurn returns the highest lane that has items, unless a lower lane has waited long enough.
func (l *lanes[T]) takeTurn() Priority {
	turn := High
	for l.byPriority[turn].length == 0 {
		turn--
	}
	for lower := turn - 1; lower >= Low; lower-- {
		if l.byPriority[lower].overtaken >= maxOvertaken {
			turn = lower
		}
	}

	l.byPriority[turn].overtaken = 0
	for lower := range turn {
		if l.byPriority[lower].length > 0 {
			l.byPriority[lower].overtaken++
		}
	}
	return turn
}

func (l *lanes[T]) enter(item T) {
	priority := l.asked[item]
	l.waitsIn[item] = priority
	l.byPriority[priority].order.Push(item)
	l.byPriority[priority].length++
}

func (l *lanes[T]) leave(item T) {
	left := &l.byPriority[l.waitsIn[item]]
	delete(l.waitsIn, item)
	left.length--
	if left.length > 0 {
		return
	}
	left.overtaken = 0
	for left.order.Len() > 0 {
		left.order.Pop()
	}
}

// priorityQueue asks for the priority of each item that is added to it.
type priorityQueue[T comparable] struct {
	workqueue.TypedInterface[T]
	lanes      *lanes[T]
	priorityOf func(T) Priority
}

func (q priorityQueue[T]) Add(item T) {
	q.lanes.ask(item, q.priorityOf(item))
	q.TypedInterface.Add(item)
}
