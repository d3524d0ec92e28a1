package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// Explanation says why a Cluster or a Machine is in its present state.
type Explanation struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Manager   Manager `json:"manager"`
	// ClusterLastSeen is set while the manager cannot reach the cluster.
	ClusterLastSeen *metav1.Time `json:"clusterLastSeen,omitempty"`
	Findings        []Finding    `json:"findings"`
}

// Finding is one part of an Explanation. If something waits, the message says for what, and what to do.
type Finding struct {
	About string `json:"about"`
	State
	Since   *metav1.Time `json:"since,omitempty"`
	Details []string     `json:"details,omitempty"`
}

func newFinding(about string, state condition.State) Finding {
	return Finding{About: about, State: stateOf(state)}
}

func (e *Explanation) add(findings ...Finding) { e.Findings = append(e.Findings, findings...) }

// newExplanation starts an explanation with the state of the cluster's connection.
func (f *Fleet) newExplanation(kind, name string, c *Cluster) *Explanation {
	e := &Explanation{Kind: kind, Namespace: c.Cluster.Namespace, Name: name, Manager: f.Manager}
	for _, slot := range c.Slots {
		e.ClusterLastSeen = cmp.Or(e.ClusterLastSeen, slot.Status.LastSeen)
	}
	e.add(newFinding("Connection", f.connection(c)))
	return e
}

// ExplainCluster explains a Cluster's connection, any freeze, each add-on that could select it, and its repairs.
func (f *Fleet) ExplainCluster(c *Cluster) *Explanation {
	e := f.newExplanation(clusterv1.ClusterKind, c.Cluster.Name, c)

	// A pause of the Cluster is already in the finding about its connection.
	hold := pause.Check(pause.Delivery, c.Cluster, f.Hub)
	if hold != nil && pause.Paused(c.Cluster) == nil {
		e.add(newFinding("Delivery", condition.Unknown.Because(hold.Reason, "%s", hold.Message)))
	}

	slots := f.slotStatuses(c)
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		e.add(slotFinding(name, slots[name], c.slot(name)))
	}
	for _, addon := range f.Addons {
		state := f.addonState(addon, c, slots[addon.Slot()])
		if state != nil {
			e.add(newFinding(addon.Reference().String(), *state))
		}
	}

	e.add(f.repairFinding(c))
	hasIncident := map[string]bool{}
	for _, incident := range c.OpenIncidents {
		e.add(incidentFinding(incident))
		hasIncident[nodeNameOf(incident)] = true
	}
	for _, name := range c.unhealthyNodes() {
		if !hasIncident[name] {
			state := condition.Progressing.Because("Unhealthy",
				"It has no incident. For more: fleetwright explain machine -n %s %s", e.Namespace, name)
			e.add(newFinding("Machine "+name, state))
		}
	}
	return e
}

// slotFinding explains one slot. clusterAddon is nil if the Cluster is still waiting for the slot.
func slotFinding(name string, status SlotStatus, clusterAddon *v1alpha1.ClusterAddon) Finding {
	finding := Finding{
		About:   "Slot " + name,
		State:   status.State,
		Details: []string{fmt.Sprintf("%s, revision %s applied", status.Addon, cmp.Or(status.Revision, "none"))},
	}
	if clusterAddon == nil {
		return finding
	}

	// The condition's age is shown only if the finding shows that condition, and not a wait for the rollout.
	ready := meta.FindStatusCondition(clusterAddon.Status.Conditions, v1alpha1.ReadyCondition)
	if ready != nil && ready.Reason == status.Reason {
		finding.Since = &ready.LastTransitionTime
	}
	finding.Details = append(finding.Details, retainedDetails(clusterAddon)...)
	return finding
}

// retainedDetails lists a slot's retained objects, and says how to delete them.
func retainedDetails(slot *v1alpha1.ClusterAddon) []string {
	retained := slot.Status.Retained
	if len(retained) == 0 {
		return nil
	}

	var details []string
	for _, object := range retained {
		details = append(details, fmt.Sprintf("Retained: %s, because %s", object, object.Reason))
	}
	unlisted := int(slot.Status.RetainedCount) - len(retained)
	if unlisted > 0 {
		details = append(details, fmt.Sprintf("Retained: %d more", unlisted))
	}

	if slot.IsRemoved() {
		return append(details, "Delete them in the cluster when you no longer need them. To keep them unlisted, delete ClusterAddon "+slot.Name)
	}
	cluster := slot.ClusterKey()
	return append(details, "To delete one: "+command.DeleteRetained(slot.Spec.Addon, cluster, retained[0]))
}

// addonState says why a Cluster does not have an add-on, or what stalls an add-on that it has.
// It returns nil if there is nothing to add to the finding about the slot.
func (f *Fleet) addonState(addon Addon, c *Cluster, slot SlotStatus) *condition.State {
	canReach := addon.GetNamespace() == c.Cluster.Namespace || addon.GetNamespace() == f.ManagerNamespace
	if !canReach {
		return nil
	}

	if slot.Addon == addon.Reference().String() {
		state := addon.reportedState()
		isShownBySlots := state.Reason == v1alpha1.ClustersFailedReason || state.Reason == slot.Reason
		if state.Phase != condition.Stalled || isShownBySlots {
			return nil
		}
		return &state
	}

	if !f.selects(addon, c) {
		selector := metav1.FormatLabelSelector(&addon.GetAddonSpec().ClusterSelector)
		labels := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: c.Cluster.Labels})
		return new(condition.Ready.Because("NotSelected",
			"Its selectors do not match this Cluster. Its clusterSelector is %s, and the Cluster's labels are %s", selector, labels))
	}
	if slot.Addon != "" {
		return new(condition.Ready.Because(v1alpha1.SupersededReason, "%s has slot %s", slot.Addon, addon.Slot()))
	}
	return new(condition.Ready.Because(v1alpha1.NotAcceleratedReason,
		"It selects this Cluster, and is not wanted here: the agent that it follows lacks acceleratedCompute"))
}
