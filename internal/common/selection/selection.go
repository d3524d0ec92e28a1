// Package selection decides which add-on or policy a Cluster gets.
package selection

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Validate checks the selectors, and that only the manager's namespace reaches
// into others.
func Validate(object v1alpha1.Selector, managerNamespace string) field.ErrorList {
	spec, path := object.GetClusterSelection(), field.NewPath("spec")
	errs := ValidateSelector(&spec.ClusterSelector, path.Child("clusterSelector"))
	errs = append(errs, ValidateSelector(spec.NamespaceSelector, path.Child("namespaceSelector"))...)
	if spec.NamespaceSelector != nil && object.GetNamespace() != managerNamespace {
		errs = append(errs, field.Forbidden(path.Child("namespaceSelector"), "only objects in namespace "+managerNamespace+" may reach other namespaces"))
	}
	return errs
}

// ValidateSelector checks a label selector, which may be nil.
func ValidateSelector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

// Candidate is an add-on or a policy with its selectors compiled.
type Candidate[T v1alpha1.Selector] struct {
	Object T
	// Invalid lists what is wrong with its selectors.
	Invalid field.ErrorList
	// Declines, if set, names selected Clusters that it does not want after all.
	Declines func(*clusterv1.Cluster, *corev1.Namespace) bool

	clusters, namespaces labels.Selector
	first                bool
	// pinned candidates keep the Clusters they have and take no others.
	pinned bool
}

// NewCandidate compiles an object's selectors. One that is suspended or invalid
// keeps its Clusters and takes no others.
func NewCandidate[T v1alpha1.Selector](object T, suspended bool, managerNamespace string) *Candidate[T] {
	spec := object.GetClusterSelection()
	c := &Candidate[T]{
		Object:   object,
		Invalid:  Validate(object, managerNamespace),
		clusters: Compile(&spec.ClusterSelector),
		first:    object.GetNamespace() == managerNamespace && !spec.Overridable,
	}
	c.pinned = suspended || len(c.Invalid) > 0 && object.GetDeletionTimestamp() == nil
	if spec.NamespaceSelector != nil && object.GetNamespace() == managerNamespace {
		c.namespaces = Compile(spec.NamespaceSelector)
	}
	return c
}

// Matches reports whether a selector matches labels. An invalid one matches none.
func Matches(selector *metav1.LabelSelector, set labels.Set) bool {
	return Compile(selector).Matches(set)
}

// Compile returns a selector that matches nothing if it is nil or invalid.
func Compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// Reaches reports whether the candidate may act on Clusters in a namespace.
func (c *Candidate[T]) Reaches(namespace *corev1.Namespace) bool {
	if c.namespaces == nil {
		return namespace.Name == c.Object.GetNamespace()
	}
	return c.namespaces.Matches(labels.Set(namespace.Labels))
}

// Selects reports whether the selectors match a Cluster in its namespace.
func (c *Candidate[T]) Selects(cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	return c.Reaches(namespace) && c.clusters.Matches(labels.Set(cluster.Labels))
}

// Wants reports whether the candidate selects a Cluster and does not decline it.
func (c *Candidate[T]) Wants(cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	return c.Selects(cluster, namespace) && (c.Declines == nil || !c.Declines(cluster, namespace))
}

// Winner returns the candidate that gets the Cluster, or nil if none wants it.
// The incumbent is the one that has it now, or nil. Of two that tie even by
// name, the earlier in candidates wins.
func Winner[T v1alpha1.Selector](candidates []*Candidate[T], incumbent *Candidate[T], cluster *clusterv1.Cluster, namespace *corev1.Namespace) *Candidate[T] {
	var contenders []*Candidate[T]
	for _, c := range candidates {
		if c.pinned && c == incumbent || !c.pinned && c.Object.GetDeletionTimestamp() == nil && c.Wants(cluster, namespace) {
			contenders = append(contenders, c)
		}
	}
	if len(contenders) == 0 {
		return nil
	}
	return slices.MinFunc(contenders, func(a, b *Candidate[T]) int {
		return cmp.Or(
			trueFirst(a.first, b.first),
			cmp.Compare(b.Object.GetClusterSelection().Priority, a.Object.GetClusterSelection().Priority),
			trueFirst(a == incumbent, b == incumbent),
			cmp.Compare(a.Object.GetName(), b.Object.GetName()),
			cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()),
		)
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
