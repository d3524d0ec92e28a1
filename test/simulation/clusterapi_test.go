package simulation

// This file stands in for Cluster API's controllers. Package parity runs the real ones.

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

func (f *fleet) setCondition(list *[]metav1.Condition, kind string, status metav1.ConditionStatus, reason string) {
	meta.SetStatusCondition(list, metav1.Condition{Type: kind, Status: status, Reason: reason, LastTransitionTime: metav1.NewTime(f.now)})
}

func (f *fleet) runClusterAPI(c *cluster) {
	probeFails := conditions.IsFalse(c.object(), clusterv1.ClusterRemoteConnectionProbeCondition)
	if probeFails != c.cutOff {
		edit(f.hub, c.name, func(object *clusterv1.Cluster) {
			f.setCondition(&object.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition, metav1.ConditionStatus(statusOf(!c.cutOff)), "")
		})
	}
	if c.isPaused() || c.isDeleted() {
		return // The deletion of a Cluster never finishes here.
	}
	for _, check := range all[*clusterv1.MachineHealthCheck](f.hub.objects) {
		if check.Spec.ClusterName == c.name {
			f.runHealthCheck(c, check)
		}
	}
	for _, h := range c.hosts {
		f.runOwner(h)
	}
}

// runHealthCheck acknowledges a pause, and otherwise hands failed Machines to their owners.
func (f *fleet) runHealthCheck(c *cluster, check *clusterv1.MachineHealthCheck) {
	paused := metav1.HasAnnotation(check.ObjectMeta, clusterv1.PausedAnnotation)
	if paused != conditions.IsTrue(check, clusterv1.PausedCondition) {
		edit(f.hub, check.Name, func(check *clusterv1.MachineHealthCheck) {
			f.setCondition(&check.Status.Conditions, clusterv1.PausedCondition, metav1.ConditionStatus(statusOf(paused)), "")
		})
	}
	if paused || c.cutOff {
		return
	}
	var subjects []mhc.Subject
	for _, h := range c.hosts {
		machine := h.machine()
		if machine != nil {
			subjects = append(subjects, mhc.Subject{Machine: machine, Node: h.node(), NodeGone: h.node() == nil})
		}
	}
	result, _ := mhc.Evaluate(check, c.object(), subjects, f.now) // The simulation's checks are valid.
	for _, subject := range subjects {
		machine := subject.Machine
		verdict := result.Verdicts[machine.Name]
		isHandedOver := conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) || machine.DeletionTimestamp != nil
		if verdict.Outcome != mhc.Unhealthy || result.Restriction != "" || isHandedOver {
			continue
		}
		if check.Spec.Remediation.TemplateRef.IsDefined() {
			f.makeRequest(machine, check)
			continue
		}
		f.checkHandOver(f.hostOf(machine.Name), check)
		edit(f.hub, machine.Name, func(machine *clusterv1.Machine) {
			f.setCondition(&machine.Status.Conditions, clusterv1.MachineHealthCheckSucceededCondition, metav1.ConditionFalse, verdict.Reason)
			f.setCondition(&machine.Status.Conditions, clusterv1.MachineOwnerRemediatedCondition, metav1.ConditionFalse,
				clusterv1.MachineOwnerRemediatedWaitingForRemediationReason)
		})
	}
}

func (f *fleet) makeRequest(machine *clusterv1.Machine, check *clusterv1.MachineHealthCheck) {
	request := &unstructured.Unstructured{}
	request.SetName(machine.Name)
	request.SetAnnotations(map[string]string{clusterv1.TemplateClonedFromNameAnnotation: rebootTemplate.Name})
	err := f.hub.create(request)
	if err == nil {
		f.checkHandOver(f.hostOf(machine.Name), check)
	}
}

func isOwnerAsked(machine *clusterv1.Machine) bool {
	return conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) &&
		conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
}

// runOwner makes, deletes or refuses to delete a host's Machine.
func (f *fleet) runOwner(h *host) {
	machine := h.machine()
	switch {
	case machine == nil:
		if !h.retired && !f.glitch(50) {
			f.provision(h)
		}
	case machine.DeletionTimestamp != nil:
		if !h.deletionHangs && !f.glitch(40) {
			f.finishDeletion(h)
		}
	case isOwnerAsked(machine) && !f.glitch(30):
		answer := ownersAnswer(h)
		if answer != conditions.GetReason(machine, clusterv1.MachineOwnerRemediatedCondition) {
			f.audit.noteEvent(answer)
			edit(f.hub, h.name, func(machine *clusterv1.Machine) {
				f.setCondition(&machine.Status.Conditions, clusterv1.MachineOwnerRemediatedCondition, metav1.ConditionFalse, answer)
			})
		}
		if answer == clusterv1.MachineSetMachineRemediationMachineDeletingReason {
			f.checkDeletion(h)
			_ = f.hub.delete(machine) // It exists.
		}
	}
}

// ownersAnswer is the reason that the owner gives when it is asked to replace a Machine. A
// control plane takes one Machine at a time, and keeps a quorum of hosts that work.
func ownersAnswer(h *host) string {
	peers := slices.DeleteFunc(slices.Clone(h.cluster.hosts), func(other *host) bool { return !other.controlPlane || other == h })
	isInTransition := func(other *host) bool { return other.machine() == nil || other.machine().DeletionTimestamp != nil }
	isDown := func(other *host) bool { return (other.dead && other.survivesReboot) || other.off }
	isDeferred := h.cluster.deferring
	if h.controlPlane {
		isDeferred = slices.ContainsFunc(peers, isInTransition)
	}
	wouldLoseQuorum := h.controlPlane && (len(peers) == 0 || slices.ContainsFunc(peers, isDown))
	switch {
	case h.outdated:
		return clusterv1.MachineSetMachineCannotBeRemediatedReason
	case isDeferred:
		return clusterv1.MachineSetMachineRemediationDeferredReason
	case wouldLoseQuorum:
		return clusterv1.MachineSetMachineCannotBeRemediatedReason
	}
	return clusterv1.MachineSetMachineRemediationMachineDeletingReason
}

// finishDeletion removes the Machine with its request, its pod and its Node. Each object may have gone already.
func (f *fleet) finishDeletion(h *host) {
	request := get[*unstructured.Unstructured](f.hub.objects, h.name)
	if request != nil {
		_ = f.hub.delete(request)
	}
	_ = h.cluster.api.delete(&corev1.Pod{ObjectMeta: named(h.name)})
	_ = h.cluster.api.delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name}})
	edit(f.hub, h.name, func(machine *clusterv1.Machine) { machine.Finalizers = nil })
	h.name = ""
}

// scaleDown has the pool give this host up, and make no other Machine for it.
func (f *fleet) scaleDown(h *host) {
	h.retired = true
	edit(f.hub, h.cluster.name, func(pool *clusterv1.MachineSet) { *pool.Spec.Replicas-- })
	machine := h.machine()
	if machine != nil {
		_ = f.hub.delete(machine) // It exists.
	}
}

func (f *fleet) setUpdating(h *host, updating bool) {
	if h.machine() == nil || conditions.IsTrue(h.machine(), clusterv1.MachineUpdatingCondition) == updating {
		return
	}
	edit(f.hub, h.name, func(machine *clusterv1.Machine) {
		f.setCondition(&machine.Status.Conditions, clusterv1.MachineUpdatingCondition, metav1.ConditionStatus(statusOf(updating)), "")
	})
}
