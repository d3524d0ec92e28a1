package render

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// matchingOverrides returns the indexes of the overrides that apply to a Cluster.
func matchingOverrides(overrides []v1alpha1.Override, cluster metav1.Object) []int {
	var indexes []int
	for i, override := range overrides {
		inNamespace := !hasNamespaces(override) || slices.Contains(override.Namespaces, cluster.GetNamespace())
		if inNamespace && selection.Matches(&override.ClusterSelector, cluster.GetLabels()) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func hasNamespaces(override v1alpha1.Override) bool { return len(override.Namespaces) > 0 }

// pick returns the overrides at these indexes.
func pick(overrides []v1alpha1.Override, indexes []int) []v1alpha1.Override {
	picked := make([]v1alpha1.Override, len(indexes))
	for i, index := range indexes {
		picked[i] = overrides[index]
	}
	return picked
}

// joinIndexes returns the form in which inventories store a list of overrides.
func joinIndexes(indexes []int) string {
	numbers := make([]string, len(indexes))
	for i, index := range indexes {
		numbers[i] = strconv.Itoa(index)
	}
	return strings.Join(numbers, ",")
}

// validateOverrideScope checks the fields that choose an override's Clusters.
func validateOverrideScope(override v1alpha1.Override, path *field.Path) field.ErrorList {
	errs := selection.ValidateSelector(&override.ClusterSelector, path.Child("clusterSelector"))
	for i, namespace := range override.Namespaces {
		problems := validation.IsDNS1123Label(namespace)
		errs = append(errs, addon.Invalid(path.Child("namespaces").Index(i), namespace, problems)...)
	}
	return errs
}
