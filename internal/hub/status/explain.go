package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Explanation says why a Cluster or a Machine is as it is.
type Explanation struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Manager   Manager `json:"manager"`
	// ClusterLastSeen is set while the manager cannot reach the cluster.
	ClusterLastSeen *metav1.Time `json:"clusterLastSeen,omitempty"`
	Findings        []Finding    `json:"findings"`
}

// Finding is one part of that. Where something waits, its message says for what, and what to do.
type Finding struct {
	About string `json:"about"`
	State
	Since   *metav1.Time `json:"since,omitempty"`
	Details []string     `json:"details,omitempty"`
}

func (e *Explanation) add(about string, state condition.State, since *metav1.Time, details ...string) {
	e.Findings = append(e.Findings, Finding{about, stateOf(state), since, details})
}

func (f *Fleet) begin(kind, name string, c *Cluster) *Explanation {
	e := &Explanation{Kind: kind, Namespace: c.Cluster.Namespace, Name: name, Manager: f.Manager}
	for _, slot := range c.Slots {
		e.ClusterLastSeen = cmp.Or(e.ClusterLastSeen, slot.Status.LastSeen)
	}
	e.add("Connection", f.connection(c), nil)
	return e
}

// ExplainCluster covers its link, its holds, each add-on in reach, and its repairs.
func (f *Fleet) ExplainCluster(c *Cluster) *Explanation {
	e, cells := f.begin(clusterv1.ClusterKind, c.Cluster.Name, c), f.slotsOf(c)
	if held := pause.Check(pause.Delivery, c.Cluster, f.Hub); held != nil && held.Reason == v1alpha1.FrozenReason {
		e.add("Delivery", condition.Unknown.Because(held.Reason, "%s", held.Message), nil)
	}
	for _, name := range slices.Sorted(maps.Keys(cells)) {
		cell := cells[name]
		finding := Finding{About: "Slot " + name, State: cell.State, Details: []string{cell.Addon + ", revision " + cmp.Or(cell.Revision, "none") + " applied"}}
		if i := slices.IndexFunc(c.Slots, func(slot *v1alpha1.ClusterAddon) bool { return slot.Spec.Slot == name }); i >= 0 {
			if ready := meta.FindStatusCondition(c.Slots[i].Status.Conditions, v1alpha1.ReadyCondition); ready != nil && ready.Reason == cell.Reason {
				finding.Since = &ready.LastTransitionTime
			}
			finding.Details = append(finding.Details, retainedDetails(c.Slots[i])...)
		}
		e.Findings = append(e.Findings, finding)
	}
	for _, addon := range f.Addons {
		f.explainAddon(e, addon, c, cells[addon.Slot()])
	}
	f.explainRepair(e, c)
	for _, incident := range c.Open {
		explainIncident(e, incident)
	}
	for _, name := range c.unhealthy() {
		if !slices.ContainsFunc(c.Open, func(open *v1alpha1.Remediation) bool {
			return cmp.Or(open.Spec.MachineName, open.Spec.NodeName) == name
		}) {
			e.add("Machine "+name, condition.Progressing.Because("Unhealthy", "It has no incident. For more: fleetwright explain machine -n %s %s", e.Namespace, name), nil)
		}
	}
	return e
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
	if more := int(slot.Status.RetainedCount) - len(retained); more > 0 {
		details = append(details, fmt.Sprintf("Retained: %d more", more))
	}
	if slot.IsRemoved() {
		return append(details, "Delete them in the cluster when you no longer need them. To keep them unlisted, delete ClusterAddon "+slot.Name)
	}
	addon := slot.Spec.Addon
	return append(details, fmt.Sprintf("To delete one: fleetwright rollout confirm -n %s %s/%s --cluster %s/%s --delete %s/%s",
		addon.Namespace, strings.ToLower(addon.Kind), addon.Name, slot.Namespace, slot.Spec.ClusterName, retained[0].Kind, retained[0].Name))
}

// explainAddon says why one in reach is absent, or what holds up one that is there.
func (f *Fleet) explainAddon(e *Explanation, addon Addon, c *Cluster, cell SlotStatus) {
	name, whole := addon.Reference().String(), reported(addon.GetAddonStatus().Conditions, addon.GetGeneration())
	switch {
	case addon.GetNamespace() != c.Cluster.Namespace && addon.GetNamespace() != f.ManagerNamespace:
	case cell.Addon == name:
		if whole.Phase == condition.Stalled && whole.Reason != v1alpha1.ClustersFailedReason && whole.Reason != cell.Reason {
			e.add(name, whole, nil)
		}
	case !f.selects(addon, c):
		e.add(name, condition.Ready.Because("NotSelected", "Its selectors do not match this Cluster. Its clusterSelector is %s, and the Cluster's labels are %s",
			metav1.FormatLabelSelector(&addon.GetAddonSpec().ClusterSelector), metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: c.Cluster.Labels})), nil)
	case cell.Addon != "":
		e.add(name, condition.Ready.Because(v1alpha1.SupersededReason, "%s has slot %s", cell.Addon, addon.Slot()), nil)
	default:
		e.add(name, condition.Ready.Because(v1alpha1.NotAcceleratedReason, "It selects this Cluster, and is not wanted here: the agent that it follows lacks acceleratedCompute"), nil)
	}
}

func (f *Fleet) explainRepair(e *Explanation, c *Cluster) {
	var details []string
	for _, check := range c.Checks {
		details = append(details, "MachineHealthCheck "+check.Name+" "+map[capi.ClaimState]string{
			capi.Unclaimed: "is run by Cluster API", capi.ClaimPending: "is claimed, and Cluster API has yet to let go",
			capi.Claimed: "is claimed by " + capi.ClaimantOf(check), capi.PausedByOthers: "was paused by somebody else, so nothing runs it",
		}[capi.ClaimStateOf(check)])
	}
	for _, check := range c.Standbys {
		claim := "repairs " + check.Annotations[v1alpha1.StandbyDelayAnnotation] + " late if no manager runs"
		if capi.ClaimStateOf(check) != capi.Unclaimed {
			claim = "is paused"
		}
		details = append(details, "The standby MachineHealthCheck "+check.Name+" "+claim)
	}
	if c.Policy != nil {
		left := budget.Spent(f.Incidents, f.Now).InCluster(c.Policy, c.Key(), c.nodes())
		details = append(details, fmt.Sprintf("The cluster's own budget has room for %d more at a time, and %d more this hour", left.Concurrent, left.PerHour))
	}
	e.add("Repair", f.repairState(c), nil, details...)
}

func (f *Fleet) repairState(c *Cluster) condition.State {
	switch stopped := c.Stopped(); {
	case c.Claimant() != "" && f.Manager.State == NotRunning:
		return condition.Stalled.Because("NoManager", "Its health checks are claimed and no manager runs, so nothing repairs it: start one, or run fleetwright release -n %s %s", c.Cluster.Namespace, c.Cluster.Name)
	case c.Awaited != "" && c.Held == nil && f.PlatformHidden:
		return condition.Ready.Because(v1alpha1.EnforcingReason, "RemediationPolicy %s is in charge, which you may not read", c.Awaited)
	case c.IsHandedBack():
		return condition.Unknown.Because(v1alpha1.HandedBackReason, "Cluster API's controller repairs it. To take it over again: fleetwright release --undo -n %s %s", c.Cluster.Namespace, c.Cluster.Name)
	case c.Policy == nil && c.Awaited == "":
		return condition.Ready.Because("NoPolicy", "No RemediationPolicy selects it, so Fleetwright leaves its health checks alone")
	case stopped != nil:
		return condition.Unknown.Because(stopped.Reason, "%s", stopped.Message)
	}
	for _, note := range slices.Concat(c.Policy.Status.NotReady, c.Policy.Status.Warnings) {
		if note.Cluster == c.Key().String() {
			return condition.Progressing.Because(note.Reason, "RemediationPolicy %s: %s", state.ReferenceTo(c.Policy), note.Message)
		}
	}
	if c.Enforcing() {
		return condition.Ready.Because(v1alpha1.EnforcingReason, "RemediationPolicy %s is in charge", state.ReferenceTo(c.Policy))
	}
	return condition.Ready.Because(v1alpha1.ObservingReason, "RemediationPolicy %s only records what it would do, and Cluster API's controller repairs", state.ReferenceTo(c.Policy))
}

// ExplainMachine covers its health, who looks after it, its incidents and its host. The Machine may be gone.
func (f *Fleet) ExplainMachine(c *Cluster, name string, hosts []v1alpha1.HostRecord) *Explanation {
	e := f.begin("Machine", name, c)
	if i := slices.IndexFunc(c.Machines, func(machine *clusterv1.Machine) bool { return machine.Name == name }); i >= 0 {
		explainHealth(e, c, c.Machines[i])
	} else {
		e.add("Machine", condition.Ready.Because("Gone", "It no longer exists"), nil)
	}
	f.explainRepair(e, c)
	var hostID string
	for _, incident := range f.Incidents {
		if incident.Namespace == e.Namespace && incident.Spec.MachineName == name {
			explainIncident(e, incident)
			hostID = cmp.Or(incident.Spec.HostID, hostID)
		}
	}
	for _, host := range hosts {
		if host.Spec.HostID != hostID {
			continue
		}
		state := condition.Ready.Because("InService", "Repairs on record: %d", len(host.Spec.Incidents))
		if host.Spec.QuarantinedAt != nil {
			state = condition.Stalled.Because(v1alpha1.QuarantinedReason, "Repairs on record: %d. When it is sound again: fleetwright repair unquarantine -n %s %s", len(host.Spec.Incidents), e.Namespace, name)
		}
		e.add("Host "+hostID, state, host.Spec.QuarantinedAt)
	}
	return e
}

func explainHealth(e *Explanation, c *Cluster, machine *clusterv1.Machine) {
	show := func(about, kind string, absent condition.State) {
		found := meta.FindStatusCondition(machine.Status.Conditions, kind)
		if found == nil {
			e.add(about, absent, nil)
			return
		}
		phase := map[metav1.ConditionStatus]condition.Phase{metav1.ConditionTrue: condition.Ready, metav1.ConditionFalse: condition.Stalled}[found.Status]
		e.add(about, cmp.Or(phase, condition.Unknown).Because(found.Reason, "%s", strings.TrimPrefix(found.Message, "* ")), &found.LastTransitionTime)
	}
	show(strings.TrimSpace("Node "+machine.Status.NodeRef.Name), clusterv1.MachineNodeReadyCondition, condition.Progressing.Because("NoNode", "It has no Node yet"))
	for _, annotation := range []string{clusterv1.MachineSkipRemediationAnnotation, clusterv1.PausedAnnotation} {
		if metav1.HasAnnotation(machine.ObjectMeta, annotation) {
			e.add("Health check", condition.Unknown.Because(v1alpha1.SkippedReason, "Nothing checks or repairs it: remove its annotation %s", annotation), nil)
			return
		}
	}
	if !slices.ContainsFunc(c.Checks, func(check *clusterv1.MachineHealthCheck) bool {
		return slices.Contains(check.Status.Targets, machine.Name)
	}) {
		e.add("Health check", condition.Unknown.Because("NotChecked", "No MachineHealthCheck targets it, so only a rule's signals can have it repaired"), nil)
		return
	}
	show("Health check", clusterv1.MachineHealthCheckSucceededCondition, condition.Progressing.Because(v1alpha1.WaitingForVerdictReason, "There is no verdict yet"))
}

func explainIncident(e *Explanation, incident *v1alpha1.Remediation) {
	spec, said := &incident.Spec, state.StateOfIncident(incident)
	details := []string{"Machine " + cmp.Or(spec.MachineName, "none") + ", Node " + cmp.Or(spec.NodeName, "none") + ", under " + string(spec.Mode)}
	for _, cause := range spec.Causes {
		details = append(details, "Cause: "+cmp.Or(cause.Message, cause.Reason))
	}
	for _, step := range spec.Steps {
		details = append(details, fmt.Sprintf("%s, from %s: %s", step.Action, step.StartedAt.UTC().Format(time.RFC3339), cmp.Or(step.Result, "Running")))
	}
	var ahead []string
	for i, step := range spec.Plan.Steps {
		if spec.EndedAt == nil && (i > 0 || spec.RunningStep() == nil) {
			ahead = append(ahead, string(step.Action))
		}
	}
	if len(ahead) > 0 {
		details = append(details, "Still to come, by "+spec.Plan.Rule+": "+strings.Join(ahead, ", "))
	}
	state := condition.State{Phase: condition.Progressing, Reason: cmp.Or(said.Reason, v1alpha1.ProgressingReason), Message: said.Message}
	if spec.EndedAt != nil {
		state.Phase, state.Reason = condition.Ready, string(spec.Outcome)
	} else if condition.NeedsAPerson(said.Reason) {
		state.Phase = condition.Stalled
	}
	e.add("Incident "+incident.Name, state, cmp.Or(spec.EndedAt, &spec.DetectedAt), details...)
}
