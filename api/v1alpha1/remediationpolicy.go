package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemediationPolicy makes Fleetwright evaluate the MachineHealthChecks of the selected
// clusters. In Enforce mode, Fleetwright also repairs their nodes in place of Cluster
// API's controller, by the policy's rules and within its budget. A Cluster has at most
// one policy. Fleetwright does not touch the MachineHealthChecks of a Cluster that has
// no policy.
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

	// spec selects the clusters, and says whether and how to repair their nodes.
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

	// mode is Observe or Enforce. Observe records what Fleetwright would do, and changes
	// nothing. Enforce pauses the clusters' MachineHealthChecks for Cluster API's
	// controller, and does that controller's work. While Fleetwright is down, only the
	// standby repairs clusters in Enforce mode.
	// +optional
	// +kubebuilder:default=Observe
	Mode RemediationMode `json:"mode,omitempty"`

	// suspend stops every repair step, as a freeze does. The MachineHealthChecks stay
	// claimed, so Cluster API's controller does not run them either.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// rules say what to do about each cause. The first rule that matches is used. If no rule
	// matches a failed MachineHealthCheck, the step is Replace, or the MachineHealthCheck's
	// own templateRef if it has one.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Rules []RepairRule `json:"rules,omitempty"`

	// budget limits how many nodes are repaired, and how fast.
	// +optional
	Budget RepairBudget `json:"budget,omitempty,omitzero"`

	// breaker stops repairs when many nodes fail together.
	// +optional
	Breaker Breaker `json:"breaker,omitempty,omitzero"`

	// standby lets Cluster API's controller repair an isolated failure while no Fleetwright
	// manager runs.
	// +optional
	Standby Standby `json:"standby,omitempty,omitzero"`

	// maintenanceWindows are the only times at which a Drain, PowerCycle, External or
	// Replace step may start. If the list is empty, steps may start at any time.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MaintenanceWindows []MaintenanceWindow `json:"maintenanceWindows,omitempty"`

	// replacements slows down, and then stops, replacements in a pool whose new Machines
	// keep failing.
	// +optional
	Replacements ReplacementLimits `json:"replacements,omitempty,omitzero"`

	// hosts says what happens to a host that keeps needing repair.
	// +optional
	Hosts HostLimits `json:"hosts,omitempty,omitzero"`

	// rolloutHold is the longest time that a repair waits for an add-on update in its
	// cluster, since the update may have caused the failure. The default is 30m.
	// +optional
	RolloutHold Duration `json:"rolloutHold,omitempty"`

	// healthyFor is how long all causes must be clear before a node counts as recovered. The
	// default is 2m.
	// +optional
	HealthyFor Duration `json:"healthyFor,omitempty"`

	// reconnectGrace is how long Fleetwright waits before it judges any node, after an
	// unreachable cluster becomes reachable again. The default is 2m.
	// +optional
	ReconnectGrace Duration `json:"reconnectGrace,omitempty"`
}

// Standby configures a second MachineHealthCheck next to each claimed
// MachineHealthCheck. Cluster API's controller runs it. It leaves out the Machines that
// have an incident.
type Standby struct {
	// enabled says whether Fleetwright creates standby MachineHealthChecks. The default is
	// true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// after is added to each timeout of a MachineHealthCheck to give the standby's timeout.
	// The default is 30m, and the minimum is 1s.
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

	// healthChecks counts the MachineHealthChecks of these clusters.
	// +optional
	HealthChecks int32 `json:"healthChecks"`

	// claimedHealthChecks counts the MachineHealthChecks that this policy has taken over,
	// and that Cluster API's controller has stopped running.
	// +optional
	ClaimedHealthChecks int32 `json:"claimedHealthChecks"`

	// standbyHealthChecks counts the standbys of the claimed MachineHealthChecks.
	// +optional
	StandbyHealthChecks int32 `json:"standbyHealthChecks"`

	// noStandby lists a few of the clusters in which a MachineHealthCheck has no working
	// standby. Either the policy's rules or maintenance windows allow no standby, or
	// somebody has paused the standby.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	NoStandby []ClusterNote `json:"noStandby,omitempty"`

	// openIncidents counts this policy's Remediations that have not ended.
	// +optional
	OpenIncidents int32 `json:"openIncidents"`

	// openBreakers lists the breakers that are open in mode Enforce, the widest first,
	// whether or not they hold a repair yet. It has at most 50.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	OpenBreakers []OpenBreaker `json:"openBreakers,omitempty"`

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

	// superseded lists a few of the selected clusters that another policy governs. Each
	// message names that policy.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Superseded []ClusterNote `json:"superseded,omitempty"`
}

// MaxOpenBreakers is the most breakers that a policy's status lists.
const MaxOpenBreakers = 50

// OpenBreaker is a breaker behind which no disruptive step starts.
type OpenBreaker struct {
	// scope says whose repairs the breaker holds.
	// +required
	Scope BreakerScope `json:"scope"`

	// name is the Cluster's namespace and name, or the failure domain's name. It is unset
	// for the scope total.
	// +optional
	Name string `json:"name,omitempty"`

	// message says why the breaker is open, and how to resume repairs.
	// +required
	Message string `json:"message"`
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
