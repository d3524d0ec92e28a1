package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NotifierRecord records what the Notifier of the same name has announced, and what it has
// yet to send. Fleetwright writes it. The record is in the spec, because clusterctl move
// drops status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:printcolumn:name="Last-sent",type=date,JSONPath=`.spec.lastSentAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NotifierRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the record.
	// +required
	Spec NotifierRecordSpec `json:"spec"`
}

// NotifierRecordSpec is the memory of a Notifier.
type NotifierRecordSpec struct {
	// problems lists the problems that have been announced, so that none is announced twice.
	// +optional
	// +listType=atomic
	Problems []AnnouncedProblem `json:"problems,omitempty"`

	// queue lists the notices that the receiver has yet to accept, oldest first.
	// +optional
	// +listType=atomic
	Queue []Notice `json:"queue,omitempty"`

	// sending is how many notices, from the start of the queue, make up the message that is
	// being sent. It is recorded first, so that every attempt sends the same message.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Sending int32 `json:"sending,omitempty"`

	// lastSentAt is when the receiver last accepted a message.
	// +optional
	LastSentAt *metav1.Time `json:"lastSentAt,omitempty"`

	// refilledAt is when the Notifier may again send a full burst of messages.
	// +optional
	RefilledAt *metav1.Time `json:"refilledAt,omitempty"`

	// retryAt is the time until which the receiver has asked to be left alone.
	// +optional
	RetryAt *metav1.Time `json:"retryAt,omitempty"`
}

// Topic is one kind of problem of one object.
type Topic struct {
	// event is the kind of problem.
	// +required
	Event NotifierEvent `json:"event"`

	// object is the add-on, the RemediationPolicy or the Remediation that has the problem.
	// +required
	Object TopicObject `json:"object"`
}

// TopicObject names an object of one of Fleetwright's kinds.
type TopicObject struct {
	// kind is the object's kind.
	// +required
	Kind string `json:"kind"`

	// namespace is the object's namespace.
	// +required
	Namespace string `json:"namespace"`

	// name is the object's name.
	// +required
	Name string `json:"name"`
}

func (o TopicObject) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// AnnouncedProblem is a problem for which a notice has been queued.
type AnnouncedProblem struct {
	Topic `json:",inline"`

	// change tells this problem from the next of its topic.
	// +optional
	Change string `json:"change,omitempty"`

	// at is when the problem was last announced.
	// +required
	At metav1.Time `json:"at"`

	// clusters lists the clusters in which a breaker is known to have held repairs.
	// +optional
	// +listType=atomic
	Clusters []string `json:"clusters,omitempty"`

	// clearSince is the time since which the problem has not been seen.
	// +optional
	ClearSince *metav1.Time `json:"clearSince,omitempty"`

	// resolved is true if the problem is over, though the object's status still shows it.
	// +optional
	Resolved bool `json:"resolved,omitempty"`
}

// Notice says that a problem has begun or ended.
type Notice struct {
	Topic `json:",inline"`

	// change tells this problem from the next of its topic.
	// +optional
	Change string `json:"change,omitempty"`

	// resolved is true if the problem has ended.
	// +optional
	Resolved bool `json:"resolved,omitempty"`

	// at is when Fleetwright saw the problem begin or end.
	// +required
	At metav1.Time `json:"at"`

	// cluster is the namespace and name of the Cluster that shows the problem, if one does.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// gate names the gate that failed or has no answer.
	// +optional
	Gate string `json:"gate,omitempty"`

	// detail has the evidence, and what to do.
	// +optional
	Detail string `json:"detail,omitempty"`
}

// NotifierRecordList is a list of NotifierRecord objects.
//
// +kubebuilder:object:root=true
type NotifierRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NotifierRecord `json:"items"`
}
