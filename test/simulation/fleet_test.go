package simulation

// This file builds a fleet, and lets time pass in it.

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

const (
	namespace  = "default"
	policyName = "fleet"
)

var rebootTemplate = v1alpha1.TemplateReference{APIVersion: "example.com/v1", Kind: "RebootTemplate", Name: "reboot"}

type cluster struct {
	name string
	hub  *store
	// api is the workload cluster's own API server.
	api   *store
	hosts []*host
	// cutOff means that nobody can reach the cluster's API server. Its nodes cannot report either, and seem to have failed.
	cutOff bool
	// badImage makes every new Machine dead.
	badImage bool
	// deferring has the workers' owner defer every request.
	deferring bool

	watch nodeWatch
}

func (c *cluster) object() *clusterv1.Cluster { return get[*clusterv1.Cluster](c.hub.objects, c.name) }

func (c *cluster) isPaused() bool { return ptr.Deref(c.object().Spec.Paused, false) }

func (c *cluster) isDeleted() bool { return c.object().DeletionTimestamp != nil }

// fleet is a hub with its clusters and its manager. It is also the controllers' clock.
type fleet struct {
	random       *rand.Rand
	now          time.Time
	hub          *store
	ceiling      budget.Ceiling
	clusters     []*cluster
	hosts        []*host
	machinesMade int
	// noGlitches ends the random glitches: crashes, lagging caches and lost answers.
	noGlitches bool

	manager *manager
	// managerReturnsAt is when a manager that was killed runs again.
	managerReturnsAt time.Time
	// stuckCache, if set, is a kind whose cache learns of nothing new.
	stuckCache reflect.Type
	// refuse, if set, stands in for a webhook: it may fail the manager's creation or update of a hub object.
	refuse func(client.Object) error
	// sabotage, if set, misleads admission.
	sabotage func(*state.Hub, *budget.Ceiling)
	audit    *audit
}

func (f *fleet) Now() time.Time                  { return f.now }
func (f *fleet) Since(t time.Time) time.Duration { return f.now.Sub(t) }

func (f *fleet) chance(percent int) bool { return f.random.IntN(100) < percent }

// glitch is a chance of something going wrong, unless noGlitches is set.
func (f *fleet) glitch(percent int) bool { return !f.noGlitches && f.chance(percent) }

func (f *fleet) policy() *v1alpha1.RemediationPolicy {
	return get[*v1alpha1.RemediationPolicy](f.hub.objects, policyName)
}

func (f *fleet) incidents() []*v1alpha1.Remediation { return all[*v1alpha1.Remediation](f.hub.objects) }

func (f *fleet) cluster(name string) *cluster {
	return f.clusters[slices.IndexFunc(f.clusters, func(c *cluster) bool { return c.name == name })]
}

// hostOf returns the host of a Machine or a Node, or nil.
func (f *fleet) hostOf(name string) *host {
	for _, h := range f.hosts {
		if h.name == name {
			return h
		}
	}
	return nil
}

func (f *fleet) openIncident(h *host) *v1alpha1.Remediation {
	for _, incident := range f.incidents() {
		if incident.Spec.MachineName == h.name && incident.Spec.EndedAt == nil {
			return incident
		}
	}
	return nil
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func mustCreate(s *store, object client.Object) {
	if err := s.create(object); err != nil {
		panic(err)
	}
}

// clusterSize is how many Machines of each role a cluster has.
type clusterSize struct{ workers, controlPlane int }

func newFleet(seed uint64, sizes ...clusterSize) *fleet {
	f := &fleet{
		random:  rand.New(rand.NewPCG(seed, 0)), //nolint:gosec // It must repeat.
		now:     time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		ceiling: budget.Ceiling{Concurrent: 100, PerHour: 300},
		audit:   newAudit(),
	}
	f.hub = newStore(f, f.onChange)
	mustCreate(f.hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	mustCreate(f.hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultManagerNamespace}})
	template := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": map[string]any{}}}}
	template.SetAPIVersion(rebootTemplate.APIVersion)
	template.SetKind(rebootTemplate.Kind)
	template.SetName(rebootTemplate.Name)
	mustCreate(f.hub, template)
	for _, size := range sizes {
		f.addCluster(size)
	}
	f.now = f.now.Add(time.Hour)
	return f
}

// enforce creates the policy, and starts the manager.
func (f *fleet) enforce(spec v1alpha1.RemediationPolicySpec) {
	policy := &v1alpha1.RemediationPolicy{ObjectMeta: named(policyName), Spec: spec}
	policy.Spec.Mode = v1alpha1.ModeEnforce
	policy.Finalizers = []string{v1alpha1.Finalizer}
	mustCreate(f.hub, policy)
	f.startManager()
}

func (f *fleet) addCluster(size clusterSize) {
	c := &cluster{name: fmt.Sprint("c", len(f.clusters)), hub: f.hub, api: newStore(f, f.onChange)}
	f.clusters = append(f.clusters, c)
	mustCreate(c.api, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	object := &clusterv1.Cluster{ObjectMeta: named(c.name)}
	object.Finalizers = []string{clusterv1.ClusterFinalizer}
	trueConditions := []string{
		clusterv1.ClusterInfrastructureReadyCondition,
		clusterv1.ClusterControlPlaneInitializedCondition,
		clusterv1.ClusterRemoteConnectionProbeCondition,
	}
	for _, conditionType := range trueConditions {
		f.setCondition(&object.Status.Conditions, conditionType, metav1.ConditionTrue, "")
	}
	mustCreate(f.hub, object)

	check := &clusterv1.MachineHealthCheck{ObjectMeta: named(c.name), Spec: clusterv1.MachineHealthCheckSpec{ClusterName: c.name}}
	timeout := []int32{0, 60}[f.random.IntN(2)]
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: &timeout},
	}
	mustCreate(f.hub, check)

	workers := &clusterv1.MachineSet{ObjectMeta: named(c.name)}
	workers.Spec.Replicas = new(int32(size.workers)) //nolint:gosec // It is small.
	mustCreate(f.hub, workers)
	for n := range size.workers + size.controlPlane {
		h := &host{
			id:           fmt.Sprintf("00000000-0000-4000-8000-%012d", len(f.hosts)),
			domain:       fmt.Sprint("rack-", n%2),
			cluster:      c,
			controlPlane: n >= size.workers,
		}
		c.hosts = append(c.hosts, h)
		f.hosts = append(f.hosts, h)
		f.provision(h)
	}
}

// tick lets time pass, and then lets Cluster API, the hosts and the manager act.
func (f *fleet) tick(elapsed time.Duration) {
	f.now = f.now.Add(elapsed)
	for _, c := range f.clusters {
		f.runClusterAPI(c)
	}
	for _, h := range f.hosts {
		f.runHost(h)
	}
	if f.manager.killed && !f.now.Before(f.managerReturnsAt) {
		f.startManager()
	}
	if !f.manager.killed {
		f.manager.run()
	}
}

// killManager kills the manager, and keeps it down for some time.
func (f *fleet) killManager(downFor time.Duration) {
	f.manager.killed = true
	f.managerReturnsAt = f.now.Add(downFor)
}
