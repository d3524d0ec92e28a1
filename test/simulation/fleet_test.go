package simulation

// This file builds a fleet, and lets its hosts live.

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

// trouble is all that can be wrong with a host, or with its Machine.
type trouble struct {
	dead, gpuFault, hot bool
	// stubborn hosts are not cured by a reboot.
	stubborn                  bool
	drainBlocked              bool
	refusesOn, noBMC, bmcDown bool
	// outdated Machines belong to an old revision, which their owner refuses to repair.
	outdated      bool
	deletionHangs bool
}

type host struct {
	id, domain   string
	cluster      *cluster
	controlPlane bool
	// name is that of its Machine, its Node and its pod. It is empty while it has no Machine.
	name string
	// retired hosts have been scaled away.
	retired      bool
	off, booting bool
	trouble
}

func (h *host) isSick() bool {
	return h.dead || h.gpuFault || h.hot || h.off || h.booting || h.node() == nil
}

func (h *host) machine() *clusterv1.Machine {
	return get[*clusterv1.Machine](h.cluster.hub.objects, h.name)
}

func (h *host) node() *corev1.Node { return get[*corev1.Node](h.cluster.api.objects, h.name) }

type cluster struct {
	name     string
	hub, api *store
	hosts    []*host
	// While it is cut off, its nodes cannot report either, and seem to have failed.
	cutOff bool
	// badImage makes new hosts dead, and deferring has the workers' owner put every request off.
	badImage, deferring bool
	// jobsRunOn keeps pods from ending by themselves.
	jobsRunOn bool
	sight
}

func (c *cluster) object() *clusterv1.Cluster { return get[*clusterv1.Cluster](c.hub.objects, c.name) }

func (c *cluster) isPaused() bool { return ptr.Deref(c.object().Spec.Paused, false) }

// fleet is also the controllers' clock.
type fleet struct {
	random   *rand.Rand
	now      time.Time
	hub      *store
	ceiling  budget.Ceiling
	clusters []*cluster
	hosts    []*host
	machines int
	// calm ends the mishaps: crashes, lagging caches and lost answers.
	calm bool

	manager *manager
	// managerReturnsAt is when a manager that was killed runs again.
	managerReturnsAt time.Time
	// stuckCache, if set, is a kind whose cache learns of nothing new.
	stuckCache reflect.Type
	// refuse, if set, stands in for a webhook: it may fail the manager's creation or update of a hub object.
	refuse func(client.Object) error
	// sabotage, if set, misleads admission.
	sabotage func(*state.Hub, *budget.Ceiling)
	referee
}

func (f *fleet) Now() time.Time                  { return f.now }
func (f *fleet) Since(t time.Time) time.Duration { return f.now.Sub(t) }

func (f *fleet) chance(percent int) bool { return f.random.IntN(100) < percent }

// mishap is a chance of something going wrong, which ends once the fleet is calm.
func (f *fleet) mishap(percent int) bool { return !f.calm && f.chance(percent) }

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

// size is that of a cluster.
type size struct{ workers, controlPlane int }

func newFleet(seed uint64, sizes ...size) *fleet {
	f := &fleet{
		random:  rand.New(rand.NewPCG(seed, 0)), //nolint:gosec // It must repeat.
		now:     time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		ceiling: budget.Ceiling{Concurrent: 100, PerHour: 300},
		referee: newReferee(),
	}
	f.hub = newStore(f, f.observe)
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

func (f *fleet) addCluster(size size) {
	c := &cluster{name: fmt.Sprint("c", len(f.clusters)), hub: f.hub, api: newStore(f, f.observe)}
	f.clusters = append(f.clusters, c)
	mustCreate(c.api, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	object := &clusterv1.Cluster{ObjectMeta: named(c.name)}
	object.Finalizers = []string{clusterv1.ClusterFinalizer}
	for _, gate := range []string{clusterv1.ClusterInfrastructureReadyCondition, clusterv1.ClusterControlPlaneInitializedCondition, clusterv1.ClusterRemoteConnectionProbeCondition} {
		f.setCondition(&object.Status.Conditions, gate, metav1.ConditionTrue, "")
	}
	mustCreate(f.hub, object)

	check := &clusterv1.MachineHealthCheck{ObjectMeta: named(c.name), Spec: clusterv1.MachineHealthCheckSpec{ClusterName: c.name}}
	timeout := []int32{0, 60}[f.random.IntN(2)]
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: &timeout}}
	mustCreate(f.hub, check)

	workers := &clusterv1.MachineSet{ObjectMeta: named(c.name)}
	workers.Spec.Replicas = new(int32(size.workers)) //nolint:gosec // It is small.
	mustCreate(f.hub, workers)
	for n := range size.workers + size.controlPlane {
		h := &host{id: fmt.Sprintf("00000000-0000-4000-8000-%012d", len(f.hosts)), domain: fmt.Sprint("rack-", n%2), cluster: c, controlPlane: n >= size.workers}
		c.hosts = append(c.hosts, h)
		f.hosts = append(f.hosts, h)
		f.provision(h)
	}
}

func (f *fleet) provision(h *host) {
	c := h.cluster
	f.machines++
	h.name = fmt.Sprintf("m%03d", f.machines)
	h.trouble = trouble{dead: c.badImage}
	h.off, h.booting = false, false

	machine := &clusterv1.Machine{ObjectMeta: named(h.name)}
	machine.Labels = map[string]string{clusterv1.ClusterNameLabel: c.name}
	machine.Finalizers = []string{clusterv1.MachineFinalizer}
	machine.OwnerReferences = []metav1.OwnerReference{{Kind: "MachineSet", Name: c.name, Controller: new(true)}}
	if h.controlPlane {
		machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
		machine.OwnerReferences[0].Kind = "KubeadmControlPlane"
	}
	machine.Spec = clusterv1.MachineSpec{ClusterName: c.name, FailureDomain: h.domain, ProviderID: h.id}
	machine.Status.NodeRef.Name = h.name
	mustCreate(f.hub, machine)

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name}}
	node.Status.NodeInfo.SystemUUID = h.id
	mustCreate(c.api, node)
	mustCreate(c.api, &corev1.Pod{ObjectMeta: named(h.name), Spec: corev1.PodSpec{NodeName: h.name}})
	f.report(h)
}

func statusOf(isTrue bool) corev1.ConditionStatus {
	if isTrue {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// report brings a Node's conditions in line with its host.
func (f *fleet) report(h *host) {
	node := h.node()
	if node == nil {
		return
	}
	wanted := [...]corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: statusOf(!h.dead && !h.off && !h.booting && !h.cluster.cutOff)},
		{Type: v1alpha1.GPUFaultCondition, Status: statusOf(h.gpuFault)},
		{Type: v1alpha1.InletOverheatCondition, Status: statusOf(h.hot)},
	}
	if h.booting || h.dead && !h.gpuFault {
		wanted[1].Status = corev1.ConditionUnknown
	}
	has, changed := node.Status.Conditions, false
	for i := range wanted {
		if i < len(has) && has[i].Status == wanted[i].Status {
			wanted[i] = has[i]
			continue
		}
		wanted[i].LastTransitionTime = metav1.NewTime(f.now)
		changed = true
	}
	if changed {
		conditions := slices.Clone(wanted[:])
		change(h.cluster.api, h.name, func(node *corev1.Node) { node.Status.Conditions = conditions })
	}
}

// live lets a host boot, its job end, and its remediator act.
func (f *fleet) live(h *host) {
	request, node := get[*unstructured.Unstructured](f.hub.objects, h.name), h.node()
	switch {
	case request != nil && f.chance(30):
		_ = f.hub.delete(request) // It exists.
		h.off, h.booting = false, true
	case h.booting && !f.mishap(40):
		h.booting = false
		h.dead = h.dead && h.stubborn
		h.gpuFault = h.gpuFault && h.stubborn
	case node == nil:
	case len(node.Spec.Taints) > 0 && !f.mishap(50), node.Spec.Unschedulable && !h.cluster.jobsRunOn && !h.drainBlocked && f.chance(30):
		_ = h.cluster.api.delete(&corev1.Pod{ObjectMeta: named(h.name)}) // It may have gone already.
	}
	f.report(h)
}

// tick lets time pass, and then everybody act.
func (f *fleet) tick(elapsed time.Duration) {
	f.now = f.now.Add(elapsed)
	for _, c := range f.clusters {
		f.runClusterAPI(c)
	}
	for _, h := range f.hosts {
		f.live(h)
	}
	if f.manager.killed && !f.now.Before(f.managerReturnsAt) {
		f.startManager()
	}
	if !f.manager.killed {
		f.manager.run()
	}
}

// killManager keeps it down for so long.
func (f *fleet) killManager(downFor time.Duration) {
	f.manager.killed = true
	f.managerReturnsAt = f.now.Add(downFor)
}
