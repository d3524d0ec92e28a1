package policy

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// summary is how a policy is doing across its clusters.
type summary struct {
	hub       *state.Hub
	policy    *state.Candidate
	reference v1alpha1.PolicyReference

	// governed has the clusters that the policy governs, or would govern but for a move or a hand-back.
	governed condition.Clusters
	// superseded has the clusters that the policy selects, and that another policy governs.
	superseded condition.Clusters
	// releasing has the clusters that the policy has lost, and in which it still has claims or repairs.
	releasing condition.Clusters
	// held has the governed clusters in which a breaker or a stopped pool holds a repair.
	held      condition.Clusters
	warnings  condition.Clusters
	noStandby condition.Clusters

	// breakers has the open breakers, the widest first.
	breakers []v1alpha1.OpenBreaker

	healthChecks        int32
	claimedHealthChecks int32
	standbys            int32
	openIncidents       int32

	// wakeAt is when time alone changes the summary, or zero.
	wakeAt time.Time
}

func newSummary(hub *state.Hub, policy *v1alpha1.RemediationPolicy) *summary {
	return &summary{
		hub:       hub,
		policy:    selection.NewCandidate(policy, false, hub.ManagerNamespace),
		reference: state.ReferenceTo(policy),
	}
}

// addTo appends a cluster and its state to one of a summary's lists.
func addTo(list *condition.Clusters, c *state.ClusterPolicy, clusterState condition.State) {
	name := client.ObjectKeyFromObject(c.Cluster).String()
	*list = append(*list, condition.ClusterState{Cluster: name, State: clusterState})
}

// add counts one Cluster.
func (s *summary) add(c *state.ClusterPolicy) {
	for _, incident := range c.OpenIncidents {
		if incident.Spec.Policy == s.reference {
			s.openIncidents++
		}
	}

	if c.IsGovernedBy(s.reference) {
		s.addGoverned(c)
		return
	}
	awaitsThisPolicy := c.OutOfReach && c.AwaitedPolicy == s.reference.String()
	if awaitsThisPolicy {
		addTo(&s.governed, c, awaitedPolicyState(c))
		return
	}
	releaseState, isReleasing := s.releaseState(c)
	if isReleasing {
		addTo(&s.releasing, c, releaseState)
		return
	}
	if s.policy.Object.DeletionTimestamp == nil && s.policy.Selects(c.Cluster, c.Namespace) {
		s.addSelected(c)
	}
}

func (s *summary) addGoverned(c *state.ClusterPolicy) {
	for _, check := range c.Checks {
		s.healthChecks++
		if isClaimedBy(check, s.reference) {
			s.claimedHealthChecks++
		}
	}
	s.standbys += int32(len(c.Standbys)) //nolint:gosec // It counts one Cluster's objects.

	now := s.hub.Clock.Now()
	stale := s.hub.StaleReasonAnywhere(c, now)
	addTo(&s.governed, c, governedState(c, stale))
	s.wakeAt = mhc.Earliest(s.wakeAt, c.RightsRecheckAt)
	if stale != nil {
		s.wakeAt = mhc.Earliest(s.wakeAt, stale.Until)
	}

	held := c.HeldIncident()
	if held != nil {
		addTo(&s.held, c, incidentWarning(held))
	}
	noStandby := missingStandby(c)
	if noStandby.Reason != "" {
		addTo(&s.noStandby, c, noStandby)
	}
	warning := clusterWarning(c, now)
	if warning.Reason != "" {
		addTo(&s.warnings, c, warning)
	}
}

// releaseState says what the policy waits for in a Cluster that it no longer governs. The result is false if nothing is left.
func (s *summary) releaseState(c *state.ClusterPolicy) (condition.State, bool) {
	holdsClaims := slices.ContainsFunc(c.Checks, func(check *clusterv1.MachineHealthCheck) bool {
		return capi.ClaimantOf(check) == s.reference.String()
	})
	if holdsClaims && c.Held != nil {
		return condition.Unknown.Because(c.Held.Reason, "Its health checks stay claimed. %s", c.Held.Message), true
	}
	if holdsClaims {
		return condition.Progressing.Because(v1alpha1.ReleasePendingReason, "Handing its health checks back"), true
	}

	for _, incident := range c.OpenIncidents {
		if incident.Spec.Policy == s.reference && incident.Spec.Mode == v1alpha1.ModeEnforce {
			return condition.Progressing.Because(v1alpha1.ReleasePendingReason,
				"Waiting for Remediation %s to end: its condition says why", incident.Name), true
		}
	}
	return condition.State{}, false
}

// addSelected says why the policy does not govern a Cluster that it selects.
func (s *summary) addSelected(c *state.ClusterPolicy) {
	switch {
	case c.IsHandedBack():
		addTo(&s.governed, c, condition.Unknown.Because(v1alpha1.HandedBackReason,
			"It has been handed back to Cluster API's controller. To take it over again: %s",
			command.Cluster("release", client.ObjectKeyFromObject(c.Cluster), "--undo")))
	case c.Policy != nil:
		addTo(&s.superseded, c, condition.Unknown.Because(v1alpha1.SupersededReason, "RemediationPolicy %s governs it", state.ReferenceTo(c.Policy)))
	case c.AwaitedPolicy != "":
		addTo(&s.governed, c, awaitedPolicyState(c))
	}
}

// state returns what the policy's conditions say.
func (s *summary) state() condition.State {
	spec := &s.policy.Object.Spec
	invalid := slices.Concat(s.policy.Invalid, budget.Validate(spec))
	if len(invalid) > 0 && s.policy.Object.DeletionTimestamp == nil {
		return condition.Stalled.Because(v1alpha1.InvalidSpecReason, "%s", invalid.ToAggregate())
	}
	if worst, ok := s.governed.NotReady(); ok {
		return worst
	}

	watchesSignals := slices.ContainsFunc(spec.Rules, func(rule v1alpha1.RepairRule) bool { return len(rule.When.Conditions) > 0 })
	switch {
	case len(s.releasing) > 0:
		return s.releasing.Leaving(v1alpha1.ReleasePendingReason)
	case len(s.governed) == 0 && len(s.superseded) > 0:
		return s.superseded.AllSuperseded()
	case len(s.governed) == 0:
		return condition.NothingSelected()
	case spec.Suspend:
		return condition.Ready.Because(v1alpha1.SuspendedReason, "No step is taken, and health checks stay as they are: set spec.suspend to false to go on")
	case len(s.breakers) > 0:
		// It stays Ready while repairs hold, or a GitOps tool would hold back what depends on the policy, perhaps the fix.
		return s.breakerState()
	case len(s.held) > 0:
		first := s.held.Notes()[0]
		return condition.Ready.Because(first.Reason, "Repairs are held in %d of %d clusters. %s: %s", len(s.held), len(s.governed), first.Cluster, first.Message)
	case s.healthChecks == 0 && !watchesSignals:
		return condition.Ready.Because(v1alpha1.NoHealthChecksReason, "The selected clusters have no MachineHealthCheck, so nothing is checked: add one")
	case spec.Mode == v1alpha1.ModeEnforce:
		return condition.Ready.Because(v1alpha1.EnforcingReason, "Fleetwright runs the health checks of %d of %[1]d clusters%s", len(s.governed), s.firstWarning())
	}
	return condition.Ready.Because(v1alpha1.ObservingReason, "Fleetwright only records what it would do; Cluster API's controller repairs%s", s.firstWarning())
}

// firstWarning returns a sentence to append to the Ready message, or "".
func (s *summary) firstWarning() string {
	if len(s.warnings) == 0 {
		return ""
	}
	first := s.warnings.Notes()[0]
	return ". In " + first.Cluster + ": " + first.Message
}
