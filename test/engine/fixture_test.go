package engine

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// watchTimeout is how long a watch may take to report a change on a busy machine.
const watchTimeout = 30 * time.Second

var fixtureCount atomic.Int32

// slot is one of a fixture's two add-ons.
type slot struct {
	name string
	// history has its revisions, the current one last.
	history []revision
	// woken is signalled when the engine asks for another pass.
	woken chan struct{}
	// disturbed is true if somebody else has written since the slot was last seen to be right.
	disturbed bool
}

func (s *slot) current() revision { return s.history[len(s.history)-1] }

func (s *slot) change(next revision) { s.history = append(s.history, next) }

// fixture is one history's namespace, slots and manager.
type fixture struct {
	t         *testing.T
	namespace string
	slots     [2]*slot
	log       []string

	engine    *apply.Cluster
	injector  *injector
	stop      context.CancelFunc
	transport http.RoundTripper
	// late are the writes that have yet to reach the API server.
	late []*http.Request
	// protected has the UIDs of the objects that hold data.
	protected map[string]types.UID
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, namespace: fmt.Sprint("w", fixtureCount.Add(1)), protected: map[string]types.UID{}}
	for i := range f.slots {
		f.slots[i] = &slot{name: fmt.Sprint(f.namespace, "-", i), history: []revision{{}}, woken: make(chan struct{}, 1)}
	}

	var err error
	f.transport, err = rest.TransportFor(server.Config)
	f.must(err)
	f.must(server.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}))
	f.restart()
	t.Cleanup(f.cleanUp)
	return f
}

func (f *fixture) otherSlot(s *slot) *slot {
	if s == f.slots[0] {
		return f.slots[1]
	}
	return f.slots[0]
}

// cleanUp keeps the watches of later histories short.
func (f *fixture) cleanUp() {
	f.stop()
	var objects []client.Object
	for _, name := range objectNames {
		objects = append(objects, objectOf(f.namespace, name, 1))
	}
	for _, s := range f.slots {
		inventory := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: names.Inventory(s.name)}
		objects = append(objects, &corev1.Secret{ObjectMeta: inventory})
	}
	for _, object := range objects {
		f.must(client.IgnoreNotFound(server.Delete(context.Background(), object)))
	}
}

// record adds a step to the log that a failure prints.
func (f *fixture) record(format string, args ...any) {
	f.log = append(f.log, fmt.Sprintf(format, args...))
}

func (f *fixture) fail(format string, args ...any) {
	f.t.Helper()
	f.t.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(f.log, "\n  "))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.fail("%v", err)
	}
}

// restart starts a manager that remembers nothing.
func (f *fixture) restart() {
	if f.stop != nil {
		f.stop()
	}
	ctx, stop := context.WithCancel(f.t.Context())
	f.stop = stop
	f.injector = &injector{next: f.transport}

	var err error
	f.engine, err = apply.NewCluster(ctx, server.Config, &http.Client{Transport: f.injector}, time.Hour, f.wake)
	f.must(err)
}

// wake is called by the engine, for the slots of other fixtures too.
func (f *fixture) wake(name string) {
	for _, s := range f.slots {
		if s.name != name {
			continue
		}
		select {
		case s.woken <- struct{}{}:
		default:
		}
	}
}

func describeSlot(s *slot) apply.Slot {
	return apply.Slot{
		Name:    s.name,
		Origin:  apply.Origin{Addon: v1alpha1.AddonReference{Name: s.name}, Revision: s.current().id()},
		Owner:   apply.Owner{UID: "cluster", ServerID: "server"},
		Proceed: func(context.Context) error { return nil },
	}
}

// runPass runs the engine once under a fault, and checks that no data was lost. It returns
// an empty result for a pass that failed or crashed.
func (f *fixture) runPass(step string, injected fault, pass func() (apply.Result, error)) apply.Result {
	f.injector.startPass(injected)
	result, err := pass()
	if err != nil {
		result = apply.Result{}
	}

	fired := f.injector.fired
	if fired {
		step += fmt.Sprintf(" (request %d, writes only %t: %s)", injected.nth, injected.writesOnly, injected.kind)
	} else if err != nil && !apierrors.IsConflict(err) {
		f.fail("%s failed with no fault: %v", step, err)
	}
	f.record("%s: %s %s %v", step, result.Reason, result.Message, err)

	if f.injector.late != nil {
		f.late = append(f.late, f.injector.late)
	}
	if f.injector.crashed {
		f.restart()
		f.injector.fired = fired
		result = apply.Result{}
	}
	f.checkData()
	return result
}

func (f *fixture) sync(s *slot, injected fault) apply.Result {
	request := apply.Request{
		Slot:           describeSlot(s),
		PruneConfirmed: true,
		Settings:       v1alpha1.DeliverySettings{TargetNamespace: "unused", Adopt: v1alpha1.AdoptNever},
	}
	for name, variant := range s.current() {
		request.Objects = append(request.Objects, objectOf(f.namespace, name, variant))
	}
	step := fmt.Sprint("sync ", s.name, " to ", s.current().id())
	return f.runPass(step, injected, func() (apply.Result, error) {
		return f.engine.Sync(f.t.Context(), request)
	})
}

func (f *fixture) remove(s *slot, injected fault) {
	f.runPass("remove "+s.name, injected, func() (apply.Result, error) {
		return f.engine.Remove(f.t.Context(), describeSlot(s), v1alpha1.RemovalDelete)
	})
}

// live returns nil for an object that does not exist.
func (f *fixture) live(name string) *unstructured.Unstructured {
	object := objectOf(f.namespace, name, 1)
	err := server.Get(f.t.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	f.must(err)
	return object
}

// disturb notes that somebody else has written.
func (f *fixture) disturb() {
	for _, s := range f.slots {
		s.disturbed = true
	}
}

func (f *fixture) deliverLateWrites() {
	for _, request := range f.late {
		response, err := f.transport.RoundTrip(request)
		f.must(err)
		f.must(response.Body.Close())
		f.record("late %s %s: %d", request.Method, request.URL.Path, response.StatusCode)
		f.disturb()
	}
	f.late = nil
	f.checkData()
}
