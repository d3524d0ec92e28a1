package budget

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Lookback is how long an ended incident can still affect a budget or a breaker.
const Lookback = 2 * time.Hour

const (
	defaultBreakerMinNodes        = 3
	defaultMaxReplacementFailures = 3
)

// Ceiling limits the repairs of all policies together.
type Ceiling struct {
	Concurrent int
	PerHour    int
}

// namespaceShare returns the part of the ceiling that one namespace may take, which is three quarters.
// A tenant sets its own budget, and could otherwise leave nothing for other tenants.
func (c Ceiling) namespaceShare() Ceiling {
	return Ceiling{
		Concurrent: c.Concurrent - c.Concurrent/4,
		PerHour:    c.PerHour - c.PerHour/4,
	}
}

// Defaulted returns a policy's spec with the defaults of its budget and its breaker.
// Each level has its own default, so setting one level lifts the limit of no other.
func Defaulted(spec v1alpha1.RemediationPolicySpec) v1alpha1.RemediationPolicySpec {
	budget := &spec.Budget
	setDefault(&budget.MaxConcurrent.Total, "10")
	setDefault(&budget.MaxConcurrent.Cluster, "2")
	setDefault(&budget.MaxPerHour.Total, "30")
	setDefault(&budget.MaxPerHour.Cluster, "6")
	setDefault(&budget.MaxOutOfService.Cluster, "25%")

	breaker := &spec.Breaker
	setDefault(&breaker.MaxFailing.Total, "20%")
	setDefault(&breaker.MaxFailing.Cluster, "40%")
	setDefault(&breaker.MaxFailing.FailureDomain, "50%")
	breaker.MinNodes = cmp.Or(breaker.MinNodes, defaultBreakerMinNodes)

	spec.Replacements.MaxFailures = cmp.Or(spec.Replacements.MaxFailures, defaultMaxReplacementFailures)
	return spec
}

func setDefault(limit **intstr.IntOrString, value string) {
	if *limit == nil {
		*limit = new(intstr.Parse(value))
	}
}

// MostAtOnce returns how many nodes of a cluster of this size may fail together, and all be repaired at once.
func MostAtOnce(policy v1alpha1.RemediationPolicySpec, ceiling Ceiling, nodes int) int {
	policy = Defaulted(policy)

	most := min(ceiling.Concurrent, ceiling.PerHour)
	for _, limits := range []v1alpha1.ScopeLimits{policy.Budget.MaxConcurrent, policy.Budget.MaxPerHour} {
		most = min(most, scale(*limits.Cluster, nodes), scale(*limits.Total, nodes))
		if limits.FailureDomain != nil {
			// A failure domain may be as small as one node.
			most = min(most, scale(*limits.FailureDomain, 1))
		}
	}

	maxFailing := *policy.Breaker.MaxFailing.Cluster
	if maxFailing != breakerOff {
		keepsBreakerClosed := max(int(policy.Breaker.MinNodes)-1, scale(maxFailing, nodes))
		most = min(most, keepsBreakerClosed)
	}
	return most
}

// parsePercent returns the number in a limit such as "25%", and whether it is a percentage from 0 to 100.
func parsePercent(limit intstr.IntOrString) (int, bool) {
	digits, hasSign := strings.CutSuffix(limit.StrVal, "%")
	percent, err := strconv.Atoi(digits)
	isInRange := percent >= 0 && percent <= 100
	return percent, hasSign && err == nil && isInRange
}

// scale turns a limit into a number of nodes. A percentage rounds down, but only 0% gives zero:
// otherwise a small cluster would get no repairs.
func scale(limit intstr.IntOrString, nodes int) int {
	if limit.Type == intstr.Int {
		return int(limit.IntVal)
	}
	percent, _ := parsePercent(limit) // Validate reports a bad percentage.
	return max(percent*nodes/100, min(percent, 1))
}
