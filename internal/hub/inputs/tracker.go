package inputs

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Tracker knows which reconcile requests R read which Secrets and ConfigMaps. The zero value is ready to use.
type Tracker[R comparable] struct {
	mu      sync.Mutex
	inputs  map[R][]Source
	readers map[Source]sets.Set[R]
}

// Track sets a reader's inputs. Call it before reading them, or a change in
// between is missed. With no inputs, the reader is forgotten.
func (t *Tracker[R]) Track(reader R, inputs ...Source) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inputs == nil {
		t.inputs = map[R][]Source{}
		t.readers = map[Source]sets.Set[R]{}
	}
	for _, input := range t.inputs[reader] {
		t.readers[input].Delete(reader)
		if t.readers[input].Len() == 0 {
			delete(t.readers, input)
		}
	}
	delete(t.inputs, reader)
	for _, input := range inputs {
		if t.readers[input] == nil {
			t.readers[input] = sets.New[R]()
		}
		t.readers[input].Insert(reader)
		t.inputs[reader] = inputs
	}
}

// Handler enqueues the readers of a changed object of this kind.
func (t *Tracker[R]) Handler(kind v1alpha1.SourceKind) handler.TypedEventHandler[client.Object, R] {
	return handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []R {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.readers[Source{kind, client.ObjectKeyFromObject(object)}].UnsortedList()
	})
}
