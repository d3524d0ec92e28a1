package budget

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Left is how many more repairs may start in a scope: at a time, and within the hour.
type Left struct {
	Concurrent int `json:"concurrent"`
	PerHour    int `json:"perHour"`
}

// Spending is how much of the budgets some incidents have taken.
type Spending struct {
	used ledger
}

// Spent adds up what open and ended incidents have taken.
func Spent(incidents []*v1alpha1.Remediation, now time.Time) Spending {
	used := ledger{}
	for _, incident := range incidents {
		used.charge(incident, now)
	}
	return Spending{used: used}
}

// InTotal returns what is left of a policy's total limits. nodes is the number of nodes in all of its clusters.
func (s Spending) InTotal(policy *v1alpha1.RemediationPolicy, nodes int) Left {
	scope := Scope{
		Level:  LevelTotal,
		Mode:   policy.Spec.Mode,
		Policy: v1alpha1.PolicyReference{Namespace: policy.Namespace, Name: policy.Name},
	}
	return s.left(policy, scope, nodes)
}

// InCluster returns what is left of one Cluster's limits. nodes is the number of its nodes.
func (s Spending) InCluster(policy *v1alpha1.RemediationPolicy, cluster types.NamespacedName, nodes int) Left {
	scope := Scope{Level: LevelCluster, Mode: policy.Spec.Mode, Name: cluster.String()}
	return s.left(policy, scope, nodes)
}

func (s Spending) left(policy *v1alpha1.RemediationPolicy, scope Scope, nodes int) Left {
	limits := Defaulted(policy.Spec).Budget
	used := s.used[scope]
	return Left{
		Concurrent: remainder(limitAt(limits.MaxConcurrent, scope.Level), nodes, used.concurrent),
		PerHour:    remainder(limitAt(limits.MaxPerHour, scope.Level), nodes, used.hourly),
	}
}

// remainder returns what is left of a limit. A nil limit is no limit.
func remainder(limit *intstr.IntOrString, nodes, used int) int {
	if limit == nil {
		return math.MaxInt32
	}
	return max(0, scale(*limit, nodes)-used)
}
