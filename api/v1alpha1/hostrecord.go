package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostRecord is a host's past repairs, and its quarantine. Fleetwright writes it,
// in the namespace of the host's Clusters. No Cluster owns it, since hosts are reused.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:selectablefield:JSONPath=`.spec.hostID`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.hostID`
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=`.spec.incidents[-1:].machineName`
// +kubebuilder:printcolumn:name="Last-Incident",type=date,JSONPath=`.spec.incidents[-1:].at`
// +kubebuilder:printcolumn:name="Quarantined",type=date,JSONPath=`.spec.quarantinedAt`
type HostRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record.
	// +required
	Spec HostRecordSpec `json:"spec"`
}

// HostRecordSpec is the record of a host.
type HostRecordSpec struct {
	// hostID is the host's system UUID or, if that is of no use, its provider ID.
	// +required
	HostID string `json:"hostID"`

	// incidents are the last 50 in which it was repaired or quarantined, oldest first.
	// +optional
	// +listType=atomic
	Incidents []HostIncident `json:"incidents,omitempty"`

	// quarantinedAt is set while the host is in quarantine.
	// +optional
	QuarantinedAt *metav1.Time `json:"quarantinedAt,omitempty"`

	// bareMetalHost names the host's Metal3 BareMetalHost, in this namespace, while that
	// is to be marked as unhealthy for the quarantine, or is marked still.
	// +optional
	BareMetalHost string `json:"bareMetalHost,omitempty"`

	// releasedAt is when a person last released it. Earlier incidents no longer count.
	// +optional
	ReleasedAt *metav1.Time `json:"releasedAt,omitempty"`
}

// HostIncident is one incident of a host's.
type HostIncident struct {
	// remediation names the Remediation, which may be gone by now.
	// +required
	Remediation string `json:"remediation"`

	// clusterName names the Cluster that the host was in.
	// +required
	ClusterName string `json:"clusterName"`

	// machineName names its Machine there.
	// +optional
	MachineName string `json:"machineName,omitempty"`

	// mode is the incident's. Those under Observe count only under Observe.
	// +required
	Mode RemediationMode `json:"mode"`

	// at is when the incident was opened.
	// +required
	At metav1.Time `json:"at"`

	// cause is its first cause.
	// +optional
	Cause string `json:"cause,omitempty"`
}

// HostRecordList is a list of HostRecord objects.
//
// +kubebuilder:object:root=true
type HostRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HostRecord `json:"items"`
}
