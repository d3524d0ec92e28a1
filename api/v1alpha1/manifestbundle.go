package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ManifestBundle delivers any manifests to the selected clusters, and corrects drift from
// them. They come from Git, an OCI registry, a URL, ConfigMaps or Secrets.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters.selected`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.clusters.ready`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Slot",type=string,JSONPath=`.status.slot`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ManifestBundle struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to deliver, and to which clusters.
	// +required
	Spec ManifestBundleSpec `json:"spec"`

	// status reports the progress of delivery.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status AddonStatus `json:"status,omitempty,omitzero"`
}

// ManifestBundleSpec is the spec of a ManifestBundle.
type ManifestBundleSpec struct {
	AddonSpec              `json:",inline"`
	ManifestBundleSettings `json:",inline"`
}

// ManifestBundleSettings decide what a ManifestBundle delivers.
type ManifestBundleSettings struct {
	DeliverySettings `json:",inline"`

	// sources lists the places that hold the manifests. While a source is missing, is empty or
	// cannot be parsed, the clusters keep what they have.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Sources []Source `json:"sources"`

	// template expands Go templates, such as "{{ .Cluster.Name }}", in the manifests'
	// strings. The manifests are parsed first, so a template must be in quotes. Its result is a
	// string, unless it ends in int, bool or list.
	// +optional
	Template bool `json:"template,omitempty"`
}

// GetClusterSelection implements Selector.
func (a *ManifestBundle) GetClusterSelection() *ClusterSelection { return &a.Spec.ClusterSelection }

// GetAddonSpec implements Addon.
func (a *ManifestBundle) GetAddonSpec() *AddonSpec { return &a.Spec.AddonSpec }

// GetAddonStatus implements Addon.
func (a *ManifestBundle) GetAddonStatus() *AddonStatus { return &a.Status }

// GetSettings implements Addon.
func (a *ManifestBundle) GetSettings() Settings { return &a.Spec.ManifestBundleSettings }

// ManifestBundleList is a list of ManifestBundle objects.
//
// +kubebuilder:object:root=true
type ManifestBundleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ManifestBundle `json:"items"`
}
