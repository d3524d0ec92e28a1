package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Notifier sends a message when a rollout or a repair in its namespace needs a person, and
// another when that has ended.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:printcolumn:name="Format",type=string,JSONPath=`.spec.format`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.pending`
// +kubebuilder:printcolumn:name="Last-sent",type=date,JSONPath=`.status.lastSentAt`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Notifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what is sent, and where to.
	// +required
	Spec NotifierSpec `json:"spec"`

	// status says whether messages arrive.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status NotifierStatus `json:"status,omitempty,omitzero"`
}

// NotifierSpec is the spec of a Notifier.
type NotifierSpec struct {
	// format is Slack for one of Slack's incoming webhooks, or JSON for signed JSON.
	// +required
	Format NotifierFormat `json:"format"`

	// secretRef names a Secret in this namespace. Its key address has the URL. Its key token
	// has the signing key, which the format JSON requires. Its key ca.crt may have the
	// certificate authorities to trust.
	// +required
	SecretRef SecretReference `json:"secretRef"`

	// events lists the events to send. Each comes with its recovery. If the list is empty,
	// all events are sent.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Events []NotifierEvent `json:"events,omitempty"`

	// gateUnknownAfter is how long a gate must have had no answer for the event GateUnknown.
	// The default is 5m.
	// +optional
	GateUnknownAfter Duration `json:"gateUnknownAfter,omitempty"`
}

// NotifierFormat is the format of a message.
//
// +kubebuilder:validation:Enum=Slack;JSON
type NotifierFormat string

// The formats of a message.
const (
	FormatSlack NotifierFormat = "Slack"
	FormatJSON  NotifierFormat = "JSON"
)

// NotifierEvent is a kind of problem that a Notifier reports.
//
// +kubebuilder:validation:Enum=RolloutFailed;ApprovalNeeded;ConfirmationNeeded;GateUnknown;BreakerOpen;IncidentNeedsAPerson
type NotifierEvent string

const (
	// EventRolloutFailed means that a change of an add-on has failed a gate.
	EventRolloutFailed NotifierEvent = "RolloutFailed"
	// EventApprovalNeeded means that a wave waits for approval.
	EventApprovalNeeded NotifierEvent = "ApprovalNeeded"
	// EventConfirmationNeeded means that a guard has stopped a change of an add-on.
	EventConfirmationNeeded NotifierEvent = "ConfirmationNeeded"
	// EventGateUnknown means that a gate has had no answer for a while, and holds a rollout.
	EventGateUnknown NotifierEvent = "GateUnknown"
	// EventBreakerOpen means that a breaker holds a policy's repairs.
	EventBreakerOpen NotifierEvent = "BreakerOpen"
	// EventIncidentNeedsAPerson means that an incident makes no progress until a person acts.
	EventIncidentNeedsAPerson NotifierEvent = "IncidentNeedsAPerson"
)

// NotifierStatus is the status of a Notifier.
type NotifierStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// pending counts the notices that the receiver has yet to accept.
	// +optional
	Pending int32 `json:"pending"`

	// lastSentAt is when the receiver last accepted a message.
	// +optional
	LastSentAt *metav1.Time `json:"lastSentAt,omitempty"`
}

// NotifierList is a list of Notifier objects.
//
// +kubebuilder:object:root=true
type NotifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Notifier `json:"items"`
}
