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

// Validate checks the selectors. Only an object in the manager's namespace may select Clusters in other namespaces.
func Validate(object v1alpha1.Selector, managerNamespace string) field.ErrorList {
	spec := object.GetClusterSelection()
	path := field.NewPath("spec")
	errs := ValidateSelector(&spec.ClusterSelector, path.Child("clusterSelector"))
	errs = append(errs, ValidateSelector(spec.NamespaceSelector, path.Child("namespaceSelector"))...)
	if spec.NamespaceSelector != nil && object.GetNamespace() != managerNamespace {
		message := "only objects in namespace " + managerNamespace + " may reach other namespaces"
		errs = append(errs, field.Forbidden(path.Child("namespaceSelector"), message))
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
	// Declines, if set, reports that the candidate does not want a Cluster that it selects.
	Declines func(*clusterv1.Cluster, *corev1.Namespace) bool

	clusters labels.Selector
	// namespaces is nil if the candidate reaches only its own namespace.
	namespaces labels.Selector
	// enforced is true for an object in the manager's namespace that is not overridable. It beats any priority.
	enforced bool
	// pinned is true if the candidate keeps the Clusters that it has, and takes no others.
	pinned bool
}

// NewCandidate compiles an object's selectors. An object that is suspended or
// invalid keeps its Clusters, and takes no others.
func NewCandidate[T v1alpha1.Selector](object T, suspended bool, managerNamespace string) *Candidate[T] {
	spec := object.GetClusterSelection()
	inManagerNamespace := object.GetNamespace() == managerNamespace
	isDeleted := object.GetDeletionTimestamp() != nil
	invalid := Validate(object, managerNamespace)

	c := &Candidate[T]{
		Object:   object,
		Invalid:  invalid,
		clusters: Compile(&spec.ClusterSelector),
		enforced: inManagerNamespace && !spec.Overridable,
		pinned:   suspended || (len(invalid) > 0 && !isDeleted),
	}

	if spec.NamespaceSelector != nil && inManagerNamespace {
		c.namespaces = Compile(spec.NamespaceSelector)
	}
	return c
}

// Matches reports whether a selector matches labels. An invalid selector matches nothing.
func Matches(selector *metav1.LabelSelector, set labels.Set) bool {
	return Compile(selector).Matches(set)
}

// Compile compiles a label selector. A nil or invalid selector matches nothing.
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
	if !c.Selects(cluster, namespace) {
		return false
	}
	return c.Declines == nil || !c.Declines(cluster, namespace)
}

// Winner returns the candidate that gets the Cluster, or nil if no candidate wants it.
// incumbent is the candidate that has the Cluster now, or nil. If two candidates
// tie even by name, the earlier in candidates wins.
func Winner[T v1alpha1.Selector](
	candidates []*Candidate[T], incumbent *Candidate[T], cluster *clusterv1.Cluster, namespace *corev1.Namespace,
) *Candidate[T] {
	var contenders []*Candidate[T]
	for _, c := range candidates {
		if c.contends(c == incumbent, cluster, namespace) {
			contenders = append(contenders, c)
		}
	}

	if len(contenders) == 0 {
		return nil
	}
	return slices.MinFunc(contenders, func(a, b *Candidate[T]) int {
		return cmp.Or(
			trueFirst(a.enforced, b.enforced),
			cmp.Compare(b.Object.GetClusterSelection().Priority, a.Object.GetClusterSelection().Priority),
			trueFirst(a == incumbent, b == incumbent),
			cmp.Compare(a.Object.GetName(), b.Object.GetName()),
			cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()),
		)
	})
}

// contends reports whether the candidate competes for a Cluster.
func (c *Candidate[T]) contends(isIncumbent bool, cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	if c.pinned {
		return isIncumbent
	}
	return c.Object.GetDeletionTimestamp() == nil && c.Wants(cluster, namespace)
}

// trueFirst orders true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
