package status

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Status is the fleet at a glance.
type Status struct {
	Manager Manager `json:"manager"`
	// Frozen lists what a freeze of the whole hub stops.
	Frozen   []pause.Scope   `json:"frozen,omitempty"`
	Clusters []ClusterStatus `json:"clusters"`
	Addons   []AddonStatus   `json:"addons"`
	Policies []PolicyStatus  `json:"policies"`
}

// State is a Ready condition. Its phase is Ready, Progressing, Unknown or Stalled.
type State struct {
	Phase   string `json:"phase"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

func stateOf(s condition.State) State { return State{s.Phase.String(), s.Reason, s.Message} }

func reported(conditions []metav1.Condition, generation int64) condition.State {
	if state, observed := condition.Get(conditions, generation); observed {
		return state
	}
	return condition.Progressing.Because(v1alpha1.ProgressingReason, "The manager has yet to see the latest change")
}

// ClusterStatus is one row.
type ClusterStatus struct {
	Namespace  string        `json:"namespace"`
	Name       string        `json:"name"`
	Connection State         `json:"connection"`
	Frozen     []pause.Scope `json:"frozen,omitempty"`
	Machines   int           `json:"machines"`
	// Unhealthy names those that fail a health check, are not Ready or have an open incident.
	Unhealthy []string `json:"unhealthy,omitempty"`
	// Repair is the policy's mode, or else who repairs instead.
	Repair string `json:"repair"`
	Policy string `json:"policy,omitempty"`
	// BudgetLeft is of the cluster's own limits.
	BudgetLeft *budget.Left          `json:"budgetLeft,omitempty"`
	Slots      map[string]SlotStatus `json:"slots"`
}

// Stock is ClusterStatus.Repair where Cluster API's own controller repairs.
const Stock = "Stock"

// SlotStatus is one cell.
type SlotStatus struct {
	State
	Addon    string `json:"addon"`
	Revision string `json:"revision,omitempty"`
}

// AddonStatus says how far an add-on's rollout has come.
type AddonStatus struct {
	v1alpha1.AddonReference
	State
	Slot     string                 `json:"slot"`
	Revision string                 `json:"revision,omitempty"`
	Rollout  v1alpha1.RolloutStatus `json:"rollout"`
	Clusters v1alpha1.ClusterCounts `json:"clusters"`
}

// PolicyStatus says what a policy is doing.
type PolicyStatus struct {
	v1alpha1.PolicyReference
	State
	Mode          v1alpha1.RemediationMode `json:"mode"`
	Clusters      int32                    `json:"clusters"`
	OpenIncidents int32                    `json:"openIncidents"`
	// BudgetLeft is of its total, and is set only if all the namespaces that it can reach were read.
	BudgetLeft *budget.Left `json:"budgetLeft,omitempty"`
}

// Status sums the fleet up.
func (f *Fleet) Status() Status {
	s := Status{Manager: f.Manager, Frozen: Frozen(f.Hub), Clusters: []ClusterStatus{}, Addons: []AddonStatus{}, Policies: []PolicyStatus{}}
	spent, nodes, used := budget.Spent(f.Incidents, f.Now), map[*v1alpha1.RemediationPolicy]int{}, map[v1alpha1.AddonReference]bool{}
	for _, c := range f.Clusters {
		row := ClusterStatus{
			Namespace: c.Cluster.Namespace, Name: c.Cluster.Name, Connection: stateOf(f.connection(c)), Frozen: Frozen(c.Cluster),
			Machines: c.nodes(), Unhealthy: c.unhealthy(), Repair: f.whoRepairs(c), Slots: f.slotsOf(c),
		}
		if c.Policy != nil && row.Repair != Stock {
			row.Policy, row.BudgetLeft = state.ReferenceTo(c.Policy).String(), new(spent.InCluster(c.Policy, c.Key(), row.Machines))
			nodes[c.Policy] += max(row.Machines, 1)
		}
		for _, slot := range c.Slots {
			used[slot.Spec.Addon] = true
		}
		s.Clusters = append(s.Clusters, row)
	}
	for _, addon := range f.Addons {
		if status := addon.GetAddonStatus(); f.Namespace == "" || addon.GetNamespace() == f.Namespace || used[addon.Reference()] {
			s.Addons = append(s.Addons, AddonStatus{addon.Reference(), stateOf(reported(status.Conditions, addon.GetGeneration())), addon.Slot(), status.Revision, status.Rollout, status.Clusters})
		}
	}
	for _, candidate := range f.Policies {
		policy := candidate.Object
		row := PolicyStatus{state.ReferenceTo(policy), stateOf(reported(policy.Status.Conditions, policy.Generation)), policy.Spec.Mode, policy.Status.Clusters, policy.Status.OpenIncidents, nil}
		if f.Namespace == "" || string(reconcile.ClusterScope(policy.Namespace, f.ManagerNamespace)) == f.Namespace {
			row.BudgetLeft = new(spent.InTotal(policy, nodes[policy]))
		}
		if f.Namespace == "" || policy.Namespace == f.Namespace || nodes[policy] > 0 {
			s.Policies = append(s.Policies, row)
		}
	}
	return s
}

// Frozen lists what an object's annotation stops.
func Frozen(object metav1.Object) []pause.Scope {
	return slices.DeleteFunc([]pause.Scope{pause.Delivery, pause.Repair}, func(scope pause.Scope) bool { return !pause.Freezes(object, scope) })
}

func (f *Fleet) whoRepairs(c *Cluster) string {
	switch {
	// As after an uninstall.
	case c.Enforcing() && c.Claimant() == "" && len(c.Checks) > 0:
	case c.Policy != nil:
		return string(c.Policy.Spec.Mode)
	case c.Claimant() != "" && f.PlatformHidden:
		return string(v1alpha1.ModeEnforce)
	case c.Claimant() != "", len(c.Checks) == 0:
		return "Nobody"
	}
	return Stock
}

// connection goes by what the manager has written, since it stores the state of no link as such.
func (f *Fleet) connection(c *Cluster) condition.State {
	if paused := pause.Paused(c.Cluster); paused != nil {
		return condition.Unknown.Because(paused.Reason, "%s", paused.Message)
	}
	var said []v1alpha1.ClusterNote
	for _, slot := range c.Slots {
		state, _ := condition.Get(slot.Status.Conditions, slot.Status.ObservedGeneration)
		said = append(said, v1alpha1.ClusterNote{Reason: state.Reason, Message: state.Message})
	}
	if c.Policy != nil {
		said = append(said, slices.DeleteFunc(slices.Clone(c.Policy.Status.NotReady), func(note v1alpha1.ClusterNote) bool { return note.Cluster != c.Key().String() })...)
	}
	switch broken := slices.IndexFunc(said, func(note v1alpha1.ClusterNote) bool { return condition.IsCutOff(note.Reason) }); {
	case f.Manager.State == NotRunning:
		return condition.Unknown.Because("NoManager", "No manager is running")
	case broken >= 0:
		return condition.Stalled.Because(said[broken].Reason, "%s", said[broken].Message)
	case slices.ContainsFunc(said, func(note v1alpha1.ClusterNote) bool { return note.Reason == v1alpha1.ReadyReason }):
	case len(c.Slots) == 0 && c.Policy == nil:
		return condition.Unknown.Because("Idle", "Fleetwright connects once the cluster has an add-on or a policy")
	case !conditions.IsTrue(c.Cluster, clusterv1.ClusterControlPlaneInitializedCondition):
		return condition.Progressing.Because(v1alpha1.WaitingForControlPlaneReason, "Waiting for Cluster API to initialise the control plane")
	// A policy names only a few, and a frozen slot nothing.
	case conditions.IsFalse(c.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return condition.Stalled.Because(v1alpha1.ClusterUnreachableReason, "Cluster API cannot reach it: check its API server, and the network from the hub")
	}
	return condition.Ready.Because("Connected", "")
}

func (c *Cluster) unhealthy() (names []string) {
	for _, machine := range c.Machines {
		if machine.DeletionTimestamp == nil && (conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) ||
			machine.Status.NodeRef.IsDefined() && conditions.IsFalse(machine, clusterv1.MachineNodeReadyCondition)) {
			names = append(names, machine.Name)
		}
	}
	for _, incident := range c.Open {
		if incident.Spec.Replacement == nil {
			names = append(names, cmp.Or(incident.Spec.MachineName, incident.Spec.NodeName))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// slotsOf has the slots that a cluster has, and those that it is waiting for.
func (f *Fleet) slotsOf(c *Cluster) map[string]SlotStatus {
	cells := map[string]SlotStatus{}
	for _, slot := range c.Slots {
		state := reported(slot.Status.Conditions, slot.Generation)
		if i := slices.IndexFunc(f.Addons, func(addon Addon) bool { return addon.Reference() == slot.Spec.Addon }); i >= 0 && state.Phase == condition.Ready && !slot.IsRemoved() {
			state = *cmp.Or(behind(f.Addons[i], c, slot.Spec.Revision), &state)
		}
		cells[slot.Spec.Slot] = SlotStatus{stateOf(state), slot.Spec.Addon.String(), slot.Status.AppliedRevision}
	}
	for _, addon := range f.Addons {
		if _, has := cells[addon.Slot()]; !has && f.selects(addon, c) {
			if state := behind(addon, c, ""); state != nil {
				cells[addon.Slot()] = SlotStatus{State: stateOf(*state), Addon: addon.Reference().String()}
			}
		}
	}
	return cells
}

func (f *Fleet) selects(addon Addon, c *Cluster) bool {
	return addon.GetDeletionTimestamp() == nil && selection.NewCandidate(addon.Addon, false, f.ManagerNamespace).Selects(c.Cluster, c.Namespace)
}

// behind says what keeps a cluster that has been given a revision, or none, from being done with the add-on's current one.
func behind(addon Addon, c *Cluster, given string) *condition.State {
	status, pin := addon.GetAddonStatus(), v1alpha1.PinAnnotationPrefix+addon.Slot()
	whole := reported(status.Conditions, addon.GetGeneration())
	noted := slices.IndexFunc(status.NotReady, func(note v1alpha1.ClusterNote) bool { return note.Cluster == c.Key().String() })
	switch _, pinned := c.Cluster.Annotations[pin]; {
	case pinned:
		return new(condition.Unknown.Because(v1alpha1.PinnedReason, "It is held at revision %s: remove the Cluster's annotation %s to let it follow", cmp.Or(given, "none"), pin))
	case whole.Phase == condition.Ready:
		return nil
	case given != "" && given == status.Revision && (noted < 0 || !slices.Contains([]string{v1alpha1.NodesSickenedReason, v1alpha1.GateFailedReason}, status.NotReady[noted].Reason)):
		return nil
	case whole.Reason != v1alpha1.ProgressingReason && whole.Reason != v1alpha1.SoakingReason && whole.Reason != v1alpha1.ClustersFailedReason && whole.Reason != v1alpha1.ClustersUnknownReason:
		return &whole
	case noted >= 0:
		return new(condition.Progressing.Because(status.NotReady[noted].Reason, "%s", status.NotReady[noted].Message))
	}
	settings := waves.NewSettings(addon.GetAddonSpec().Rollout, addon.Reference(), nil)
	wave, reason := settings.Waves[settings.WaveOf(c.Cluster.Labels)].Name, v1alpha1.WaitingForTurnReason
	if status.Rollout.Wave != "" && wave != status.Rollout.Wave {
		reason = v1alpha1.WaitingForWaveReason
	}
	return new(condition.Progressing.Because(reason, "It is in wave %s, and has yet to get revision %s. %s", wave, status.Revision, whole.Message))
}
