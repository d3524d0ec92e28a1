package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Remediation is one incident on one node: its causes, the steps taken and the
// outcome. Fleetwright writes it. It outlives the Machine, and the record is in
// the spec because clusterctl move drops status.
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

	// hostID names the host in its HostRecord, if it can be told.
	// +optional
	HostID string `json:"hostID,omitempty"`

	// pool is what makes Machines like this one, such as MachineDeployment/workers.
	// +optional
	Pool string `json:"pool,omitempty"`

	// failureDomain is the Machine's.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// controlPlane is true for a Machine of the control plane.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// sequence numbers the incidents on record for one Machine, from 1.
	// +required
	Sequence int32 `json:"sequence"`

	// policy is the RemediationPolicy in charge.
	// +required
	Policy PolicyReference `json:"policy"`

	// namespaceUID is that of the Namespace when the policy last reached it. Another
	// UID shows that the incident has been moved since.
	// +optional
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`

	// mode is the policy's mode. Under Observe, the steps are what Fleetwright
	// would have done.
	// +required
	Mode RemediationMode `json:"mode"`

	// detectedAt is when the incident was opened.
	// +required
	DetectedAt metav1.Time `json:"detectedAt"`

	// causes are what was wrong at that time, and what has joined it since.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Causes []Cause `json:"causes"`

	// plan is the rule that the incident follows.
	// +required
	Plan RepairPlan `json:"plan"`

	// awaitsAdmission is true while the plan's first step is due, on fresh evidence.
	// +optional
	AwaitsAdmission bool `json:"awaitsAdmission,omitempty"`

	// slot is the part of the budget that the incident holds, if any.
	// +optional
	Slot BudgetSlot `json:"slot,omitempty"`

	// steps are the steps begun so far. Each is recorded before it is taken.
	// +optional
	// +listType=atomic
	Steps []StepRecord `json:"steps,omitempty"`

	// setback is set while the plan's first step has been tried, has made no progress,
	// and is to be tried again.
	// +optional
	Setback *Setback `json:"setback,omitempty"`

	// clearSince is since when every cause has been seen to be clear.
	// +optional
	ClearSince *metav1.Time `json:"clearSince,omitempty"`

	// machineDeletingSince is when the owner began to delete the Machine as a repair.
	// +optional
	MachineDeletingSince *metav1.Time `json:"machineDeletingSince,omitempty"`

	// replacement is set once the Machine has gone at Fleetwright's request.
	// +optional
	Replacement *Replacement `json:"replacement,omitempty"`

	// outcome is how the incident ended. It is unset while it is open.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// endedAt is when it ended.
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

	// condition is the signal that was True.
	// +optional
	Condition corev1.NodeConditionType `json:"condition,omitempty"`

	// reason is the cause in one word.
	// +required
	Reason string `json:"reason"`

	// message is the cause in full.
	// +optional
	Message string `json:"message,omitempty"`
}

// The keys of the causes that are no signals.
const (
	HealthCheckCause = "HealthCheck"
	QuarantineCause  = "Quarantine"
)

// Key is the same for causes that come and go together.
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
	// OutcomeReplaced means the Machine went after Fleetwright asked for that.
	OutcomeReplaced Outcome = "Replaced"
	// OutcomeReplacementFailed means it went, and the new Machine did not become Ready.
	OutcomeReplacementFailed Outcome = "ReplacementFailed"
	// OutcomeRecovered means every cause was clear for long enough.
	OutcomeRecovered Outcome = "Recovered"
	// OutcomeMachineDeleted means the Machine went, but not at Fleetwright's request.
	OutcomeMachineDeleted Outcome = "MachineDeleted"
	// OutcomeReleased means Fleetwright stopped being in charge of the Machine.
	OutcomeReleased Outcome = "Released"
)

// RemediationStatus says what an incident waits for.
type RemediationStatus struct {
	// conditions has Progressing. It is True while the incident is open, with
	// what it waits for, and False once it has ended, with the outcome.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// heldBy is set while the incident waits for something that holds other nodes too:
	// an open breaker, or too many failed replacements in its pool.
	// +optional
	HeldBy SharedHold `json:"heldBy,omitempty"`
}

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
