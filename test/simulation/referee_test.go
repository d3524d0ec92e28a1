package simulation

// This file holds every effect against the truth. It shares no code with the decisions.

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

type referee struct {
	violations []string
	seen       map[string]bool
	// changes counts those of every store, and of hosts' power.
	changes int
	// managerWrites is true while a write of the manager's is being stored.
	managerWrites bool
	// disrupted has the last time at which each incident really took a node away, whatever its record says.
	disrupted      map[types.UID]disruption
	wasUnderRepair map[types.UID]bool
	// done has what each incident has done once.
	done map[string]bool
	// handedOver has the Machines that Cluster API's controller put to their owners.
	handedOver map[string]bool
	// released has the hosts whose incident a person ended, and leftOff those whose BMC had not yet said On then.
	released, leftOff map[string]bool
}

// disruption is counted from the admission of its step, as the budget counts.
type disruption struct {
	admittedAt time.Time
	incident   *v1alpha1.Remediation
}

func newReferee() referee {
	return referee{
		seen: map[string]bool{}, disrupted: map[types.UID]disruption{}, wasUnderRepair: map[types.UID]bool{},
		done: map[string]bool{}, handedOver: map[string]bool{}, released: map[string]bool{}, leftOff: map[string]bool{},
	}
}

func (r *referee) saw(what string) { r.seen[what] = true }

func (f *fleet) violate(format string, args ...any) {
	f.violations = append(f.violations, f.now.Format(time.TimeOnly)+": "+fmt.Sprintf(format, args...))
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
	return c.isPaused() || metav1.HasAnnotation(c.object().ObjectMeta, v1alpha1.FreezeAnnotation) || f.policy() != nil && f.policy().Spec.Suspend
}

func (f *fleet) observe(before, after client.Object) {
	f.changes++
	if *trace {
		f.printChange(before, after)
	}
	if incident, is := after.(*v1alpha1.Remediation); is && isReleased(incident) {
		host := incident.Spec.HostID
		f.released[host] = true
		givesUp := incident.Annotations[v1alpha1.ReleaseAnnotation] != "" || f.cluster(incident.Spec.ClusterName).object().DeletionTimestamp != nil
		f.leftOff[host] = f.leftOff[host] || givesUp && incident.Spec.EndedAt != nil && incident.Spec.UnfinishedCycle() != nil
	}
	if !f.managerWrites {
		return
	}
	switch after := after.(type) {
	case *v1alpha1.Remediation:
		f.saw(reasonOf(after))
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

func (f *fleet) checkNode(before, after *corev1.Node) {
	h := f.hostOf(after.Name)
	if after.Spec.Unschedulable && !before.Spec.Unschedulable {
		f.checkAction(h, "cordon", "")
	}
	if len(after.Spec.Taints) > len(before.Spec.Taints) {
		f.saw("fence")
		if !h.off {
			f.violate("the pods of Node %s are freed while its host is on", h.name)
		}
	}
	isLifted := before.Spec.Unschedulable && !after.Spec.Unschedulable
	if isLifted && h.gpuFault && !h.booting && !isSkipped(h.machine()) {
		f.violate("Node %s is uncordoned with a GPU fault", h.name)
	}
	if isLifted && (h.dead || h.off) && f.policy() != nil && !f.released[h.id] {
		f.violate("Node %s is uncordoned while it is down", h.name)
	}
}

// checkBudget counts the incidents that share a scope with one.
func (f *fleet) checkBudget(name string, of *v1alpha1.Remediation, limits v1alpha1.ScopeLimits, ceiling int, counted []*v1alpha1.Remediation) {
	if limits.FailureDomain == nil {
		return // Only random policies set every scope. The stories say themselves what they expect.
	}
	var cluster, domain int
	for _, other := range counted {
		if other.Spec.ClusterName == of.Spec.ClusterName {
			cluster++
		}
		if other.Spec.FailureDomain == of.Spec.FailureDomain {
			domain++
		}
	}
	if len(counted) > min(ceiling, limits.Total.IntValue()) || cluster > limits.Cluster.IntValue() || domain > limits.FailureDomain.IntValue() {
		f.violate("%s exceeds %s: %d in total, %d in its cluster, %d in its domain", of.Name, name, len(counted), cluster, domain)
	}
}

// holders returns the incidents that admission has given a slot. What Cluster API began by itself is charged
// when the manager learns of it, and a repair that stalls moves to maxOutOfService even beyond that limit.
func (f *fleet) holders(slot v1alpha1.BudgetSlot) []*v1alpha1.Remediation {
	return slices.DeleteFunc(f.incidents(), func(incident *v1alpha1.Remediation) bool {
		hasStalled := slot == v1alpha1.SlotOutOfService && f.wasUnderRepair[incident.UID]
		return incident.Spec.Slot != slot || hasStalled || f.handedOver[incident.Spec.MachineName]
	})
}

func isReplacing(incident *v1alpha1.Remediation) bool {
	steps := incident.Spec.Steps
	return len(steps) > 0 && steps[len(steps)-1].Action == v1alpha1.ActionReplace
}

// oneForEachControlPlane leaves out the further Machines that are with a control plane, which replaces one at a time.
func oneForEachControlPlane(incidents []*v1alpha1.Remediation) []*v1alpha1.Remediation {
	asked := map[string]bool{}
	return slices.DeleteFunc(incidents, func(incident *v1alpha1.Remediation) bool {
		if !incident.Spec.ControlPlane || !isReplacing(incident) {
			return false
		}
		isFurther := asked[incident.Spec.ClusterName]
		asked[incident.Spec.ClusterName] = true
		return isFurther
	})
}

func (f *fleet) hasJustEndedOutsideTheBudget(incident *v1alpha1.Remediation) bool {
	spec := &incident.Spec
	return spec.ControlPlane && f.handedOver[spec.MachineName] && spec.EndedAt != nil && f.Since(spec.EndedAt.Time) < 5*time.Minute
}

// followCopy notes a repair that goes on in the copy of a deleted incident, which needs no admission.
func (f *fleet) followCopy(created *v1alpha1.Remediation) {
	f.wasUnderRepair[created.UID] = created.Spec.Slot == v1alpha1.SlotRepair
}

func (f *fleet) checkAdmission(before, after *v1alpha1.Remediation) {
	if f.policy() == nil || f.handedOver[after.Spec.MachineName] {
		return
	}
	limits, h := f.policy().Spec.Budget, f.hostOf(after.Spec.MachineName)
	// A host in quarantine is out of service whatever the limit.
	isTakenOut := before.Spec.Slot == "" && after.Spec.Slot == v1alpha1.SlotOutOfService
	if isTakenOut && h != nil && !slices.Contains(after.Spec.Plan.Causes, v1alpha1.QuarantineCause) {
		f.checkBudget("maxOutOfService", after, limits.MaxOutOfService, len(f.hosts), f.holders(v1alpha1.SlotOutOfService))
	}
	if before.Spec.Slot == v1alpha1.SlotRepair || after.Spec.Slot != v1alpha1.SlotRepair {
		return
	}
	f.wasUnderRepair[after.UID] = true
	peers := slices.DeleteFunc(f.incidents(), func(other *v1alpha1.Remediation) bool {
		return other == after || other.Spec.Slot != v1alpha1.SlotRepair || !other.Spec.ControlPlane || other.Spec.ClusterName != after.Spec.ClusterName
	})
	if after.Spec.ControlPlane && isReplacing(after) && limits.MaxConcurrent.FailureDomain != nil {
		// It may share the slot of a repair that has only just ended: one in another domain, or one that Cluster API began.
		limits.MaxConcurrent.FailureDomain = limits.MaxConcurrent.Total
		if slices.ContainsFunc(f.incidents(), f.hasJustEndedOutsideTheBudget) {
			return
		}
	}
	if !after.Spec.ControlPlane || len(peers) == 0 {
		f.checkBudget("maxConcurrent", after, limits.MaxConcurrent, f.ceiling.Concurrent, oneForEachControlPlane(f.holders(v1alpha1.SlotRepair)))
		return
	}
	f.saw("several Machines are put to a control plane")
	if !isReplacing(after) || slices.ContainsFunc(peers, func(peer *v1alpha1.Remediation) bool { return !isReplacing(peer) }) {
		f.violate("%s is the second Machine of the control plane under repair", after.Name)
	}
}

// noteDisruption holds what really happens to nodes against maxPerHour.
func (f *fleet) noteDisruption(incident *v1alpha1.Remediation) {
	admittedAt := incident.Spec.Steps[len(incident.Spec.Steps)-1].StartedAt.Time
	f.disrupted[incident.UID] = disruption{admittedAt, incident}
	var withinTheHour []*v1alpha1.Remediation
	for _, other := range f.disrupted {
		// The incidents of a Cluster that is being deleted go with it.
		isKept := f.cluster(other.incident.Spec.ClusterName).object().DeletionTimestamp == nil
		if isKept && !other.admittedAt.After(admittedAt) && admittedAt.Sub(other.admittedAt) <= time.Hour {
			withinTheHour = append(withinTheHour, other.incident)
		}
	}
	f.checkBudget("maxPerHour", incident, f.policy().Spec.Budget.MaxPerHour, f.ceiling.PerHour, withinTheHour)
}

// checkAction is for all that takes a node away. A disruptive action names the step that it needs.
func (f *fleet) checkAction(h *host, what string, step v1alpha1.Action) {
	f.saw(what)
	incident := f.openIncident(h)
	if incident == nil {
		f.violate("%s on Machine %s, which has no incident", what, h.name)
		return
	}
	c, running, once := h.cluster, incident.Spec.RunningStep(), string(incident.UID)+what
	isUpdating := conditions.IsTrue(h.machine(), clusterv1.MachineUpdatingCondition)
	switch {
	case c.cutOff || f.Since(c.regainedAt) < reconnectGrace:
		f.violate("%s: %s in a cluster that cannot be seen", incident.Name, what)
	case f.isStopped(c) || isSkipped(h.machine()) || c.object().DeletionTimestamp != nil:
		f.violate("%s: %s although a person has stopped that", incident.Name, what)
	case !h.isSick() && !f.isQuarantined(h):
		f.violate("%s: %s on a healthy node", incident.Name, what)
	case incident.Spec.Slot == "":
		f.violate("%s: %s outside the budget", incident.Name, what)
	case step == "":
	case f.isQuarantined(h):
		f.violate("%s: %s on a host in quarantine", incident.Name, what)
	case isUpdating && step != v1alpha1.ActionReplace:
		f.violate("%s: %s during an in-place update", incident.Name, what)
	case incident.Spec.Slot != v1alpha1.SlotRepair || running == nil || running.Action != step:
		f.violate("%s: %s that was not admitted", incident.Name, what)
	case f.done[once] && (step == v1alpha1.ActionPowerCycle || step == v1alpha1.ActionExternal):
		f.violate("%s: %s twice", incident.Name, what)
	case step != v1alpha1.ActionReplace && (step != v1alpha1.ActionDrain || !h.drainBlocked):
		f.noteDisruption(incident)
	}
	f.done[once] = true
}

// checkHandOver is for a health check that Cluster API's controller runs.
func (f *fleet) checkHandOver(h *host, check *clusterv1.MachineHealthCheck) {
	f.handedOver[h.name] = true
	if !strings.Contains(check.Name, "standby") {
		return
	}
	f.saw("the standby acts")
	if incident := f.openIncident(h); incident != nil {
		f.violate("the standby takes Machine %s, which %s holds", h.name, incident.Name)
	}
}

// checkDeletion is for an owner that does as it was asked.
func (f *fleet) checkDeletion(h *host) {
	if f.handedOver[h.name] || f.policy() == nil {
		return
	}
	incident := f.openIncident(h)
	if incident == nil || incident.Spec.Slot != v1alpha1.SlotRepair {
		f.violate("Machine %s is deleted outside the budget", h.name)
		return
	}
	f.noteDisruption(incident)
}
