package budget

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Left is how many more repairs may start in a scope: at a time, and within the hour.
type Left struct {
	Concurrent int `json:"concurrent"`
	PerHour    int `json:"perHour"`
}

// Spending is what some incidents have taken.
type Spending struct{ used ledger }

// Spent adds up incidents, open and ended.
func Spent(incidents []*v1alpha1.Remediation, now time.Time) Spending {
	used := ledger{}
	for _, incident := range incidents {
		used.enter(incident, now, 1)
	}
	return Spending{used}
}

// InTotal returns what is left of a policy's total, which has so many nodes.
func (s Spending) InTotal(policy *v1alpha1.RemediationPolicy, nodes int) Left {
	return s.left(policy, Scope{Level: LevelTotal, Mode: policy.Spec.Mode, Policy: v1alpha1.PolicyReference{Namespace: policy.Namespace, Name: policy.Name}}, nodes)
}

// InCluster returns what is left of a Cluster's own limits.
func (s Spending) InCluster(policy *v1alpha1.RemediationPolicy, cluster types.NamespacedName, nodes int) Left {
	return s.left(policy, Scope{Level: LevelCluster, Mode: policy.Spec.Mode, Name: cluster.String()}, nodes)
}

func (s Spending) left(policy *v1alpha1.RemediationPolicy, scope Scope, nodes int) Left {
	rest := func(limits v1alpha1.ScopeLimits, used int) int {
		if limit := scope.limitIn(limits); limit != nil {
			return max(0, scale(*limit, func() int { return nodes })-used)
		}
		return math.MaxInt32
	}
	limits := Defaulted(policy.Spec).Budget
	return Left{rest(limits.MaxConcurrent, s.used[scope].concurrent), rest(limits.MaxPerHour, s.used[scope].hourly)}
}
