package controllers_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	budgetcontroller "github.com/fleetwright/fleetwright/controllers/budget"
	"github.com/fleetwright/fleetwright/controllers/health"
	"github.com/fleetwright/fleetwright/controllers/policy"
	"github.com/fleetwright/fleetwright/controllers/repair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/testenv/memoryhub"
)

// repairFleet is the repair controllers on a hub in memory, under one policy in mode Enforce.
type repairFleet struct {
	*memoryhub.Hub
	b        *testing.B
	clusters []*clusterv1.Cluster
	nodes    nodes
	policy   *v1alpha1.RemediationPolicy

	health, repair, budget, summary ctrlreconcile.Reconciler
}

func newRepairFleet(b *testing.B, clusters int) *repairFleet {
	b.Helper()
	hub := memoryhub.New(b)
	hub.Must(state.AddIndexes(b.Context(), hub.Cache))
	f := &repairFleet{Hub: hub, b: b, clusters: hub.AddClusters(clusters), nodes: nodes{}}

	f.policy = &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: memoryhub.ManagerNamespace, Name: "fleet"}}
	f.policy.Spec.Mode = v1alpha1.ModeEnforce
	f.policy.Spec.NamespaceSelector = &metav1.LabelSelector{}
	f.Add(f.policy)

	shared := &state.Hub{
		Client:           inputs.NewClient(hub, hub, hub.Clock),
		Live:             hub,
		Workloads:        workloads{nodes: f.nodes},
		Clock:            hub.Clock,
		ManagerNamespace: memoryhub.ManagerNamespace,
	}
	recorder := &events.FakeRecorder{}
	ceiling := budget.Ceiling{Concurrent: 20, PerHour: 60}
	f.health = &health.Reconciler{Hub: shared, Events: recorder, Ceiling: ceiling, Timers: noTimers{}}
	f.repair = &repair.Reconciler{Hub: shared, Events: recorder, Counters: metrics.NewCounters(), Timers: noTimers{}}
	f.budget = budgetcontroller.New(shared, recorder, metrics.NewCounters(), ceiling)
	f.summary = ctrlreconcile.AsReconciler(hub, &policy.Reconciler{Hub: shared, Events: recorder})
	return f
}

// addMachines gives a Cluster a claimed health check and Machines, of which the first have been NotReady for an hour.
func (f *repairFleet) addMachines(cluster *clusterv1.Cluster, count, failed int) {
	check := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
	check.Annotations = map[string]string{
		clusterv1.PausedAnnotation:   v1alpha1.ClaimPauseValue,
		v1alpha1.ClaimedByAnnotation: state.ReferenceTo(f.policy).String(),
	}
	check.Spec.ClusterName = cluster.Name
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(300))},
	}
	check.Status.Conditions = []metav1.Condition{{Type: clusterv1.PausedCondition, Status: metav1.ConditionTrue}}
	f.Add(check)

	for i := range count {
		name := fmt.Sprintf("%s-%05d", cluster.Name, i)
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
			Namespace:       cluster.Namespace,
			Name:            name,
			Labels:          map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
			OwnerReferences: []metav1.OwnerReference{{Kind: "MachineSet", Name: "workers", Controller: new(true)}},
		}}
		machine.Spec.ClusterName = cluster.Name
		machine.Spec.ProviderID = "test://" + name
		machine.Status.NodeRef.Name = name
		f.Add(machine)

		ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(f.Clock.Now().Add(-time.Hour))}
		if i < failed {
			ready.Status = corev1.ConditionFalse
		}
		f.nodes[name] = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}}}
	}
}

// openIncidents takes a Cluster's failed nodes to where they await admission.
func (f *repairFleet) openIncidents(cluster *clusterv1.Cluster) {
	f.run(f.health, cluster)
	f.run(f.repair, cluster)
}

func (f *repairFleet) expectWaiting(count int) {
	var incidents v1alpha1.RemediationList
	f.Must(f.List(f.b.Context(), &incidents, client.UnsafeDisableDeepCopy))
	waiting := 0
	for _, incident := range state.Pointers(incidents.Items) {
		if incident.Spec.AwaitsAdmission {
			waiting++
		}
	}
	if waiting != count {
		f.b.Fatalf("%d of %d incidents await admission, and not %d", waiting, len(incidents.Items), count)
	}
}

func (f *repairFleet) run(controller ctrlreconcile.Reconciler, object client.Object) {
	_, err := controller.Reconcile(f.b.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
	f.Must(err)
}

// measure times one reconcile, whose writes are dropped.
func (f *repairFleet) measure(controller ctrlreconcile.Reconciler, object client.Object) {
	f.DropWrites = true
	for f.b.Loop() {
		f.run(controller, object)
	}
}

type noTimers struct{}

func (noTimers) AddAfter(ctrl.Request, time.Duration) {}

// workloads are always connected, and share one set of Nodes.
type workloads struct {
	state.Workloads
	nodes nodes
}

func (w workloads) Connect(*clusterv1.Cluster, string) state.Link {
	return w.Status(client.ObjectKey{})
}
func (w workloads) Status(client.ObjectKey) state.Link {
	return state.Link{Workload: workload{nodes: w.nodes}}
}
func (workloads) Release(string) {}

type workload struct {
	state.Workload
	nodes nodes
}

func (workload) RegainedAt() time.Time { return time.Time{} }
func (workload) SeenSince() time.Time  { return time.Time{} }
func (w workload) Nodes() state.Nodes  { return w.nodes }

type nodes map[string]*corev1.Node

func (n nodes) Get(name string) *corev1.Node                                 { return n[name] }
func (n nodes) GetLive(_ context.Context, name string) (*corev1.Node, error) { return n[name], nil }
func (nodes) Fresh() bool                                                    { return true }
func (nodes) Problem() string                                                { return "" }
