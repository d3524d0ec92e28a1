package preview

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// notes tell a reader what a preview had to assume or leave out.
type notes struct {
	mu  sync.Mutex
	all sets.Set[string]
}

func newNotes() *notes { return &notes{all: sets.New[string]()} }

func (n *notes) add(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.all.Insert(fmt.Sprintf(format, args...))
}

func (n *notes) list() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return sets.List(n.all)
}
