package budget

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/window"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

const (
	longestBreakerWindow      = time.Hour
	longestReplacementTimeout = 7 * 24 * time.Hour
)

// Validate checks what the CRD's schema cannot check in a policy's rules and limits.
func Validate(spec *v1alpha1.RemediationPolicySpec) field.ErrorList {
	path := field.NewPath("spec")
	return slices.Concat(
		diagnosis.ValidateRules(spec.Rules, path.Child("rules")),
		window.Validate(spec.MaintenanceWindows, path.Child("maintenanceWindows")),
		validateLimits(spec.Budget.MaxConcurrent, path.Child("budget", "maxConcurrent")),
		validateLimits(spec.Budget.MaxPerHour, path.Child("budget", "maxPerHour")),
		validateLimits(spec.Budget.MaxOutOfService, path.Child("budget", "maxOutOfService")),
		validateLimits(spec.Breaker.MaxFailing, path.Child("breaker", "maxFailing")),
		validateStandbyDelay(spec.Standby.After, path.Child("standby", "after")),
		validateDuration(spec.Breaker.Window, longestBreakerWindow, path.Child("breaker", "window")),
		validateDuration(spec.Hosts.Window, hostrecord.Retention, path.Child("hosts", "window")),
		validateDuration(spec.Replacements.Timeout, longestReplacementTimeout, path.Child("replacements", "timeout")),
	)
}

func validateLimits(limits v1alpha1.ScopeLimits, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, level := range []Level{LevelTotal, LevelCluster, LevelFailureDomain} {
		limit := limitAt(limits, level)
		if limit == nil {
			continue
		}

		_, isPercent := parsePercent(*limit)
		isOtherText := limit.Type == intstr.String && !isPercent
		if limit.IntVal < 0 || isOtherText {
			const problem = "must be a number of nodes without quotes, or a percentage from 0% to 100%"
			errs = append(errs, field.Invalid(path.Child(string(level)), limit.String(), problem))
		}
	}
	return errs
}

func validateStandbyDelay(delay v1alpha1.Duration, path *field.Path) field.ErrorList {
	if delay.Or(time.Second) >= time.Second {
		return nil
	}
	return field.ErrorList{field.Invalid(path, delay, "must be at least 1s: for no standby, set enabled to false")}
}

// validateDuration checks a duration that may be unset.
func validateDuration(duration v1alpha1.Duration, longest time.Duration, path *field.Path) field.ErrorList {
	value := duration.Or(longest)
	if value > 0 && value <= longest {
		return nil
	}
	return field.ErrorList{field.Invalid(path, duration, fmt.Sprintf("must be above zero, and at most %dh", int(longest.Hours())))}
}
