package simulation

// This file checks everything that the manager does against the true state of the fleet.
// It shares no code with the controllers' decisions.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const reconnectGrace = 2 * time.Minute

// audit is the record of what has really happened in a fleet.
type audit struct {
	violations []string
	// events has the kinds of event that have happened at least once.
	events map[string]bool
	// changes counts the changes of every store, and of hosts' power.
	changes int
	// isManagerWriting is true while a write by the manager is being stored.
	isManagerWriting bool
	// disrupted has the last time at which each incident really took a node away, whatever its record says.
	disrupted map[types.UID]disruption
	// wasUnderRepair has the incidents that have ever held a slot of maxConcurrent.
	wasUnderRepair map[types.UID]bool
	// actionsDone has an entry for each action that each incident has taken.
	actionsDone map[string]bool
	// handedOver has the Machines whose repair Cluster API's controller has requested.
	handedOver map[string]bool
	// released has the hosts whose incident a person ended.
	released map[string]bool
	// leftOff has the hosts whose incident a person ended before their BMC had said On.
	leftOff map[string]bool
}

// disruption is counted from the admission of its step, as the budget counts.
type disruption struct {
	admittedAt time.Time
	incident   *v1alpha1.Remediation
}

func newAudit() *audit {
	return &audit{
		events:         map[string]bool{},
		disrupted:      map[types.UID]disruption{},
		wasUnderRepair: map[types.UID]bool{},
		actionsDone:    map[string]bool{},
		handedOver:     map[string]bool{},
		released:       map[string]bool{},
		leftOff:        map[string]bool{},
	}
}

func (a *audit) noteEvent(what string) { a.events[what] = true }

func (f *fleet) reportViolation(format string, args ...any) {
	f.audit.violations = append(f.audit.violations, f.now.Format(time.TimeOnly)+": "+fmt.Sprintf(format, args...))
}

func isSkipped(machine *clusterv1.Machine) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation)
}

func isReleased(incident *v1alpha1.Remediation) bool {
	return incident.DeletionTimestamp != nil || incident.Annotations[v1alpha1.ReleaseAnnotation] != ""
}

func reasonOf(incident *v1alpha1.Remediation) string {
	if len(incident.Status.Conditions) == 0 {
		return ""
	}
	return incident.Status.Conditions[0].Reason
}

func (f *fleet) isQuarantined(h *host) bool {
	return slices.ContainsFunc(all[*v1alpha1.HostRecord](f.hub.objects), func(record *v1alpha1.HostRecord) bool {
		return record.Spec.HostID == h.id && record.Spec.QuarantinedAt != nil
	})
}

func (f *fleet) isStopped(c *cluster) bool {
	isFrozen := metav1.HasAnnotation(c.object().ObjectMeta, v1alpha1.FreezeAnnotation)
	isSuspended := f.policy() != nil && f.policy().Spec.Suspend
	return c.isPaused() || isFrozen || isSuspended
}

// onChange sees every change of every store, and checks the changes that the manager makes.
func (f *fleet) onChange(before, after client.Object) {
	f.audit.changes++
	if *trace {
		f.printChange(before, after)
	}
	if incident, ok := after.(*v1alpha1.Remediation); ok {
		f.noteRelease(incident)
	}
	if !f.audit.isManagerWriting {
		return
	}
	switch after := after.(type) {
	case *v1alpha1.Remediation:
		f.audit.noteEvent(reasonOf(after))
		if before != nil {
			f.checkAdmission(before.(*v1alpha1.Remediation), after)
		} else {
			f.followCopy(after)
		}
	case *clusterv1.Machine:
		const asked = clusterv1.MachineOwnerRemediatedCondition
		if conditions.IsFalse(after, asked) && !conditions.IsFalse(before.(*clusterv1.Machine), asked) {
			f.checkAction(f.hostOf(after.Name), "ask owner", v1alpha1.ActionReplace)
		}
	case *unstructured.Unstructured:
		f.checkAction(f.hostOf(after.GetName()), "request", v1alpha1.ActionExternal)
	case *corev1.Node:
		f.checkNode(before.(*corev1.Node), after)
	}
}

// noteRelease records that a person has released or deleted an incident.
func (f *fleet) noteRelease(incident *v1alpha1.Remediation) {
	if !isReleased(incident) {
		return
	}
	hostID := incident.Spec.HostID
	f.audit.released[hostID] = true

	givesUpOnPower := incident.Annotations[v1alpha1.ReleaseAnnotation] != "" || f.cluster(incident.Spec.ClusterName).isDeleted()
	endedMidCycle := incident.Spec.EndedAt != nil && incident.Spec.UnfinishedCycle() != nil
	if givesUpOnPower && endedMidCycle {
		f.audit.leftOff[hostID] = true
	}
}

func (f *fleet) checkNode(before, after *corev1.Node) {
	h := f.hostOf(after.Name)
	if after.Spec.Unschedulable && !before.Spec.Unschedulable {
		f.checkAction(h, "cordon", "")
	}
	if len(after.Spec.Taints) > len(before.Spec.Taints) {
		f.audit.noteEvent("fence")
		if !h.off {
			f.reportViolation("the pods of Node %s are freed while its host is on", h.name)
		}
	}
	isUncordoned := before.Spec.Unschedulable && !after.Spec.Unschedulable
	if !isUncordoned {
		return
	}
	if h.gpuFault && !h.booting && !isSkipped(h.machine()) {
		f.reportViolation("Node %s is uncordoned with a GPU fault", h.name)
	}
	isDown := h.dead || h.off
	if isDown && f.policy() != nil && !f.audit.released[h.id] {
		f.reportViolation("Node %s is uncordoned while it is down", h.name)
	}
}

// checkAction checks an action that takes a node away. step is the step that must have been admitted for it, or "" for a cordon.
func (f *fleet) checkAction(h *host, what string, step v1alpha1.Action) {
	f.audit.noteEvent(what)
	incident := f.openIncident(h)
	if incident == nil {
		f.reportViolation("%s on Machine %s, which has no incident", what, h.name)
		return
	}
	c := h.cluster
	running := incident.Spec.RunningStep()
	actionKey := string(incident.UID) + what
	isAdmitted := incident.Spec.Slot == v1alpha1.SlotRepair && running != nil && running.Action == step
	mustHappenOnce := step == v1alpha1.ActionPowerCycle || step == v1alpha1.ActionExternal
	isBlockedDrain := step == v1alpha1.ActionDrain && h.drainBlocked
	isUpdating := conditions.IsTrue(h.machine(), clusterv1.MachineUpdatingCondition)
	switch {
	case c.cutOff || f.Since(c.watch.regainedAt) < reconnectGrace:
		f.reportViolation("%s: %s in a cluster that cannot be seen", incident.Name, what)
	case f.isStopped(c) || isSkipped(h.machine()) || c.isDeleted():
		f.reportViolation("%s: %s although a person has stopped that", incident.Name, what)
	case !h.isSick() && !f.isQuarantined(h):
		f.reportViolation("%s: %s on a healthy node", incident.Name, what)
	case incident.Spec.Slot == "":
		f.reportViolation("%s: %s outside the budget", incident.Name, what)
	case step == "":
		// A cordon needs no more than a slot.
	case f.isQuarantined(h):
		f.reportViolation("%s: %s on a host in quarantine", incident.Name, what)
	case isUpdating && step != v1alpha1.ActionReplace:
		f.reportViolation("%s: %s during an in-place update", incident.Name, what)
	case !isAdmitted:
		f.reportViolation("%s: %s that was not admitted", incident.Name, what)
	case f.audit.actionsDone[actionKey] && mustHappenOnce:
		f.reportViolation("%s: %s twice", incident.Name, what)
	case step != v1alpha1.ActionReplace && !isBlockedDrain:
		// A Replace disrupts only once the owner deletes the Machine: see checkDeletion.
		f.noteDisruption(incident)
	}
	f.audit.actionsDone[actionKey] = true
}

// checkHandOver is called when Cluster API's controller requests a repair.
func (f *fleet) checkHandOver(h *host, check *clusterv1.MachineHealthCheck) {
	f.audit.handedOver[h.name] = true
	if !strings.Contains(check.Name, "standby") {
		return
	}
	f.audit.noteEvent("the standby acts")
	if incident := f.openIncident(h); incident != nil {
		f.reportViolation("the standby takes Machine %s, which %s holds", h.name, incident.Name)
	}
}

// checkDeletion is called when an owner deletes a Machine as it was asked to.
func (f *fleet) checkDeletion(h *host) {
	if f.audit.handedOver[h.name] || f.policy() == nil {
		return
	}
	incident := f.openIncident(h)
	if incident == nil || incident.Spec.Slot != v1alpha1.SlotRepair {
		f.reportViolation("Machine %s is deleted outside the budget", h.name)
		return
	}
	f.noteDisruption(incident)
}
