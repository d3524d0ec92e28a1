package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AddonRollout records the revisions of one add-on, and the progress of its rollout.
// Fleetwright writes it. The record is in the spec, because clusterctl move drops
// status.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.addon.kind`
// +kubebuilder:printcolumn:name="Addon",type=string,JSONPath=`.spec.addon.name`
// +kubebuilder:printcolumn:name="Current",type=string,JSONPath=`.spec.currentRevision`
// +kubebuilder:printcolumn:name="Last-good",type=string,JSONPath=`.spec.lastGoodRevision`
// +kubebuilder:printcolumn:name="Failed-in",type=string,JSONPath=`.spec.progress.failure.cluster`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AddonRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the record.
	// +required
	Spec AddonRolloutSpec `json:"spec"`

	// status has the answers of the webhook gates.
	// +optional
	Status AddonRolloutStatus `json:"status,omitempty,omitzero"`
}

// AddonRolloutStatus answers the questions in an AddonRollout's progress.
type AddonRolloutStatus struct {
	// answers has an answer for the question of spec.progress, and for that of
	// spec.credentialsProgress.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2
	Answers []WaveAnswer `json:"answers,omitempty"`
}

// AddonRolloutSpec is the record of an add-on's revisions.
type AddonRolloutSpec struct {
	// addon is the add-on that this record is about. Immutable.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="addon is immutable"
	Addon AddonReference `json:"addon"`

	// currentRevision is the revision that the selected clusters should run. It is the
	// newest revision that was made from valid input, unless a person has chosen an earlier
	// revision.
	// +optional
	CurrentRevision string `json:"currentRevision,omitempty"`

	// lastGoodRevision is the newest revision that passed every wave.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// progress records the progress of the current revision's rollout.
	// +optional
	Progress *RolloutProgress `json:"progress,omitempty"`

	// credentialsProgress records the progress of the last change of credentials. They go
	// through the waves on their own, so that no waiting revision holds them up.
	// +optional
	CredentialsProgress *RolloutProgress `json:"credentialsProgress,omitempty"`

	// history lists the stored revisions, oldest first. It keeps the newest ten, the last
	// good revision, and every revision that a cluster runs or is pinned to.
	// +optional
	// +listType=atomic
	History []RevisionRecord `json:"history,omitempty"`
}

// FailedProgress returns the progress that has failed last, or nil.
func (s *AddonRolloutSpec) FailedProgress() *RolloutProgress {
	var last *RolloutProgress
	for _, progress := range []*RolloutProgress{s.Progress, s.CredentialsProgress} {
		hasFailed := progress != nil && progress.Failure != nil
		if hasFailed && (last == nil || last.Failure.At.Before(&progress.Failure.At)) {
			last = progress
		}
	}
	return last
}

// Failure returns the failure of FailedProgress, or nil.
func (s *AddonRolloutSpec) Failure() *RolloutFailure {
	if progress := s.FailedProgress(); progress != nil {
		return progress.Failure
	}
	return nil
}

// RevisionRecord is one stored revision.
type RevisionRecord struct {
	// revision is the hash of the revision's content.
	// +required
	Revision string `json:"revision"`

	// activatedAt is when this revision last became the current revision.
	// +required
	ActivatedAt metav1.Time `json:"activatedAt"`

	// passed is true if this revision has ever passed every wave.
	// +optional
	Passed bool `json:"passed,omitempty"`
}

// AddonRolloutList is a list of AddonRollout objects.
//
// +kubebuilder:object:root=true
type AddonRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AddonRollout `json:"items"`
}
