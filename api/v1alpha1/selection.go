package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Selector is an object that selects Clusters: an add-on or a policy.
//
// +kubebuilder:object:generate=false
type Selector interface {
	metav1.Object
	runtime.Object
	GetClusterSelection() *ClusterSelection
}

// ClusterSelection says which Clusters an object is for, and how it ranks against other
// objects that select the same Cluster.
type ClusterSelection struct {
	// clusterSelector selects Clusters by label. An empty selector, {}, selects every
	// Cluster in this object's namespace.
	// +required
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// namespaceSelector selects the namespaces in which to look for Clusters, instead of
	// this object's own namespace. It is allowed only in Fleetwright's namespace. The owners
	// of the selected clusters can read any credentials that an add-on delivers.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// priority decides between objects that compete for one Cluster. The highest priority
	// wins. In a tie, the object that already has the Cluster wins, and then the first by
	// name. An object in Fleetwright's namespace wins over all others, unless it is
	// overridable.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// overridable makes an object in Fleetwright's namespace compete by priority with the
	// objects in a Cluster's own namespace, instead of always winning.
	// +optional
	Overridable bool `json:"overridable,omitempty"`
}

// ClusterNote names a Cluster that needs attention, and says why.
type ClusterNote struct {
	// cluster is the Cluster's namespace and name.
	// +required
	Cluster string `json:"cluster"`

	// reason is the cause in one word.
	// +required
	Reason string `json:"reason"`

	// message is the cause in full, with what to do about it.
	// +optional
	Message string `json:"message,omitempty"`
}

// MaxClusterNotes bounds the Clusters that one status lists.
const MaxClusterNotes = 5
