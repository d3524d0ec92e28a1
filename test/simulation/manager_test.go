package simulation

// This file runs the real controllers. As in a manager, each controller reconciles only when a
// watch or one of its own timers asks for that, and reads caches that may be behind.

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/controllers/budget"
	"github.com/fleetwright/fleetwright/controllers/health"
	"github.com/fleetwright/fleetwright/controllers/repair"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

var (
	errKilled     = errors.New("the manager was killed")
	errAnswerLost = errors.New("the write was stored, and its answer was lost")

	quietContext = log.IntoContext(context.Background(), logr.Discard())
	counters     = metrics.NewCounters()

	cachedKinds = []reflect.Type{
		reflect.TypeFor[*corev1.Namespace](),
		reflect.TypeFor[*clusterv1.Cluster](),
		reflect.TypeFor[*clusterv1.Machine](),
		reflect.TypeFor[*clusterv1.MachineHealthCheck](),
		reflect.TypeFor[*v1alpha1.RemediationPolicy](),
		reflect.TypeFor[*v1alpha1.Remediation](),
		reflect.TypeFor[*v1alpha1.HostRecord](),
	}
)

type noEvents struct{}

func (noEvents) Eventf(_, _ runtime.Object, _, _, _, _ string, _ ...any) {}

// controller is a reconciler with its work queue.
type controller struct {
	reconciler ctrlreconcile.Reconciler
	fleet      *fleet
	queue      []queued
}

// queued is a request in a work queue.
type queued struct {
	request ctrl.Request
	dueAt   time.Time
}

// AddAfter keeps the earliest time for each request, as a work queue does.
func (c *controller) AddAfter(request ctrl.Request, delay time.Duration) {
	dueAt := c.fleet.Now().Add(delay)
	index := slices.IndexFunc(c.queue, func(item queued) bool { return item.request == request })
	if index < 0 {
		c.queue = append(c.queue, queued{request, dueAt})
	} else if dueAt.Before(c.queue[index].dueAt) {
		c.queue[index].dueAt = dueAt
	}
}

func (c *controller) add(name string) {
	c.AddAfter(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}, 0)
}

// work reconciles each request that is due, and reports whether any was due.
func (c *controller) work() bool {
	var due []ctrl.Request
	c.queue = slices.DeleteFunc(c.queue, func(item queued) bool {
		isDue := !item.dueAt.After(c.fleet.Now())
		if isDue {
			due = append(due, item.request)
		}
		return isDue
	})
	for _, request := range due {
		result, err := c.reconciler.Reconcile(quietContext, request)
		if err != nil {
			c.AddAfter(request, time.Second)
		} else if result.RequeueAfter > 0 {
			c.AddAfter(request, result.RequeueAfter)
		}
	}
	return len(due) > 0
}

// manager is one run of the manager process, from its start until it is killed.
type manager struct {
	fleet     *fleet
	cache     objects
	startedAt time.Time
	killed    bool

	health    *controller
	finalizer *controller
	repair    *controller
	admission *controller
}

// startManager starts a new manager, with fresh caches and empty queues.
func (f *fleet) startManager() {
	m := &manager{
		fleet:     f,
		cache:     objects{},
		startedAt: f.Now(),
		health:    &controller{fleet: f},
		finalizer: &controller{fleet: f},
		repair:    &controller{fleet: f},
		admission: &controller{fleet: f},
	}
	hub := m.newHub()
	healthReconciler := &health.Reconciler{Hub: hub, Events: noEvents{}, Timers: m.health, Ceiling: f.ceiling}
	m.health.reconciler = healthReconciler
	m.finalizer.reconciler = healthReconciler.IncidentFinalizers()
	m.repair.reconciler = &repair.Reconciler{Hub: hub, Events: noEvents{}, Counters: counters, Timers: m.repair, BMCs: bmcs{m}}

	// Admission has a Hub and a ceiling of its own, so that a test can mislead it alone.
	admissionHub := &state.Hub{Client: hub.Client, Live: hub.Live, Clock: f, ManagerNamespace: hub.ManagerNamespace}
	ceiling := f.ceiling
	if f.sabotage != nil {
		f.sabotage(admissionHub, &ceiling)
	}
	m.admission.reconciler = budget.New(admissionHub, noEvents{}, counters, ceiling)

	f.manager = m
	for _, kind := range cachedKinds {
		m.catchUp(kind)
	}
	for _, c := range f.clusters {
		c.watch.cachedNodes = c.api.objects[nodeKind]
		c.watch.regainedAt = time.Time{}
	}
}

func (m *manager) newHub() *state.Hub {
	cacheIndexes := indexes{}
	_ = state.AddIndexes(quietContext, cacheIndexes) // These indexes never fail.
	cached := &storeClient{
		reads:       m.cache,
		store:       m.fleet.hub,
		indexes:     cacheIndexes,
		beforeRead:  m.checkAlive,
		aroundWrite: m.write,
		admit:       m.admit,
	}
	live := &storeClient{reads: m.fleet.hub.objects, beforeRead: m.checkAlive}
	return &state.Hub{
		Client:           inputs.NewClient(cached, live, m.fleet),
		Live:             live,
		Workloads:        workloads{m},
		Clock:            m.fleet,
		ManagerNamespace: v1alpha1.DefaultManagerNamespace,
	}
}

func (m *manager) checkAlive() error {
	if m.killed {
		return errKilled
	}
	return nil
}

func (m *manager) admit(object client.Object) error {
	if m.fleet.refuse == nil {
		return nil
	}
	return m.fleet.refuse(object)
}

func (m *manager) mayCrash() error {
	if !m.fleet.noGlitches && m.fleet.random.IntN(400) == 0 {
		m.killed = true
		m.fleet.audit.noteEvent("crash")
	}
	return m.checkAlive()
}

// write carries out a write. The manager may crash before it or after it, or lose the answer.
func (m *manager) write(effect func() error) error {
	if err := m.mayCrash(); err != nil {
		return err
	}
	m.fleet.audit.isManagerWriting = true
	err := effect()
	m.fleet.audit.isManagerWriting = false
	if err != nil {
		return err
	}
	if m.fleet.glitch(1) {
		return errAnswerLost
	}
	return m.mayCrash()
}

// run works until nothing is due. A cache that falls behind may stay so until the next tick.
func (m *manager) run() {
	const mostRounds = 200
	for range mostRounds {
		for _, kind := range cachedKinds {
			isBehind := !isSameSlice(m.cache[kind], m.fleet.hub.objects[kind])
			if isBehind && kind != m.fleet.stuckCache && !m.fleet.glitch(25) {
				m.catchUp(kind)
			}
		}
		for _, c := range m.fleet.clusters {
			m.watchNodes(c)
		}
		worked := false
		for _, c := range []*controller{m.health, m.finalizer, m.repair, m.admission} {
			if c.work() {
				worked = true
			}
		}
		if !worked || m.killed {
			return
		}
	}
	m.fleet.reportViolation("the controllers spin")
}

// isSameSlice compares by identity, which is enough because a store never changes a slice in place.
func isSameSlice(a, b []client.Object) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

// catchUp brings one kind's cache up to date, and tells the controllers of each object that differs.
func (m *manager) catchUp(kind reflect.Type) {
	before := m.cache[kind]
	after := m.fleet.hub.objects[kind]
	m.cache[kind] = after
	for _, object := range after {
		if !slices.Contains(before, object) {
			m.notify(object)
		}
	}
	for _, object := range before {
		if _, remains := m.cache.find(kind, client.ObjectKeyFromObject(object)); !remains {
			m.notify(object)
		}
	}
}

// notify stands in for the controllers' watches.
func (m *manager) notify(object client.Object) {
	switch object := object.(type) {
	case *clusterv1.Machine:
		m.wakeCluster(object.Spec.ClusterName)
	case *clusterv1.MachineHealthCheck:
		m.wakeCluster(object.Spec.ClusterName)
	case *clusterv1.Cluster:
		m.wakeCluster(object.Name)
		m.admission.add("")
	case *v1alpha1.Remediation:
		m.finalizer.add(object.Name)
		m.wakeCluster(object.Spec.ClusterName)
		m.admission.add("")
	case *v1alpha1.HostRecord:
		for _, incident := range object.Spec.Incidents {
			m.wakeCluster(incident.ClusterName)
		}
	default:
		for _, c := range m.fleet.clusters {
			m.wakeCluster(c.name)
		}
		m.admission.add("")
	}
}

func (m *manager) wakeCluster(name string) {
	m.health.add(name)
	m.repair.add(name)
}
