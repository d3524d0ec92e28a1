package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Addon is what every add-on kind has in common.
//
// +kubebuilder:object:generate=false
type Addon interface {
	Selector
	GetAddonSpec() *AddonSpec
	GetAddonStatus() *AddonStatus
	// GetSettings returns the part of the spec that decides the delivered objects.
	GetSettings() Settings
}

// Follower is an add-on that may want only the clusters in which an agent has
// acceleratedCompute.
//
// +kubebuilder:object:generate=false
type Follower interface {
	// FollowedSlot returns that agent's slot, or "".
	FollowedSlot() string
}

// AddonSpec is the part of an add-on's spec that decides where and when it
// runs.
//
// +kubebuilder:validation:XValidation:rule="has(self.slot) == has(oldSelf.slot) && (!has(self.slot) || self.slot == oldSelf.slot)",message="slot is immutable: it names the objects in the workload clusters",fieldPath=".slot"
type AddonSpec struct {
	ClusterSelection `json:",inline"`

	// slot is the place this add-on takes in a cluster. A cluster runs one
	// add-on in each slot, and a change of add-on within a slot is an update in
	// place. The default is cni-plugins for a CNIPluginSet, dcgm-exporter for a
	// DCGMExporter, node-metrics for a NodeMetricsSet, datadog for a Datadog
	// agent, and otherwise the kind in lower case, a dash and the name. Immutable.
	// +optional
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Slot string `json:"slot,omitempty"`

	// overrides change settings for some clusters. All that match apply, in
	// order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Overrides []Override `json:"overrides,omitempty"`

	// rollout says how a new revision reaches the clusters.
	// +optional
	Rollout Rollout `json:"rollout,omitempty,omitzero"`

	// dependsOn names slots that must be ready in a cluster before this add-on is
	// installed or updated there.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=48
	DependsOn []string `json:"dependsOn,omitempty"`

	// removal says what happens in a cluster that this add-on no longer
	// selects, and everywhere when it is deleted.
	// +optional
	Removal Removal `json:"removal,omitempty,omitzero"`

	// suspend holds the add-on as it is: no new revision, no new cluster, no step
	// of a rollout and no removal. Drift is still repaired; a freeze stops that too.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Override changes an add-on's settings for some clusters.
type Override struct {
	// clusterSelector selects the Clusters that get the patch.
	// +required
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// namespaces limits the override to Clusters in these namespaces. In an
	// add-on with a namespaceSelector, it is required if the patch brings in a
	// Secret, or a key of a Secret, that the spec does not use: a tenant chooses
	// its Clusters' labels, but not their namespace.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	Namespaces []string `json:"namespaces,omitempty"`

	// patch is a JSON merge patch of the spec: objects merge, lists are
	// replaced whole and null restores a default. It may set the add-on's own
	// fields, and images, targetNamespace, adopt, ignore and recreate.
	// +required
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch runtime.RawExtension `json:"patch"`
}

// RemovalPolicy says whether delivered objects go with their add-on.
//
// +kubebuilder:validation:Enum=Delete;Orphan
type RemovalPolicy string

// The removal policies.
const (
	RemovalDelete RemovalPolicy = "Delete"
	RemovalOrphan RemovalPolicy = "Orphan"
)

// DefaultGracePeriod is the wait before a removal unless one is set.
const DefaultGracePeriod = 2 * time.Minute

// Removal says how an add-on leaves a cluster.
type Removal struct {
	// policy is Delete, to delete the delivered objects, or Orphan, to leave
	// them running unmanaged. The default is Orphan for a CNIPluginSet and a
	// ManifestBundle, which may be the cluster's network, and otherwise Delete.
	// +optional
	Policy RemovalPolicy `json:"policy,omitempty"`

	// gracePeriod is how long a removal waits, such as 30s or 1h. A cluster
	// that is selected again in that time loses nothing. Objects that a change
	// of the Cluster leaves over wait as long. The default is 2m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$') && duration(self) <= duration('8760h')",message="must be a duration such as 30s, 2m or 1h, and at most a year"
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`

	DeletionScope `json:",inline"`
}

// Grace returns the grace period, set or defaulted.
func (r Removal) Grace() time.Duration {
	if r.GracePeriod == nil {
		return DefaultGracePeriod
	}
	return r.GracePeriod.Duration
}

// DeletionScope opts in to deleting what a rollback could not bring back. It
// holds for removal and for pruning.
type DeletionScope struct {
	// deleteData lets volume claims, volumes and snapshots be deleted, and also
	// their owners, Secrets with keys that others wrote, and objects that are
	// marked to be kept. By default they stay, and are listed as retained.
	// +optional
	DeleteData bool `json:"deleteData,omitempty"`

	// deleteCRDs lets CustomResourceDefinitions be deleted, and with them every
	// object of their kind. By default they are left.
	// +optional
	DeleteCRDs bool `json:"deleteCRDs,omitempty"`

	// deleteNamespaces lets Namespaces be deleted, and with them all they hold.
	// By default they are left. One that another slot uses, or that Fleetwright
	// did not create, is always left.
	// +optional
	DeleteNamespaces bool `json:"deleteNamespaces,omitempty"`
}

// AddonStatus is the status of every add-on kind.
type AddonStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// slot is the slot in use, whether set or defaulted.
	// +optional
	Slot string `json:"slot,omitempty"`

	// revision is the revision that the selected clusters should run.
	// +optional
	Revision string `json:"revision,omitempty"`

	// rollout says how far that has come.
	// +optional
	Rollout RolloutStatus `json:"rollout,omitempty,omitzero"`

	// clusters counts clusters by state.
	// +optional
	Clusters ClusterCounts `json:"clusters"`

	// notReady lists a few of the clusters that are not ready, failures first.
	// The ClusterAddons have them all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	NotReady []ClusterNote `json:"notReady,omitempty"`

	// superseded lists a few of the selected clusters in which another add-on
	// has the slot, and names it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Superseded []ClusterNote `json:"superseded,omitempty"`

	// retained lists a few of the clusters that keep objects which have left the
	// add-on. The ClusterAddons list the objects.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Retained []ClusterNote `json:"retained,omitempty"`
}

// ClusterCounts counts an add-on's clusters. Each selected cluster is ready,
// progressing, failed, unknown or superseded.
type ClusterCounts struct {
	// selected counts the clusters that the selectors match.
	// +optional
	Selected int32 `json:"selected"`

	// ready counts clusters that run the current revision and are ready.
	// +optional
	Ready int32 `json:"ready"`

	// progressing counts clusters that are on their way.
	// +optional
	Progressing int32 `json:"progressing"`

	// failed counts clusters in which somebody has to act.
	// +optional
	Failed int32 `json:"failed"`

	// unknown counts clusters that are unreachable, paused or frozen.
	// +optional
	Unknown int32 `json:"unknown"`

	// superseded counts clusters in which another add-on has the slot.
	// +optional
	Superseded int32 `json:"superseded"`

	// removing counts clusters that the add-on has yet to leave.
	// +optional
	Removing int32 `json:"removing"`
}

// AddonReference names an add-on.
type AddonReference struct {
	// kind is the add-on's kind.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// namespace is the add-on's namespace.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// name is the add-on's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

func (r AddonReference) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }
