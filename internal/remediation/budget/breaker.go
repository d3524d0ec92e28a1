package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
)

const defaultBreakerWindow = 10 * time.Minute

// breakerOff is the limit that turns a breaker off.
var breakerOff = intstr.FromString("100%")

// Breaker is an open circuit breaker. It follows from the incidents, so no decision reads a stored copy.
type Breaker struct {
	Policy v1alpha1.PolicyReference
	// Failing is the largest number of nodes that failed within one window, and have not recovered.
	Failing int
	// Nodes is the number of nodes in the breaker's scope.
	Nodes int
}

// ResumedAt returns when a person last resumed repairs on a Cluster or a policy, or zero.
// It ignores a time in the future, which would turn the breaker off until then.
func ResumedAt(object metav1.Object, now time.Time) time.Time {
	const clockSkew = time.Minute

	value := strings.TrimSpace(object.GetAnnotations()[v1alpha1.ResumeAnnotation])
	at, err := time.Parse(time.RFC3339, value)
	if err != nil || at.After(now.Add(clockSkew)) {
		return time.Time{}
	}
	return at
}

// resumedAt returns when repairs were last resumed on an incident's Cluster or on its policy, or zero.
func (a *admission) resumedAt(incident *v1alpha1.Remediation, p *policy) time.Time {
	onCluster := askOnce(a.clusterResumes, incident.ClusterKey(), a.fleet.ResumedAt)
	if onCluster.After(p.resumedAt) {
		return onCluster
	}
	return p.resumedAt
}

// findOpenBreakers goes from the narrowest level to the widest. Failures that a narrower breaker
// explains do not count towards a wider breaker, or one dead cluster would stop all repairs.
func (a *admission) findOpenBreakers() {
	a.result.Breakers = map[Scope]Breaker{}

	unexplained := a.failures()
	for _, level := range []Level{LevelCluster, LevelFailureDomain, LevelTotal} {
		for scope, incidents := range groupByScope(unexplained, level) {
			a.openIfTripped(scope, incidents)
		}
		unexplained = slices.DeleteFunc(unexplained, func(incident *v1alpha1.Remediation) bool {
			return slices.ContainsFunc(policyScopes(incident), a.isBreakerOpen)
		})
	}
}

// failures returns the incidents that count towards a breaker, oldest first.
func (a *admission) failures() []*v1alpha1.Remediation {
	var failures []*v1alpha1.Remediation
	for _, incident := range a.fleet.Incidents {
		p := a.policyOf(incident)
		if p == nil || p.Mode != incident.Spec.Mode {
			continue
		}
		if !a.countsAsFailing(incident, p.Breaker.Window.Or(defaultBreakerWindow)) {
			continue
		}
		if incident.Spec.DetectedAt.After(a.resumedAt(incident, p)) {
			failures = append(failures, incident)
		}
	}

	slices.SortStableFunc(failures, func(x, y *v1alpha1.Remediation) int {
		return x.Spec.DetectedAt.Compare(y.Spec.DetectedAt.Time)
	})
	return failures
}

// IsDisruptive reports whether an incident has taken a disruptive step, or has one ahead.
func IsDisruptive(incident *v1alpha1.Remediation) bool {
	hasDisrupted := !disruptedAt(incident).IsZero()
	willDisrupt := slices.ContainsFunc(incident.Spec.Plan.Steps, func(step v1alpha1.RepairStep) bool {
		return step.Action.Disrupts()
	})
	return hasDisrupted || willDisrupt
}

// countsAsFailing reports whether an incident counts towards a breaker with this window.
func (a *admission) countsAsFailing(incident *v1alpha1.Remediation, window time.Duration) bool {
	spec := &incident.Spec

	// A node that is only cordoned must never block a repair.
	if !IsDisruptive(incident) {
		return false
	}
	if spec.EndedAt == nil {
		return true
	}

	switch spec.Outcome {
	case v1alpha1.OutcomeRecovered, v1alpha1.OutcomeReleased, v1alpha1.OutcomeReplacementFailed:
		return false
	default:
		// A node that was just replaced still counts, or a cause that takes nodes one by one would get them all.
		countsUntil := spec.EndedAt.Add(window)
		if !countsUntil.After(a.fleet.Now) {
			return false
		}
		a.wakeAt(countsUntil)
		return true
	}
}

// groupByScope groups incidents by their scope at one level, and keeps their order.
func groupByScope(incidents []*v1alpha1.Remediation, level Level) map[Scope][]*v1alpha1.Remediation {
	groups := map[Scope][]*v1alpha1.Remediation{}
	for _, incident := range incidents {
		for _, scope := range policyScopes(incident) {
			if scope.Level == level {
				groups[scope] = append(groups[scope], incident)
			}
		}
	}
	return groups
}

func (a *admission) isBreakerOpen(scope Scope) bool {
	_, isOpen := a.result.Breakers[scope]
	return isOpen
}

// openIfTripped opens a scope's breaker if too many of its failures, given oldest first, began together.
func (a *admission) openIfTripped(scope Scope, failures []*v1alpha1.Remediation) {
	newest := failures[len(failures)-1]

	// Trouble in one cluster is no sign of trouble in the fleet.
	spansClusters := slices.ContainsFunc(failures, func(other *v1alpha1.Remediation) bool {
		return other.ClusterKey() != newest.ClusterKey()
	})
	if scope.Level == LevelTotal && !spansClusters {
		return
	}

	settings := a.policyOf(newest).Breaker
	limit := *limitAt(settings.MaxFailing, scope.Level)
	burst := largestBurst(failures, settings.Window.Or(defaultBreakerWindow))
	if limit == breakerOff || burst < int(settings.MinNodes) {
		return
	}
	if burst > a.resolve(limit, scope) {
		a.result.Breakers[scope] = Breaker{Policy: newest.Spec.Policy, Failing: burst, Nodes: a.nodesIn(scope)}
	}
}

// largestBurst returns the largest number of incidents, given oldest first, that began within one window.
func largestBurst(incidents []*v1alpha1.Remediation, window time.Duration) int {
	largest := 0
	first := 0
	for last, incident := range incidents {
		for incident.Spec.DetectedAt.Sub(incidents[first].Spec.DetectedAt.Time) > window {
			first++
		}
		largest = max(largest, last-first+1)
	}
	return largest
}

// checkBreakers refuses an incident that is in the scope of an open breaker.
func (a *admission) checkBreakers(incident *v1alpha1.Remediation) *refusal {
	for _, scope := range policyScopes(incident) {
		if a.isBreakerOpen(scope) {
			return askOnce(a.breakerRefusals, scope, refuseForBreaker)
		}
	}
	return nil
}

func refuseForBreaker(scope Scope) *refusal {
	refused := refuseAndYield(v1alpha1.BreakerOpenReason, "%s", describeBreaker(scope))
	refused.heldBy = v1alpha1.HeldByBreaker
	refused.breakerScope = v1alpha1.BreakerScope(scope.Level)
	return refused
}

// describeBreaker says why a scope's repairs hold, and how to resume them.
func describeBreaker(scope Scope) string {
	resume := command.ResumePolicy(scope.Policy)
	if scope.Level == LevelCluster {
		namespace, name, _ := strings.Cut(scope.Name, "/")
		resume = command.ResumeCluster(types.NamespacedName{Namespace: namespace, Name: name})
	}
	return fmt.Sprintf("So many nodes have failed together in %s that the cause is likely to be shared. Repairs hold until enough recover, or you run: %s",
		scope, resume)
}

// OpenBreakers returns a policy's open breakers in mode Enforce, as Admit would find them, the widest
// first. It also returns when time alone may close one, or zero.
func OpenBreakers(fleet Fleet, reference v1alpha1.PolicyReference) ([]v1alpha1.OpenBreaker, time.Time) {
	a := newAdmission(fleet)
	a.findOpenBreakers()

	var open []v1alpha1.OpenBreaker
	for scope, breaker := range a.result.Breakers {
		if breaker.Policy == reference && scope.Mode == v1alpha1.ModeEnforce {
			open = append(open, v1alpha1.OpenBreaker{Scope: v1alpha1.BreakerScope(scope.Level), Name: scope.Name, Message: describeBreaker(scope)})
		}
	}

	widestFirst := []v1alpha1.BreakerScope{v1alpha1.BreakerScopeTotal, v1alpha1.BreakerScopeFailureDomain, v1alpha1.BreakerScopeCluster}
	slices.SortFunc(open, func(x, y v1alpha1.OpenBreaker) int {
		return cmp.Or(
			cmp.Compare(slices.Index(widestFirst, x.Scope), slices.Index(widestFirst, y.Scope)),
			cmp.Compare(x.Name, y.Name),
		)
	})
	return open, a.result.WakeAt
}
