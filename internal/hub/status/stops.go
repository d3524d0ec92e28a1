package status

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Stop is an open breaker, or a pool whose replacements have stopped, with the incidents that it holds.
type Stop struct {
	State
	StopScope
	// Since is when the oldest of the incidents was opened. It is nil for a breaker that holds none yet.
	Since     *metav1.Time
	Incidents []*v1alpha1.Remediation
	// Clusters has the Clusters in which it keeps repairs from starting.
	Clusters sets.Set[client.ObjectKey]
	// ResumeOn is the Cluster or the policy on which repairs are resumed. It is nil if the user may not read the policy.
	ResumeOn client.Object
}

// StopScope says whose repairs a Stop holds.
type StopScope struct {
	HeldBy v1alpha1.SharedHold
	Policy v1alpha1.PolicyReference
	// Cluster is empty for a breaker that spans clusters.
	Cluster       client.ObjectKey
	FailureDomain string
	Pool          string
}

// Stops lists the stops in mode Enforce.
func (f *Fleet) Stops() []*Stop {
	var stops []*Stop
	byScope := map[StopScope]*Stop{}
	stopFor := func(scope StopScope, c *Cluster, current State) *Stop {
		if byScope[scope] == nil {
			byScope[scope] = f.newStop(scope, c, current)
			stops = append(stops, byScope[scope])
		}
		byScope[scope].Clusters.Insert(c.Key())
		return byScope[scope]
	}

	for _, c := range f.Clusters {
		for _, breaker := range c.openBreakers() {
			stopFor(breakerScopeOf(c, breaker), c, stateOf(breakerState(breaker)))
		}
		for _, incident := range c.OpenIncidents {
			if state.IsHeldWithOthers(incident) {
				stopFor(stopScopeOf(c, incident), c, IncidentState(incident)).add(incident)
			}
		}
	}
	return stops
}

func (s *Stop) add(incident *v1alpha1.Remediation) {
	s.Incidents = append(s.Incidents, incident)
	if s.Since == nil || incident.Spec.DetectedAt.Before(s.Since) {
		s.Since = &incident.Spec.DetectedAt
	}
}

func breakerScopeOf(c *Cluster, breaker v1alpha1.OpenBreaker) StopScope {
	scope := StopScope{HeldBy: v1alpha1.HeldByBreaker, Policy: state.ReferenceTo(c.Policy)}
	if breaker.Scope == v1alpha1.BreakerScopeCluster {
		scope.Cluster = c.Key()
	}
	if breaker.Scope == v1alpha1.BreakerScopeFailureDomain {
		scope.FailureDomain = breaker.Name
	}
	return scope
}

func stopScopeOf(c *Cluster, incident *v1alpha1.Remediation) StopScope {
	scope := StopScope{HeldBy: state.HeldBy(incident), Policy: incident.Spec.Policy}
	switch {
	case scope.HeldBy == v1alpha1.HeldByFailedReplacements:
		scope.Cluster = c.Key()
		scope.Pool = incident.Spec.Pool
	case incident.Status.BreakerScope == v1alpha1.BreakerScopeFailureDomain:
		scope.FailureDomain = incident.Spec.FailureDomain
	case incident.Status.BreakerScope != v1alpha1.BreakerScopeTotal:
		scope.Cluster = c.Key()
	}
	return scope
}

func (f *Fleet) newStop(scope StopScope, c *Cluster, current State) *Stop {
	stop := &Stop{State: current, StopScope: scope, Clusters: sets.New[client.ObjectKey]()}
	if scope.Cluster.Name != "" {
		stop.ResumeOn = c.Cluster
	} else if policy := f.findPolicy(scope.Policy); policy != nil {
		stop.ResumeOn = policy
	}
	return stop
}
