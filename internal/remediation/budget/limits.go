package budget

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/window"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

const (
	defaultBreakerWindow = 10 * time.Minute
	// Memory is how long an ended incident can still bear on a budget or a breaker.
	Memory = 2 * time.Hour
)

// Ceiling bounds the repairs of all policies together.
type Ceiling struct{ Concurrent, PerHour int }

// share is what one namespace may take. A tenant sets its own budget, and could otherwise leave the others nothing.
func (c Ceiling) share() Ceiling {
	return Ceiling{c.Concurrent - c.Concurrent/4, c.PerHour - c.PerHour/4}
}

// withDefaults fills in each scope that is not set, so setting one lifts no other.
func withDefaults(limits v1alpha1.ScopeLimits, total, cluster, failureDomain string) v1alpha1.ScopeLimits {
	fill := func(limit *intstr.IntOrString, text string) *intstr.IntOrString {
		if limit != nil || text == "" {
			return limit
		}
		return new(intstr.Parse(text))
	}
	return v1alpha1.ScopeLimits{Total: fill(limits.Total, total), Cluster: fill(limits.Cluster, cluster), FailureDomain: fill(limits.FailureDomain, failureDomain)}
}

// Defaulted returns a policy's spec with the defaults of its budget and its breaker.
func Defaulted(spec v1alpha1.RemediationPolicySpec) v1alpha1.RemediationPolicySpec {
	spec.Budget = v1alpha1.RepairBudget{
		MaxConcurrent:   withDefaults(spec.Budget.MaxConcurrent, "10", "2", ""),
		MaxPerHour:      withDefaults(spec.Budget.MaxPerHour, "30", "6", ""),
		MaxOutOfService: withDefaults(spec.Budget.MaxOutOfService, "", "25%", ""),
	}
	spec.Breaker.MaxFailing, spec.Breaker.MinNodes = withDefaults(spec.Breaker.MaxFailing, "20%", "40%", "50%"), cmp.Or(spec.Breaker.MinNodes, 3)
	spec.Replacements.MaxFailures = cmp.Or(spec.Replacements.MaxFailures, 3)
	return spec
}

// MostAtOnce returns how many nodes of a cluster of this size may fail together and all be repaired at once.
func MostAtOnce(policy v1alpha1.RemediationPolicySpec, ceiling Ceiling, nodes int) int {
	policy = Defaulted(policy)
	inCluster := func() int { return nodes }
	most := min(ceiling.Concurrent, ceiling.PerHour)
	for _, limits := range []v1alpha1.ScopeLimits{policy.Budget.MaxConcurrent, policy.Budget.MaxPerHour} {
		most = min(most, scale(*limits.Cluster, inCluster), scale(*limits.Total, inCluster))
		if limits.FailureDomain != nil {
			// A failure domain may be as small as one node.
			most = min(most, scale(*limits.FailureDomain, func() int { return 1 }))
		}
	}
	if limit := *policy.Breaker.MaxFailing.Cluster; limit != breakerOff {
		most = min(most, max(int(policy.Breaker.MinNodes)-1, scale(limit, inCluster)))
	}
	return most
}

func percentOf(limit intstr.IntOrString) (int, bool) {
	digits, isPercent := strings.CutSuffix(limit.StrVal, "%")
	percent, err := strconv.Atoi(digits)
	return percent, isPercent && err == nil && percent >= 0 && percent <= 100
}

// scale rounds a percentage down, but not to nothing: that would leave a small cluster without repair.
func scale(limit intstr.IntOrString, nodes func() int) int {
	if limit.Type == intstr.Int {
		return int(limit.IntVal)
	}
	percent, _ := percentOf(limit)
	return max(percent*nodes()/100, min(percent, 1))
}

// Validate checks a policy's rules and limits, as far as the CRD cannot.
func Validate(spec *v1alpha1.RemediationPolicySpec) field.ErrorList {
	path := field.NewPath("spec")
	errs := append(diagnosis.ValidateRules(spec.Rules, path.Child("rules")), window.Validate(spec.MaintenanceWindows, path.Child("maintenanceWindows"))...)
	scopes := func(limits v1alpha1.ScopeLimits, path *field.Path) {
		for _, level := range []Level{LevelTotal, LevelCluster, LevelFailureDomain} {
			limit := Scope{Level: level}.limitIn(limits)
			if limit == nil {
				continue
			}
			if _, isPercent := percentOf(*limit); limit.IntVal < 0 || limit.Type == intstr.String && !isPercent {
				errs = append(errs, field.Invalid(path.Child(string(level)), limit.String(), "must be a number of nodes without quotes, or a percentage from 0% to 100%"))
			}
		}
	}
	scopes(spec.Budget.MaxConcurrent, path.Child("budget", "maxConcurrent"))
	scopes(spec.Budget.MaxPerHour, path.Child("budget", "maxPerHour"))
	scopes(spec.Budget.MaxOutOfService, path.Child("budget", "maxOutOfService"))
	scopes(spec.Breaker.MaxFailing, path.Child("breaker", "maxFailing"))
	atMost := func(length v1alpha1.Duration, longest time.Duration, path *field.Path) {
		if value := length.Or(longest); value <= 0 || value > longest {
			errs = append(errs, field.Invalid(path, length, "must be above zero, and at most "+strconv.Itoa(int(longest.Hours()))+"h"))
		}
	}
	if spec.Standby.After.Or(time.Second) < time.Second {
		errs = append(errs, field.Invalid(path.Child("standby", "after"), spec.Standby.After, "must be at least 1s: for no standby, set enabled to false"))
	}
	atMost(spec.Breaker.Window, time.Hour, path.Child("breaker", "window"))
	atMost(spec.Hosts.Window, hostrecord.Retention, path.Child("hosts", "window"))
	atMost(spec.Replacements.Timeout, 7*24*time.Hour, path.Child("replacements", "timeout"))
	return errs
}
