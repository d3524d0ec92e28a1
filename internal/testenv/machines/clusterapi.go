package machines

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// This file writes what Cluster API's controllers and its providers would.

// MachineOptions say how a new Machine differs from a Machine with no owner and a Ready Node.
type MachineOptions struct {
	Labels map[string]string
	// Owner is the Machine's controller. It must exist on the hub.
	Owner      client.Object
	ProviderID string
	// SystemUUID identifies the host under the Node.
	SystemUUID string
	// WithoutNode is for a host that has not booted.
	WithoutNode bool
}

// ControlPlaneLabels returns the labels of a control plane Machine.
func ControlPlaneLabels() map[string]string {
	return map[string]string{clusterv1.MachineControlPlaneLabel: ""}
}

func (t *Test) workerLabels() map[string]string {
	return map[string]string{clusterv1.MachineSetNameLabel: t.Expand("$ID-workers")}
}

// MachineSpec returns the least that the API accepts. No provider serves its references.
func (t *Test) MachineSpec() clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName: t.Cluster.Name,
		Bootstrap:   clusterv1.Bootstrap{DataSecretName: new("unused")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: "infrastructure.cluster.x-k8s.io",
			Kind:     "TestMachine",
			Name:     "unused",
		},
	}
}

func (t *Test) createMachineSet(replicas int) {
	t.T.Helper()
	t.MachineSet = &clusterv1.MachineSet{
		ObjectMeta: t.Meta("$ID-workers"),
		Spec: clusterv1.MachineSetSpec{
			ClusterName: t.Cluster.Name,
			Replicas:    new(int32(replicas)), //nolint:gosec // A test has a few workers.
			Selector:    metav1.LabelSelector{MatchLabels: t.workerLabels()},
			Template:    clusterv1.MachineTemplateSpec{Spec: t.MachineSpec()},
		},
	}
	t.Must(t.Hub.Create(t.Ctx, t.MachineSet))
}

func (t *Test) createHealthCheck() {
	t.T.Helper()
	t.Check = &clusterv1.MachineHealthCheck{ObjectMeta: t.Meta("$ID-workers")}
	t.Check.Spec.ClusterName = t.Cluster.Name
	t.Check.Spec.Selector.MatchLabels = t.workerLabels()
	t.Check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(0))},
	}

	// After a jump of the clock, a new Machine would seem to be past any startup timeout.
	t.Check.Spec.Checks.NodeStartupTimeoutSeconds = new(int32(0))
	t.Must(t.Hub.Create(t.Ctx, t.Check))
}

// AddWorker creates a Machine of the MachineSet.
func (t *Test) AddWorker(options MachineOptions) *clusterv1.Machine {
	t.T.Helper()
	options.Labels = t.workerLabels()
	options.Owner = t.MachineSet
	return t.AddMachine(options)
}

// AddMachine creates a Machine, and a Ready Node of the same name.
func (t *Test) AddMachine(options MachineOptions) *clusterv1.Machine {
	t.T.Helper()
	name := fmt.Sprintf("%s-machine-%d", t.ID, t.machinesCreated)
	t.machinesCreated++

	machine := &clusterv1.Machine{ObjectMeta: t.Meta(name), Spec: t.MachineSpec()}
	machine.Spec.ProviderID = cmp.Or(options.ProviderID, "test://"+t.ID+"/"+name)
	machine.Labels = map[string]string{clusterv1.ClusterNameLabel: t.Cluster.Name}
	maps.Copy(machine.Labels, options.Labels)
	if options.Owner != nil {
		t.Must(ctrl.SetControllerReference(options.Owner, machine, t.Hub.Scheme()))
	}
	t.Must(t.Hub.Create(t.Ctx, machine))
	if options.WithoutNode {
		return machine
	}

	node := t.AddNode(name, machine.Spec.ProviderID, options.SystemUUID)
	t.UpdateStatus(machine, func() {
		machine.Status.NodeRef.Name = node.Name
		machine.Status.NodeInfo = &node.Status.NodeInfo
	})
	return machine
}

// AddNode registers a Ready Node, as its kubelet would.
func (t *Test) AddNode(name, providerID, systemUUID string) *corev1.Node {
	t.T.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	node.Spec.ProviderID = providerID
	node.Status.NodeInfo.SystemUUID = systemUUID
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
	}
	t.Must(t.Cluster.Server.Create(t.Ctx, node))
	return node
}

// DeleteMachine deletes a Machine, and then its Node.
func (t *Test) DeleteMachine(machine *clusterv1.Machine) {
	t.T.Helper()
	t.Must(t.Hub.Delete(t.Ctx, machine))
	t.Must(client.IgnoreNotFound(t.Cluster.Server.Delete(t.Ctx, nodeOf(machine))))
}

// ReplaceWhenAsked waits until a worker has the two conditions on which a MachineSet acts. It then
// deletes the worker, and returns its replacement.
//
// The API server stamps the replacement with the real time. After a jump of the clock it seems older
// than the request, and the incident ends only because the MachineSet has its size again.
func (t *Test) ReplaceWhenAsked(machine *clusterv1.Machine, replacement MachineOptions) *clusterv1.Machine {
	t.T.Helper()
	t.Eventually(t.OwnerRemediated(machine)).Should(Equal(metav1.ConditionFalse), "the owner of %s is asked", machine.Name)
	t.Expect(t.Verdict(machine)()).To(Equal(metav1.ConditionFalse))

	t.DeleteMachine(machine)
	return t.AddWorker(replacement)
}

// AwaitReplaced replaces a worker when asked, waits for its incident to end, and returns the incident.
func (t *Test) AwaitReplaced(machine *clusterv1.Machine) *v1alpha1.Remediation {
	t.T.Helper()
	t.ReplaceWhenAsked(machine, MachineOptions{})
	return t.AwaitOutcome(machine, v1alpha1.OutcomeReplaced)
}

// MachinesPutToOwner lists the Machines that their owner is asked to replace.
func (t *Test) MachinesPutToOwner() ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := t.Hub.List(t.Ctx, &list, client.InNamespace(t.ID))

	isNotAsked := func(machine clusterv1.Machine) bool {
		return !conditions.IsFalse(&machine, clusterv1.MachineOwnerRemediatedCondition)
	}
	return slices.DeleteFunc(list.Items, isNotAsked), err
}

// ConfirmPause waits until a health check has the pause annotation, and sets its Paused condition.
// Fleetwright's claim is complete only with that condition.
func (t *Test) ConfirmPause(check *clusterv1.MachineHealthCheck) {
	t.T.Helper()
	t.Eventually(t.AnnotationsOf(check)).Should(HaveKey(clusterv1.PausedAnnotation))

	paused := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionTrue, Reason: clusterv1.PausedReason}
	t.UpdateStatus(check, func() { conditions.Set(check, paused) })
}
