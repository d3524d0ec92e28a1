package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// MaxProfiles is how many AgentProfiles one NodeAgent may have.
const MaxProfiles = 64

// AgentProfile gives a NodeAgent different settings on some nodes. A node has at most
// one profile. If two profiles select the same node, the older profile wins.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name may have 63 characters at most: nodes are labelled with it"
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=`.spec.agent`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters.applied`
// +kubebuilder:printcolumn:name="Rejected",type=integer,JSONPath=`.status.clusters.rejected`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type AgentProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which nodes get which settings.
	// +required
	Spec AgentProfileSpec `json:"spec"`

	// status reports where the profile is in effect.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status AgentProfileStatus `json:"status,omitempty,omitzero"`
}

// AgentProfileSpec is the spec of an AgentProfile.
type AgentProfileSpec struct {
	// agent names the NodeAgent, in this namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Agent string `json:"agent"`

	ProfileSettings `json:",inline"`
}

// ProfileSettings are the part of a profile that its agent's revisions store.
type ProfileSettings struct {
	// nodeSelector selects Nodes by label. An empty selector, {}, selects all Nodes.
	// +required
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`

	// clusterSelector limits the profile to some of the agent's Clusters.
	// +optional
	ClusterSelector metav1.LabelSelector `json:"clusterSelector,omitempty,omitzero"`

	// override is a strategic merge patch of the agent's pod template, so its top-level
	// fields are metadata and spec. Containers, env and volumes are merged by name.
	// Tolerations are replaced whole.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Override *runtime.RawExtension `json:"override,omitempty"`

	// updateStrategy replaces the NodeAgent's update strategy on these nodes.
	// +optional
	UpdateStrategy *appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitempty"`

	// features replace the features of a Datadog agent on these nodes.
	// +optional
	Features ProfileFeatures `json:"features,omitempty,omitzero"`
}

// ProfileFeatures are the Datadog features that may differ between nodes.
type ProfileFeatures struct {
	// gpu makes the agent collect metrics from NVIDIA GPUs directly.
	// +optional
	GPU *GPUFeature `json:"gpu,omitempty"`
}

// AgentProfileStatus is the status of an AgentProfile.
type AgentProfileStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// clusters counts the agent's clusters that the profile selects.
	// +optional
	Clusters ProfileClusterCounts `json:"clusters"`

	// nodes counts the nodes that have the profile.
	// +optional
	Nodes int32 `json:"nodes"`

	// pods counts the profile's pods.
	// +optional
	Pods PodCounts `json:"pods"`

	// overlaps lists a few of the clusters in which this profile and an older profile select
	// the same node. Clusters in which this profile is rejected come first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Overlaps []ClusterOverlap `json:"overlaps,omitempty"`
}

// ProfileClusterCounts counts a profile's clusters.
type ProfileClusterCounts struct {
	// selected counts the clusters that the profile selects.
	// +optional
	Selected int32 `json:"selected"`

	// applied counts the clusters in which the profile is in effect.
	// +optional
	Applied int32 `json:"applied"`

	// rejected counts the clusters in which the profile is not in effect, because it
	// overlaps an older profile.
	// +optional
	Rejected int32 `json:"rejected"`
}

// ClusterOverlap is an overlap in one Cluster.
type ClusterOverlap struct {
	// cluster is the Cluster's namespace and name.
	// +required
	Cluster string `json:"cluster"`

	Overlap `json:",inline"`
}

// Overlap is a node that both a profile and an older profile select.
type Overlap struct {
	// profile names the older profile, which keeps the node.
	// +required
	Profile string `json:"profile"`

	// node names a node that both profiles select.
	// +required
	Node string `json:"node"`

	// rejected is true if the younger profile gets no nodes in this cluster. It is false if
	// the younger profile was already running when the shared node appeared. The younger
	// profile then keeps its other nodes.
	// +optional
	Rejected bool `json:"rejected"`
}

// AgentProfileList is a list of AgentProfile objects.
//
// +kubebuilder:object:root=true
type AgentProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentProfile `json:"items"`
}
