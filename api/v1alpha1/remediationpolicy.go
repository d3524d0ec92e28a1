package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemediationPolicy has Fleetwright evaluate the MachineHealthChecks of the
// selected clusters and, if told to, repair their nodes by rules and within a
// budget, in place of Cluster API's own controller. A Cluster has one policy; without one, Fleetwright does not touch
// its health checks.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name="Checks",type=integer,JSONPath=`.status.healthChecks`
// +kubebuilder:printcolumn:name="Claimed",type=integer,JSONPath=`.status.claimedHealthChecks`
// +kubebuilder:printcolumn:name="Incidents",type=integer,JSONPath=`.status.openIncidents`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type RemediationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which clusters to look after, and whether to act.
	// +required
	Spec RemediationPolicySpec `json:"spec"`

	// status says whether the policy is in effect.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status RemediationPolicyStatus `json:"status,omitempty,omitzero"`
}

// RemediationMode says whether Fleetwright acts on its verdicts.
//
// +kubebuilder:validation:Enum=Observe;Enforce
type RemediationMode string

// The remediation modes.
const (
	ModeObserve RemediationMode = "Observe"
	ModeEnforce RemediationMode = "Enforce"
)

// RemediationPolicySpec is the spec of a RemediationPolicy.
type RemediationPolicySpec struct {
	ClusterSelection `json:",inline"`

	// mode Observe records what Fleetwright would do and changes nothing.
	// Enforce pauses the clusters' MachineHealthChecks for Cluster API's
	// controller and does its work; while Fleetwright is down, only the standby
	// repairs those clusters.
	// +optional
	// +kubebuilder:default=Observe
	Mode RemediationMode `json:"mode,omitempty"`

	// suspend stops every step, as a freeze does. Health checks stay claimed.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// rules say what to do about each cause, and the first that matches counts. A
	// failed health check that none matches gets Replace, or its own templateRef.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Rules []RepairRule `json:"rules,omitempty"`

	// budget bounds the repairs.
	// +optional
	Budget RepairBudget `json:"budget,omitempty,omitzero"`

	// breaker holds repairs where many nodes fail together.
	// +optional
	Breaker Breaker `json:"breaker,omitempty,omitzero"`

	// standby lets Cluster API repair a lone failure while no manager runs.
	// +optional
	Standby Standby `json:"standby,omitempty,omitzero"`

	// maintenanceWindows, if there are any, are the only times at which a Drain,
	// PowerCycle, External or Replace starts.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MaintenanceWindows []MaintenanceWindow `json:"maintenanceWindows,omitempty"`

	// replacements slow and then stop the replacing in a pool whose new Machines fail.
	// +optional
	Replacements ReplacementLimits `json:"replacements,omitempty,omitzero"`

	// hosts say what happens to a host that keeps needing repair.
	// +optional
	Hosts HostLimits `json:"hosts,omitempty,omitzero"`

	// rolloutHold is the longest that a repair waits for a change of an add-on in its
	// cluster, which may be the cause. The default is 30m.
	// +optional
	RolloutHold Duration `json:"rolloutHold,omitempty"`

	// healthyFor is how long every cause must be clear before a node has
	// recovered. The default is 2m.
	// +optional
	HealthyFor Duration `json:"healthyFor,omitempty"`

	// reconnectGrace is how long there are no verdicts after a cluster comes back.
	// The default is 2m.
	// +optional
	ReconnectGrace Duration `json:"reconnectGrace,omitempty"`
}

// Standby is a second MachineHealthCheck beside each claimed one. Cluster API's
// controller runs it, and it leaves out the Machines that have an incident.
type Standby struct {
	// enabled is true by default.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// after is how much longer the standby's timeouts are than the health check's.
	// The default is 30m, and the least is 1s.
	// +optional
	After Duration `json:"after,omitempty"`
}

// RemediationPolicyStatus is the status of a RemediationPolicy.
type RemediationPolicyStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// clusters counts the clusters that this policy governs.
	// +optional
	Clusters int32 `json:"clusters"`

	// healthChecks counts their MachineHealthChecks.
	// +optional
	HealthChecks int32 `json:"healthChecks"`

	// claimedHealthChecks counts the MachineHealthChecks that Cluster API's
	// controller has let go of for this policy.
	// +optional
	ClaimedHealthChecks int32 `json:"claimedHealthChecks"`

	// standbyHealthChecks counts the standbys beside them.
	// +optional
	StandbyHealthChecks int32 `json:"standbyHealthChecks"`

	// noStandby lists a few of the clusters in which the policy's rules or windows
	// leave a health check without a standby, or somebody has paused the standby.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	NoStandby []ClusterNote `json:"noStandby,omitempty"`

	// openIncidents counts this policy's Remediations that have not ended.
	// +optional
	OpenIncidents int32 `json:"openIncidents"`

	// notReady lists a few of the clusters in which the policy is not fully in
	// effect.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	NotReady []ClusterNote `json:"notReady,omitempty"`

	// warnings lists a few of the clusters in which the policy is in effect, but
	// something keeps nodes from being repaired.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Warnings []ClusterNote `json:"warnings,omitempty"`

	// superseded lists a few of the selected clusters that another policy
	// governs, and names it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Superseded []ClusterNote `json:"superseded,omitempty"`
}

// GetClusterSelection implements Selector.
func (p *RemediationPolicy) GetClusterSelection() *ClusterSelection { return &p.Spec.ClusterSelection }

// RemediationPolicyList is a list of RemediationPolicy objects.
//
// +kubebuilder:object:root=true
type RemediationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RemediationPolicy `json:"items"`
}
