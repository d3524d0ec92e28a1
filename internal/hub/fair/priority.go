package fair

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
)

// Priority says how soon an item is handed out.
type Priority int

const (
	// Low items wait behind the other items of all namespaces.
	Low Priority = iota
	// Normal items wait behind the High items of their own namespace.
	Normal
	// High items wait only for their namespace's turn.
	High
)

// byPriority is a workqueue.Queue. An item has the highest priority that was asked for it
// since it was last handed out.
type byPriority[T comparable] struct {
	workqueue.Queue[T]
	// mu is needed because ask is called outside the workqueue's lock.
	mu    sync.Mutex
	asked map[T]Priority
}

func newByPriority[T comparable](namespaceOf func(T) string) *byPriority[T] {
	b := &byPriority[T]{asked: map[T]Priority{}}
	newNamespaceLanes := func() workqueue.Queue[T] {
		return newLanes(b.isAtLeast(High), workqueue.DefaultQueue[T](), workqueue.DefaultQueue[T]())
	}
	b.Queue = newLanes(b.isAtLeast(Normal), newRoundRobin(namespaceOf, newNamespaceLanes), newRoundRobin(namespaceOf, workqueue.DefaultQueue[T]))
	return b
}

func (b *byPriority[T]) isAtLeast(priority Priority) func(T) bool {
	return func(item T) bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.asked[item] >= priority
	}
}

func (b *byPriority[T]) ask(item T, priority Priority) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.asked[item] = max(b.asked[item], priority)
}

func (b *byPriority[T]) Pop() T {
	item := b.Queue.Pop()
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.asked, item)
	return item
}

// priorityQueue asks for the priority of each item that is added to it.
type priorityQueue[T comparable] struct {
	workqueue.TypedInterface[T]
	order      *byPriority[T]
	priorityOf func(T) Priority
}

func (q priorityQueue[T]) Add(item T) {
	q.order.ask(item, q.priorityOf(item))
	q.TypedInterface.Add(item)
}
