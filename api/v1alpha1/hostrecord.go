package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostRecord records a host's past repairs, and whether it is in quarantine. Fleetwright
// writes it in the namespace of the host's Clusters. No Cluster owns it, because hosts
// are reused.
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

	// spec holds the record.
	// +required
	Spec HostRecordSpec `json:"spec"`
}

// HostRecordSpec is the record of a host.
type HostRecordSpec struct {
	// hostID is the host's system UUID. If the UUID cannot identify the host, it is the
	// host's provider ID.
	// +required
	HostID string `json:"hostID"`

	// incidents lists the last 50 incidents in which the host was repaired or quarantined,
	// oldest first.
	// +optional
	// +listType=atomic
	Incidents []HostIncident `json:"incidents,omitempty"`

	// quarantinedAt is set while the host is in quarantine.
	// +optional
	QuarantinedAt *metav1.Time `json:"quarantinedAt,omitempty"`

	// bareMetalHost names the host's Metal3 BareMetalHost, in this namespace. It is set
	// while the quarantine requires the BareMetalHost to be marked as unhealthy, and until
	// that mark has been removed.
	// +optional
	BareMetalHost string `json:"bareMetalHost,omitempty"`

	// releasedAt is when a person last released the host. Incidents before that time no
	// longer count.
	// +optional
	ReleasedAt *metav1.Time `json:"releasedAt,omitempty"`
}

// HostIncident is one incident of a host.
type HostIncident struct {
	// remediation names the Remediation, which may have been deleted since.
	// +required
	Remediation string `json:"remediation"`

	// clusterName names the Cluster that the host was in.
	// +required
	ClusterName string `json:"clusterName"`

	// machineName names the host's Machine in that Cluster.
	// +optional
	MachineName string `json:"machineName,omitempty"`

	// mode is the policy's mode during the incident. Incidents in Observe mode count only
	// while the policy is in Observe mode.
	// +required
	Mode RemediationMode `json:"mode"`

	// at is when the incident was opened.
	// +required
	At metav1.Time `json:"at"`

	// cause is the incident's first cause.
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
