package slots

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// Candidate is an add-on with its selectors compiled.
type Candidate = selection.Candidate[v1alpha1.Addon]

// Contest is the add-ons that have one slot in common. Rollout, delivery, render and diff
// all choose a winner through it.
type Contest struct {
	managerNamespace string
	candidates       []*Candidate
	// references names each of the candidates.
	references []v1alpha1.AddonReference
}

// NewContest returns a contest with no add-ons.
func NewContest(managerNamespace string) *Contest {
	return &Contest{managerNamespace: managerNamespace}
}

// Add enters an add-on, and returns its candidate. A suspended add-on keeps the Clusters that
// it has, and takes no others.
func (c *Contest) Add(kind addon.Kind, object v1alpha1.Addon, suspended bool) *Candidate {
	candidate := selection.NewCandidate(object, suspended, c.managerNamespace)
	c.candidates = append(c.candidates, candidate)
	c.references = append(c.references, kind.Reference(object))
	return candidate
}

// Find returns an add-on of the contest, or nil.
func (c *Contest) Find(ref v1alpha1.AddonReference) *Candidate {
	index := slices.Index(c.references, ref)
	if index < 0 {
		return nil
	}
	return c.candidates[index]
}

// Winner names the add-on that has the slot in a Cluster, if any has. current is the slot's
// ClusterAddon, or nil.
func (c *Contest) Winner(current *v1alpha1.ClusterAddon, cluster *clusterv1.Cluster, namespace *corev1.Namespace) (v1alpha1.AddonReference, bool) {
	var incumbent *Candidate
	if current != nil {
		incumbent = c.Find(current.Spec.Addon)
		if current.Spec.Removal == nil && mayBeInTransit(current, incumbent, namespace) {
			return current.Spec.Addon, true
		}
	}
	winner := selection.Winner(c.candidates, incumbent, cluster, namespace)
	if winner == nil {
		return v1alpha1.AddonReference{}, false
	}
	return c.references[slices.Index(c.candidates, winner)], true
}

// mayBeInTransit reports whether a ClusterAddon's add-on may only seem to have let go. It then
// keeps the slot: a rival would otherwise replace it, only to be replaced again. incumbent
// is nil if that add-on is missing.
func mayBeInTransit(current *v1alpha1.ClusterAddon, incumbent *Candidate, namespace *corev1.Namespace) bool {
	if incumbent == nil {
		// A move goes one namespace at a time.
		return current.Spec.Addon.Namespace != namespace.Name
	}
	// A deleted add-on may only be going with its namespace or its CRD.
	isGoing := reconcile.IsMoving(incumbent.Object) || incumbent.Object.GetDeletionTimestamp() != nil
	// A move makes the namespace anew, without the labels that a namespaceSelector needs.
	bothUIDsAreKnown := current.Spec.NamespaceUID != "" && namespace.UID != ""
	namespaceIsNew := bothUIDsAreKnown && current.Spec.NamespaceUID != namespace.UID
	return isGoing || (namespaceIsNew && !incumbent.Reaches(namespace))
}
