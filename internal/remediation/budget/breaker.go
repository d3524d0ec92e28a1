package budget

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// breakerOff is the limit that turns a breaker off.
var breakerOff = intstr.FromString("100%")

// Breaker is an open one. It is stored nowhere, since it follows from the incidents.
type Breaker struct {
	Policy v1alpha1.PolicyReference
	// Failing is the most nodes that failed within one window, and have not recovered.
	Failing, Nodes int
}

// ResumedAt returns when a person last resumed repairs on a Cluster or a policy, or
// zero. A time that has yet to come would turn the breaker off until then.
func ResumedAt(object metav1.Object, now time.Time) time.Time {
	const skew = time.Minute
	at, err := time.Parse(time.RFC3339, strings.TrimSpace(object.GetAnnotations()[v1alpha1.ResumeAnnotation]))
	if err != nil || at.After(now.Add(skew)) {
		return time.Time{}
	}
	return at
}

func howToResume(kind, namespace, name string) string {
	return fmt.Sprintf("kubectl -n %s annotate --overwrite %s %s %s=$(date -u +%%FT%%TZ)", namespace, kind, name, v1alpha1.ResumeAnnotation)
}

// countsAsFailing leaves out nodes that are only cordoned, which must never block a repair.
// One that was just replaced counts, or a cause that takes nodes one by one would get them all.
func (r *round) countsAsFailing(incident *v1alpha1.Remediation, window time.Duration) bool {
	spec := &incident.Spec
	if disruptedAt(incident).IsZero() && !slices.ContainsFunc(spec.Plan.Steps, func(step v1alpha1.RepairStep) bool { return step.Action.Disrupts() }) {
		return false
	}
	if spec.EndedAt == nil {
		return true
	}
	counts := spec.Outcome != v1alpha1.OutcomeRecovered && spec.Outcome != v1alpha1.OutcomeReleased && spec.Outcome != v1alpha1.OutcomeReplacementFailed && r.Now.Sub(spec.EndedAt.Time) < window
	if counts {
		r.wake(spec.EndedAt.Add(window))
	}
	return counts
}

// findBreakers goes from the narrowest level to the widest. Failures that a narrower
// breaker explains do not count towards a wider one, or one dead cluster would stop all repair.
func (r *round) findBreakers() {
	var unexplained []*v1alpha1.Remediation
	for _, incident := range r.Incidents {
		p := r.policyOf(incident)
		if p == nil || p.Mode != incident.Spec.Mode || !r.countsAsFailing(incident, p.Breaker.Window.Or(defaultBreakerWindow)) {
			continue
		}
		detectedAt := incident.Spec.DetectedAt
		if detectedAt.After(p.resumedAt) && detectedAt.After(r.ResumedAt(clusterOf(incident))) {
			unexplained = append(unexplained, incident)
		}
	}
	slices.SortStableFunc(unexplained, func(a, b *v1alpha1.Remediation) int { return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time) })
	r.Breakers = map[Scope]Breaker{}
	for _, level := range []Level{LevelCluster, LevelFailureDomain, LevelTotal} {
		failing := map[Scope][]*v1alpha1.Remediation{}
		for _, incident := range unexplained {
			for _, scope := range scopesOf(incident) {
				if scope.Level == level {
					failing[scope] = append(failing[scope], incident)
				}
			}
		}
		for scope, incidents := range failing {
			r.openIfTripped(scope, incidents)
		}
		unexplained = slices.DeleteFunc(unexplained, func(incident *v1alpha1.Remediation) bool {
			return slices.ContainsFunc(scopesOf(incident), r.isOpen)
		})
	}
}

func (r *round) isOpen(scope Scope) bool {
	_, open := r.Breakers[scope]
	return open
}

// openIfTripped takes a scope's failures, oldest first.
func (r *round) openIfTripped(scope Scope, incidents []*v1alpha1.Remediation) {
	newest := incidents[len(incidents)-1]
	settings := r.policyOf(newest).Breaker
	burst := largestBurst(incidents, settings.Window.Or(defaultBreakerWindow))
	limit := *scope.limitIn(settings.MaxFailing)
	spansClusters := slices.ContainsFunc(incidents, func(other *v1alpha1.Remediation) bool { return clusterOf(other) != clusterOf(newest) })
	// One cluster's trouble is no sign of the fleet's.
	if scope.Level == LevelTotal && !spansClusters {
		return
	}
	if burst >= int(settings.MinNodes) && limit != breakerOff && burst > scale(limit, r.size(scope)) {
		r.Breakers[scope] = Breaker{Policy: newest.Spec.Policy, Failing: burst, Nodes: r.size(scope)()}
	}
}

// largestBurst returns the most of some sorted incidents that began within one window.
func largestBurst(incidents []*v1alpha1.Remediation, window time.Duration) (largest int) {
	first := 0
	for last, incident := range incidents {
		for incident.Spec.DetectedAt.Sub(incidents[first].Spec.DetectedAt.Time) > window {
			first++
		}
		largest = max(largest, last-first+1)
	}
	return largest
}

func (r *round) breakerOver(incident *v1alpha1.Remediation) *refusal {
	for _, scope := range scopesOf(incident) {
		if !r.isOpen(scope) {
			continue
		}
		resume := howToResume("remediationpolicy", incident.Spec.Policy.Namespace, incident.Spec.Policy.Name)
		if scope.Level == LevelCluster {
			resume = howToResume("cluster", incident.Namespace, incident.Spec.ClusterName)
		}
		return &refusal{v1alpha1.BreakerOpenReason, fmt.Sprintf(
			"So many nodes have failed together in %s that the cause is likely to be shared. Repairs hold until enough recover, or you run: %s", scope, resume), true}
	}
	return nil
}
