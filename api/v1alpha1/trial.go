package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TrialKind says which gates a change must pass, besides ready and nodes.
//
// +kubebuilder:validation:Enum=Update;FirstInstall
type TrialKind string

const (
	// TrialUpdate must pass settle and the add-on's own gates.
	TrialUpdate TrialKind = "Update"
	// TrialFirstInstall must pass the add-on's own gates.
	TrialFirstInstall TrialKind = "FirstInstall"
)

// TrialStatus has the results of settle and of the add-on's own gates in one cluster.
type TrialStatus struct {
	// id identifies the change that the results are about.
	// +required
	ID string `json:"id"`

	// revision is the revision that the results are about.
	// +optional
	Revision string `json:"revision,omitempty"`

	// observedGeneration is the generation of the ClusterAddon at which the gates were last checked.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// readyAt is when the add-on was first seen ready after the change. The gates start then.
	// +optional
	ReadyAt *metav1.Time `json:"readyAt,omitempty"`

	// gates has a result for each gate.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=17
	Gates []GateResult `json:"gates,omitempty"`

	// baseline is what the gate settle compares the pods with. It is dropped after the change.
	// +optional
	Baseline *RestartBaseline `json:"baseline,omitempty"`
}

// The bounds of a RestartBaseline.
const (
	MaxBaselineNodes      = 5000
	MaxBaselineContainers = 256
)

// RestartBaseline records the nodes that were up and the restarts that had happened when the
// gate settle began.
type RestartBaseline struct {
	// takenAt is readyAt, or later if the pods could not be listed then.
	// +required
	TakenAt metav1.Time `json:"takenAt"`

	// nodes has four bytes of a hash for each node whose pods are watched.
	// +optional
	Nodes []byte `json:"nodes,omitempty"`

	// restarts counts the restarts of containers, by a hash of the pod's UID and the container's name.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Restarts map[string]int32 `json:"restarts,omitempty"`

	// otherRestarts is the highest count of a container that did not fit into restarts.
	// +optional
	OtherRestarts int32 `json:"otherRestarts,omitempty"`
}

// WaveQuestion asks an add-on's webhook gates whether a wave may start.
type WaveQuestion struct {
	// id is the same each time that this question is sent, and differs for another attempt.
	// +required
	ID string `json:"id"`

	// wave names the wave.
	// +required
	Wave string `json:"wave"`

	// clusters counts the wave's clusters.
	// +optional
	Clusters int32 `json:"clusters,omitempty"`
}

// WaveAnswer has the webhook gates' answers to a WaveQuestion.
type WaveAnswer struct {
	// id is the question's id.
	// +required
	ID string `json:"id"`

	// gates has a result for each webhook gate that has been asked.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Gates []GateResult `json:"gates,omitempty"`
}
