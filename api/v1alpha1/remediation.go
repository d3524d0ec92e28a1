package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Remediation records one incident on one node: its causes, the steps taken and the
// outcome. Fleetwright writes it, and it outlives the Machine. The record is in the
// spec, because clusterctl move drops status.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:selectablefield:JSONPath=`.spec.clusterName`
// +kubebuilder:selectablefield:JSONPath=`.spec.machineName`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Cause",type=string,JSONPath=`.spec.causes[0].reason`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.spec.steps[-1:].action`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.spec.detectedAt`
// +kubebuilder:printcolumn:name="Slot",type=string,JSONPath=`.spec.slot`,priority=1
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=`.spec.machineName`,priority=1
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.nodeName`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].message`,priority=1
type Remediation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record of the incident.
	// +required
	Spec RemediationSpec `json:"spec"`

	// status says what the incident waits for.
	// +optional
	Status RemediationStatus `json:"status,omitempty,omitzero"`
}

// RemediationSpec is the record of an incident.
type RemediationSpec struct {
	// clusterName names the Cluster, in this namespace. Immutable.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="clusterName is immutable"
	ClusterName string `json:"clusterName"`

	// machineName names the Machine, in this namespace.
	// +optional
	MachineName string `json:"machineName,omitempty"`

	// nodeName names the Node, if the Machine had one.
	// +optional
	NodeName string `json:"nodeName,omitempty"`

	// hostID identifies the host in its HostRecord. It is empty if the host cannot be
	// identified.
	// +optional
	HostID string `json:"hostID,omitempty"`

	// pool names the group that the Machine belongs to, such as MachineDeployment/workers.
	// +optional
	Pool string `json:"pool,omitempty"`

	// failureDomain is the Machine's failure domain.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// controlPlane is true for a Machine of the control plane.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// sequence numbers the recorded incidents of one Machine, starting at 1.
	// +required
	Sequence int32 `json:"sequence"`

	// policy names the RemediationPolicy that governs the incident.
	// +required
	Policy PolicyReference `json:"policy"`

	// namespaceUID is the UID that this namespace had when the policy last selected it. If
	// the namespace now has another UID, the incident has been moved since.
	// +optional
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`

	// mode is the policy's mode. Under Observe, the steps are what Fleetwright
	// would have done.
	// +required
	Mode RemediationMode `json:"mode"`

	// detectedAt is when the incident was opened.
	// +required
	DetectedAt metav1.Time `json:"detectedAt"`

	// causes lists what was wrong when the incident was opened, and any causes that have
	// appeared since.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Causes []Cause `json:"causes"`

	// plan is the rule that the incident follows.
	// +required
	Plan RepairPlan `json:"plan"`

	// awaitsAdmission is true while the plan's first step is due, according to fresh
	// evidence, and waits to be admitted.
	// +optional
	AwaitsAdmission bool `json:"awaitsAdmission,omitempty"`

	// slot is the part of the budget that the incident holds, if any.
	// +optional
	Slot BudgetSlot `json:"slot,omitempty"`

	// steps lists the steps that have started. Each step is recorded before it is taken.
	// +optional
	// +listType=atomic
	Steps []StepRecord `json:"steps,omitempty"`

	// setback is set while the plan's first step waits for a retry, after an attempt that
	// made no progress.
	// +optional
	Setback *Setback `json:"setback,omitempty"`

	// clearSince is the time since which all causes have been observed to be clear.
	// +optional
	ClearSince *metav1.Time `json:"clearSince,omitempty"`

	// machineDeletingSince is when the Machine's owner began to delete the Machine as a
	// repair.
	// +optional
	MachineDeletingSince *metav1.Time `json:"machineDeletingSince,omitempty"`

	// replacement is set once the Machine has been deleted at Fleetwright's request.
	// +optional
	Replacement *Replacement `json:"replacement,omitempty"`

	// outcome is how the incident ended. It is unset while the incident is open.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// endedAt is when the incident ended.
	// +optional
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
}

// PolicyReference names a RemediationPolicy.
type PolicyReference struct {
	// namespace is the policy's namespace.
	// +required
	Namespace string `json:"namespace"`

	// name is the policy's name.
	// +required
	Name string `json:"name"`
}

func (r PolicyReference) String() string { return r.Namespace + "/" + r.Name }

// Cause is one thing that was wrong with a node.
type Cause struct {
	// healthCheck names the MachineHealthCheck that failed.
	// +optional
	HealthCheck string `json:"healthCheck,omitempty"`

	// condition is the Node condition that was True, if the cause is a signal.
	// +optional
	Condition corev1.NodeConditionType `json:"condition,omitempty"`

	// reason is the cause in one word.
	// +required
	Reason string `json:"reason"`

	// message is the cause in full.
	// +optional
	Message string `json:"message,omitempty"`
}

// The keys of the causes that are not signals.
const (
	HealthCheckCause = "HealthCheck"
	QuarantineCause  = "Quarantine"
)

// Key returns a key that is the same for causes that appear and clear together.
func (c Cause) Key() string {
	switch {
	case c.HealthCheck != "":
		return HealthCheckCause
	case c.Condition != "":
		return string(c.Condition)
	}
	return QuarantineCause
}

// Outcome is how an incident ended.
//
// +kubebuilder:validation:Enum=Replaced;ReplacementFailed;Recovered;MachineDeleted;Released
type Outcome string

const (
	// OutcomeReplaced means that the Machine was deleted after Fleetwright asked for a
	// replacement.
	OutcomeReplaced Outcome = "Replaced"
	// OutcomeReplacementFailed means that the Machine was deleted, and the new Machine did
	// not become Ready.
	OutcomeReplacementFailed Outcome = "ReplacementFailed"
	// OutcomeRecovered means every cause was clear for long enough.
	OutcomeRecovered Outcome = "Recovered"
	// OutcomeMachineDeleted means that the Machine was deleted, but not at Fleetwright's
	// request.
	OutcomeMachineDeleted Outcome = "MachineDeleted"
	// OutcomeReleased means Fleetwright stopped being in charge of the Machine.
	OutcomeReleased Outcome = "Released"
)

// RemediationStatus says what an incident waits for.
type RemediationStatus struct {
	// conditions holds the condition Progressing. While the incident is open, it is True and
	// says what the incident waits for. Once the incident has ended, it is False and gives
	// the outcome.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// heldBy is set while the incident waits for something that also stops the repair of
	// other nodes: an open breaker, or too many failed replacements in its pool.
	// +optional
	HeldBy SharedHold `json:"heldBy,omitempty"`

	// breakerScope says whose repairs the breaker holds, while heldBy is Breaker.
	// +optional
	BreakerScope BreakerScope `json:"breakerScope,omitempty"`

	// awaitedApproval is the step that waits for a person's approval, if any.
	// +optional
	AwaitedApproval Action `json:"awaitedApproval,omitempty"`

	// deadline is when the current step's timeout ends. It is unset if no step is under way,
	// and once a step goes on after its timeout. The condition's message says what follows.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
}

// BreakerScope is the nodes whose repairs a breaker holds.
//
// +kubebuilder:validation:Enum=cluster;failureDomain;total
type BreakerScope string

// The scopes of a breaker, as breaker.maxFailing names them.
const (
	BreakerScopeCluster       BreakerScope = "cluster"
	BreakerScopeFailureDomain BreakerScope = "failureDomain"
	BreakerScopeTotal         BreakerScope = "total"
)

// SharedHold is something that holds the repair of several nodes.
//
// +kubebuilder:validation:Enum=Breaker;FailedReplacements
type SharedHold string

const (
	// HeldByBreaker means that too many nodes have failed together.
	HeldByBreaker SharedHold = "Breaker"
	// HeldByFailedReplacements means that the last new Machines of the pool did not become Ready.
	HeldByFailedReplacements SharedHold = "FailedReplacements"
)

// RemediationList is a list of Remediation objects.
//
// +kubebuilder:object:root=true
type RemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Remediation `json:"items"`
}

// ClusterKey names the Cluster that has the node.
func (r *Remediation) ClusterKey() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Spec.ClusterName}
}
