package waves

import (
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/common/window"
)

// Validate checks what the CRD cannot of spec.rollout and spec.dependsOn.
func Validate(spec *v1alpha1.AddonSpec, slot string) field.ErrorList {
	rollout := &spec.Rollout
	path := field.NewPath("spec", "rollout")
	errs := window.Validate(rollout.MaintenanceWindows, path.Child("maintenanceWindows"))
	errs = append(errs, validateWaves(rollout.Waves, path.Child("waves"))...)
	errs = append(errs, gate.Validate(rollout, path)...)

	if limit := rollout.MaxConcurrent; limit != nil && !isValidLimit(limit) {
		errs = append(errs, field.Invalid(path.Child("maxConcurrent"), limit.String(),
			"must be a number from 1 without quotes, or a percentage from 1% to 100%: to stop a rollout, set spec.suspend"))
	}
	if rollout.Timeout.Or(time.Second) < time.Second {
		errs = append(errs, field.Invalid(path.Child("timeout"), rollout.Timeout, "must be 1s or more"))
	}

	for i, dependency := range spec.DependsOn {
		dependencyPath := field.NewPath("spec", "dependsOn").Index(i)
		switch {
		case dependency == slot:
			errs = append(errs, field.Invalid(dependencyPath, dependency, "this is the add-on's own slot"))
		case len(validation.IsDNS1035Label(dependency)) > 0:
			errs = append(errs, field.Invalid(dependencyPath, dependency, "must name a slot, such as cni-plugins or manifestbundle-baseline"))
		}
	}
	return errs
}

func validateWaves(waves []v1alpha1.Wave, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, wave := range waves {
		wavePath := path.Index(i)
		errs = append(errs, selection.ValidateSelector(&wave.ClusterSelector, wavePath.Child("clusterSelector"))...)
		if wave.Name == v1alpha1.LastWave && !selectsAll(wave.ClusterSelector) {
			errs = append(errs, field.Invalid(wavePath.Child("name"), wave.Name,
				"this is the name of the wave that takes all that are left: give it the selector {}, or another name"))
		}
		if i > 0 && selectsAll(waves[i-1].ClusterSelector) {
			errs = append(errs, field.Forbidden(wavePath, "the wave before it takes every cluster that is left"))
		}
	}
	return errs
}

func isValidLimit(limit *intstr.IntOrString) bool {
	if limit.IntVal >= 1 {
		return true
	}
	digits, isPercent := strings.CutSuffix(limit.StrVal, "%")
	percent, _ := strconv.Atoi(digits)
	return isPercent && percent >= 1 && percent <= 100
}

func selectsAll(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels) == 0 && len(selector.MatchExpressions) == 0
}
