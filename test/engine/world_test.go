package engine

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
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
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// watchPatience is how long a watch may take to report a change on a busy machine.
const watchPatience = 30 * time.Second

var worlds atomic.Int32

// slot is one of a world's two add-ons.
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

// world is one history's namespace, slots and manager.
type world struct {
	t         *testing.T
	namespace string
	slots     [2]*slot
	log       []string

	engine    *apply.Cluster
	injector  *injector
	stop      context.CancelFunc
	transport http.RoundTripper
	late      []*http.Request
	// protected has the UIDs of the objects that hold data.
	protected map[string]types.UID
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, namespace: fmt.Sprint("w", worlds.Add(1)), protected: map[string]types.UID{}}
	for i := range w.slots {
		w.slots[i] = &slot{name: fmt.Sprint(w.namespace, "-", i), history: []revision{{}}, woken: make(chan struct{}, 1)}
	}
	var err error
	w.transport, err = rest.TransportFor(server.Config)
	w.must(err)
	w.must(server.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
	w.restart()
	t.Cleanup(w.cleanUp)
	return w
}

// cleanUp keeps the watches of later histories short.
func (w *world) cleanUp() {
	w.stop()
	var objects []client.Object
	for _, name := range specimenNames {
		objects = append(objects, objectOf(w.namespace, name, 1))
	}
	for _, s := range w.slots {
		objects = append(objects, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: names.Inventory(s.name)}})
	}
	for _, object := range objects {
		w.must(client.IgnoreNotFound(server.Delete(context.Background(), object)))
	}
}

func (w *world) note(format string, args ...any) { w.log = append(w.log, fmt.Sprintf(format, args...)) }

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(w.log, "\n  "))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.fail("%v", err)
	}
}

// restart starts a manager that remembers nothing.
func (w *world) restart() {
	if w.stop != nil {
		w.stop()
	}
	ctx, stop := context.WithCancel(w.t.Context())
	w.injector, w.stop = &injector{next: w.transport}, stop
	var err error
	w.engine, err = apply.NewCluster(ctx, server.Config, &http.Client{Transport: w.injector}, time.Hour, func(name string) {
		for _, s := range w.slots {
			if s.name == name {
				select {
				case s.woken <- struct{}{}:
				default:
				}
			}
		}
	})
	w.must(err)
}

func (w *world) slotFor(s *slot) apply.Slot {
	return apply.Slot{
		Name: s.name, Origin: apply.Origin{Addon: v1alpha1.AddonReference{Name: s.name}, Revision: s.current().id()},
		Owner:   apply.Owner{UID: "cluster", ServerID: "server"},
		Proceed: func(context.Context) error { return nil },
	}
}

// run runs the engine once under a fault, and checks that no data was lost.
func (w *world) run(what string, f fault, work func() (apply.Result, error)) apply.Result {
	w.injector.arm(f)
	result, err := work()
	if err != nil {
		result = apply.Result{}
	}
	if w.injector.struck {
		what += fmt.Sprintf(" (request %d, writes only %t: %s)", f.nth, f.writesOnly, f.kind)
	} else if err != nil && !apierrors.IsConflict(err) {
		w.fail("%s failed with no fault: %v", what, err)
	}
	w.note("%s: %s %s %v", what, result.Reason, result.Message, err)
	if w.injector.late != nil {
		w.late = append(w.late, w.injector.late)
	}
	if w.injector.crashed {
		struck := w.injector.struck
		w.restart()
		w.injector.struck, result = struck, apply.Result{}
	}
	w.checkData()
	return result
}

func (w *world) sync(s *slot, f fault) apply.Result {
	request := apply.Request{Slot: w.slotFor(s), PruneConfirmed: true, Settings: v1alpha1.DeliverySettings{TargetNamespace: "unused", Adopt: v1alpha1.AdoptNever}}
	for name, variant := range s.current() {
		request.Objects = append(request.Objects, objectOf(w.namespace, name, variant))
	}
	return w.run(fmt.Sprint("sync ", s.name, " to ", s.current().id()), f, func() (apply.Result, error) { return w.engine.Sync(w.t.Context(), request) })
}

func (w *world) remove(s *slot, f fault) {
	w.run("remove "+s.name, f, func() (apply.Result, error) {
		return w.engine.Remove(w.t.Context(), w.slotFor(s), v1alpha1.RemovalDelete)
	})
}

// live returns nil for an object that does not exist.
func (w *world) live(name string) *unstructured.Unstructured {
	object := objectOf(w.namespace, name, 1)
	err := server.Get(w.t.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	w.must(err)
	return object
}

func (w *world) disturb() {
	for _, s := range w.slots {
		s.disturbed = true
	}
}

func (w *world) deliverLateWrites() {
	for _, request := range w.late {
		response, err := w.transport.RoundTrip(request)
		w.must(err)
		w.must(response.Body.Close())
		w.note("late %s %s: %d", request.Method, request.URL.Path, response.StatusCode)
		w.disturb()
	}
	w.late = nil
	w.checkData()
}

// checkData is the second property: no protected object ever loses its UID.
func (w *world) checkData() {
	for _, name := range specimenNames {
		uid, known := w.protected[name]
		if !known && !specimens[name].protected {
			continue
		}
		switch live := w.live(name); {
		case known && (live == nil || live.GetUID() != uid):
			w.fail("%s held data, and was deleted", name)
		case live != nil:
			w.protected[name] = live.GetUID()
		}
	}
}

// difference says how the cluster differs from a slot's revision, or returns "".
func (w *world) difference(s *slot, retained []v1alpha1.RetainedObject) string {
	for _, name := range specimenNames {
		live, variant := w.live(name), s.current()[name]
		isSlots := live != nil && live.GetLabels()[v1alpha1.SlotLabel] == s.name
		isListed := slices.ContainsFunc(retained, func(object v1alpha1.RetainedObject) bool { return object.Name == name })
		switch {
		case variant == 0 && isSlots != isListed:
			return fmt.Sprintf("%s has left: it is there %t, and listed as retained %t", name, isSlots, isListed)
		case variant == 0:
			continue
		case !isSlots:
			return name + " is missing"
		}
		for _, path := range specimens[name].content {
			has, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
			wants, _, _ := unstructured.NestedFieldNoCopy(objectOf(w.namespace, name, variant).Object, path...)
			if !reflect.DeepEqual(has, wants) {
				return fmt.Sprintf("%s has %v at %v, and not %v", name, has, path, wants)
			}
		}
	}
	return ""
}

// syncAndCheck is the first property: Ready means that the cluster holds the revision.
// Only if somebody else has written may the engine be behind, and then only until its watch reports that.
func (w *world) syncAndCheck(s *slot, f fault) (ready bool) {
	other := w.slots[0]
	if s == other {
		other = w.slots[1]
	}
	// A slot can take an object that the other still lists.
	other.disturbed = true
	deadline := time.After(watchPatience)
	for result := w.sync(s, f); result.Phase == condition.Ready; result = w.sync(s, fault{}) {
		difference := w.difference(s, result.Retained)
		if difference == "" {
			s.disturbed = false
			return true
		}
		if !s.disturbed {
			w.fail("%s is Ready, but %s", s.name, difference)
		}
		var asked <-chan time.Time
		if result.RetryAfter > 0 {
			asked = time.After(100 * time.Millisecond)
		}
		select {
		case <-s.woken:
		case <-asked:
		case <-deadline:
			w.fail("%s stays Ready, but %s", s.name, difference)
		}
	}
	return false
}

// converge lets the faults stop. Both slots must then become Ready, and the
// third property hold: a further pass writes nothing, after a restart either.
func (w *world) converge() {
	w.deliverLateWrites()
	for round, inARow := 0, 0; inARow < 3; round++ {
		inARow++
		if !w.syncAndCheck(w.slots[round%2], fault{}) {
			inARow = 0
		}
		if round == 12 {
			w.fail("the slots do not become Ready")
		}
	}
	for _, restarted := range []bool{false, true} {
		if restarted {
			w.restart()
		}
		for _, s := range w.slots {
			result := w.sync(s, fault{})
			if result.Phase != condition.Ready || w.injector.writes > 0 {
				w.fail("a pass over converged %s made %d writes, and is %s", s.name, w.injector.writes, result.Phase)
			}
		}
	}
}
