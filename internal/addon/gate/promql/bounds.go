package promql

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Bounds are the lowest and the highest value that pass. A bound that is not set is infinite.
type Bounds struct {
	Min float64
	Max float64
}

// ParseBounds reads the min and the max of the gate at path.
func ParseBounds(gate *v1alpha1.PrometheusGate, path *field.Path) (Bounds, field.ErrorList) {
	var errs field.ErrorList
	parse := func(name, text string, unset float64) float64 {
		if text == "" {
			return unset
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			errs = append(errs, field.Invalid(path.Child(name), text, `must be a number in quotes, such as "0.01"`))
			return unset
		}
		return value
	}

	bounds := Bounds{Min: parse("min", gate.Min, math.Inf(-1)), Max: parse("max", gate.Max, math.Inf(1))}
	if gate.Min == "" && gate.Max == "" {
		errs = append(errs, field.Required(path.Child("max"), "set min, max or both"))
	}
	if bounds.Min > bounds.Max {
		errs = append(errs, field.Invalid(path.Child("min"), gate.Min, "must not be above max"))
	}
	return bounds, errs
}
