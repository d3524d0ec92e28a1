package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeAgent runs an agent on the nodes of the selected clusters. The agent is either
// your own pod, or the Datadog agent with its cluster agent and checks runners. An
// AgentProfile gives some nodes different settings.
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
type NodeAgent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to deliver, and to which clusters.
	// +required
	Spec NodeAgentSpec `json:"spec"`

	// status reports the progress of delivery.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status NodeAgentStatus `json:"status,omitempty,omitzero"`
}

// NodeAgentSpec is the spec of a NodeAgent.
//
// +kubebuilder:validation:XValidation:rule="has(self.template) != has(self.datadog)",message="set either template, the pod to run, or datadog",fieldPath=".template"
// +kubebuilder:validation:XValidation:rule="has(self.slot) || has(self.datadog) == has(oldSelf.datadog)",message="a change between template and datadog would change the default slot: make a new NodeAgent",fieldPath=".datadog"
type NodeAgentSpec struct {
	AddonSpec         `json:",inline"`
	NodeAgentSettings `json:",inline"`
}

// NodeAgentSettings decide what a NodeAgent delivers.
type NodeAgentSettings struct {
	DeliverySettings `json:",inline"`

	// datadog runs the Datadog agent.
	// +optional
	Datadog *Datadog `json:"datadog,omitempty"`

	// template is the agent's pod, as in a DaemonSet: see "kubectl explain
	// daemonset.spec.template". Fleetwright adds the labels that select it.
	// +optional
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`

	// updateStrategy says how pods are replaced within a cluster, as in a DaemonSet.
	// maxSurge is refused, because a node must never run two agents.
	// +optional
	UpdateStrategy *appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitempty"`

	// acceleratedCompute asks for GPU metrics. A DCGMExporter whose followAgent names this
	// agent's slot runs in the clusters where this field is true.
	// +optional
	AcceleratedCompute bool `json:"acceleratedCompute,omitempty"`
}

// GetClusterSelection implements Selector.
func (a *NodeAgent) GetClusterSelection() *ClusterSelection { return &a.Spec.ClusterSelection }

// GetAddonSpec implements Addon.
func (a *NodeAgent) GetAddonSpec() *AddonSpec { return &a.Spec.AddonSpec }

// GetAddonStatus implements Addon.
func (a *NodeAgent) GetAddonStatus() *AddonStatus { return &a.Status.AddonStatus }

// GetSettings implements Addon.
func (a *NodeAgent) GetSettings() Settings { return &a.Spec.NodeAgentSettings }

// NodeAgentList is a list of NodeAgent objects.
//
// +kubebuilder:object:root=true
type NodeAgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeAgent `json:"items"`
}
