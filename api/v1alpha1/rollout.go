package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// FailureAction is what follows a failed gate.
//
// +kubebuilder:validation:Enum=Halt;Rollback;Continue
type FailureAction string

// What can follow a failed gate.
const (
	FailureHalt     FailureAction = "Halt"
	FailureRollback FailureAction = "Rollback"
	FailureContinue FailureAction = "Continue"
)

// LastWave names the wave of the clusters that no other matches.
const LastWave = "rest"

// Rollout says how a new revision reaches the clusters.
type Rollout struct {
	// waves are groups of clusters that get a revision in order. A cluster belongs to the
	// first wave that matches it. Clusters that match no wave go last.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Waves []Wave `json:"waves,omitempty"`

	// maxConcurrent is how many clusters are updated at a time, as a number or as a
	// percentage of all the add-on's clusters. The default is 25%. At least one cluster is
	// always updated. First installs are not limited.
	// +optional
	// +kubebuilder:validation:XIntOrString
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`

	// timeout is how long one cluster has to become ready. The default is 10m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// maxSickenedNodes is how many of a cluster's nodes may turn unhealthy during its
	// update. If more do, the cluster fails its gate. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxSickenedNodes int32 `json:"maxSickenedNodes,omitempty"`

	// onFailure says what happens when a cluster fails its gate. Halt, the default, stops
	// the rollout. Rollback also returns the clusters to the last good revision. Continue
	// goes on with the other clusters.
	// +optional
	OnFailure FailureAction `json:"onFailure,omitempty"`

	// maintenanceWindows are the only times at which an update or a removal may start. If
	// the list is empty, they may start at any time. First installs and rollbacks do not
	// wait for a window.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MaintenanceWindows []MaintenanceWindow `json:"maintenanceWindows,omitempty"`
}

// Wave is a group of clusters that get a revision before the next group does.
type Wave struct {
	// name identifies the wave in statuses and approvals.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// clusterSelector selects the wave's clusters from the add-on's clusters. An empty
	// selector, {}, selects all clusters that no earlier wave has.
	// +required
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// soak is how long the wave's clusters are watched after all of them are ready, before
	// the wave passes. The default is 0s.
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// requireApproval makes the wave wait until the add-on's annotation
	// fleetwright.dev/approve lists <revision>/<name>.
	// +optional
	RequireApproval bool `json:"requireApproval,omitempty"`
}

// RolloutProgress is the progress of one attempt to roll out a revision.
type RolloutProgress struct {
	// revision is the revision that is being rolled out.
	// +required
	Revision string `json:"revision"`

	// startedAt is when this attempt began.
	// +required
	StartedAt metav1.Time `json:"startedAt"`

	// retries counts the earlier attempts.
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// passedWaves names the waves that have passed.
	// +optional
	// +listType=atomic
	PassedWaves []string `json:"passedWaves,omitempty"`

	// unapprovedWaves names the waves that passed without approval, because they had no
	// cluster to update. A cluster that joins such a wave later still needs the approval.
	// +optional
	// +listType=atomic
	UnapprovedWaves []string `json:"unapprovedWaves,omitempty"`

	// complete is true once all waves have passed. Clusters that were skipped still catch up
	// afterwards.
	// +optional
	Complete bool `json:"complete,omitempty"`

	// soakingSince is when all of the current wave's clusters had become ready.
	// +optional
	SoakingSince *metav1.Time `json:"soakingSince,omitempty"`

	// updating lists the clusters that count against maxConcurrent. Each cluster is listed
	// before it is given the revision.
	// +optional
	// +listType=atomic
	Updating []ClusterUpdate `json:"updating,omitempty"`

	// failure describes the first gate that failed.
	// +optional
	Failure *RolloutFailure `json:"failure,omitempty"`

	// passedOver lists the clusters that failed while onFailure was Continue, and the
	// clusters that were rolled back on their own.
	// +optional
	// +listType=atomic
	PassedOver []string `json:"passedOver,omitempty"`
}

// ClusterUpdate is a cluster that has yet to pass its gates.
type ClusterUpdate struct {
	// cluster is the Cluster's namespace and name.
	// +required
	Cluster string `json:"cluster"`

	// since is when the cluster's timeout began. It is unset while the cluster waits for a
	// confirmation.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// superseded is true if the cluster is still being updated to an earlier revision.
	// +optional
	Superseded bool `json:"superseded,omitempty"`
}

// RolloutFailure is a gate that failed.
type RolloutFailure struct {
	// cluster is the Cluster's namespace and name.
	// +required
	Cluster string `json:"cluster"`

	// evidence is what Fleetwright observed in that cluster.
	// +required
	Evidence string `json:"evidence"`

	// at is when the gate failed.
	// +required
	At metav1.Time `json:"at"`
}

// RolloutStatus says how far the current revision has come.
type RolloutStatus struct {
	// wave names the current wave. It is unset once all waves have passed.
	// +optional
	Wave string `json:"wave,omitempty"`

	// updated counts the clusters that have been given the revision.
	// +optional
	Updated int32 `json:"updated"`

	// lastGoodRevision is the newest revision that passed every wave.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// failure describes the first gate that failed.
	// +optional
	Failure *RolloutFailure `json:"failure,omitempty"`

	// skipped lists a few of the clusters that the rollout has skipped.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Skipped []ClusterNote `json:"skipped,omitempty"`
}

// Change is set on a ClusterAddon while Fleetwright watches the effect of an update on
// the cluster's nodes. Their repair waits in that time.
type Change struct {
	// startedAt is when the cluster was given the revision. Nodes that turn unhealthy after
	// this time count against the gate.
	// +required
	StartedAt metav1.Time `json:"startedAt"`

	// unsettledSince is when the first change started, if several changes have followed each
	// other without a break. Otherwise it equals startedAt.
	// +required
	UnsettledSince metav1.Time `json:"unsettledSince"`

	// dueAt is when the change should have finished, allowing for its timeout and its soak.
	// +required
	DueAt metav1.Time `json:"dueAt"`

	// checkAt asks for a fresh check of the cluster, so that no gate is judged on an old
	// status.
	// +optional
	CheckAt *metav1.Time `json:"checkAt,omitempty"`

	// from is the add-on and the revision that the slot had before, if any.
	// +optional
	From *SlotContent `json:"from,omitempty"`
}

// SlotContent is a revision of an add-on.
type SlotContent struct {
	// addon names the add-on.
	// +required
	Addon AddonReference `json:"addon"`

	// revision is the add-on's revision.
	// +required
	Revision string `json:"revision"`
}

// NodeReport describes the health of a cluster's nodes during a change.
type NodeReport struct {
	// sickened counts the nodes that have turned unhealthy since the change started, and
	// have not had a lasting recovery.
	// +optional
	Sickened int32 `json:"sickened"`

	// sickenedAt is when the first of these nodes turned unhealthy.
	// +optional
	SickenedAt *metav1.Time `json:"sickenedAt,omitempty"`

	// evidence names a few of these nodes, and says what is wrong with each.
	// +optional
	Evidence string `json:"evidence,omitempty"`

	// recovering counts the nodes that are still unhealthy from the previous change.
	// +optional
	Recovering int32 `json:"recovering,omitempty"`
}

// MaxSickNodes bounds SicknessLog.Nodes.
const MaxSickNodes = 100

// SicknessLog remembers the nodes that have turned unhealthy during a change.
type SicknessLog struct {
	// changeStartedAt is the startedAt of the change that this log is about.
	// +required
	ChangeStartedAt metav1.Time `json:"changeStartedAt"`

	// nodes lists first the nodes that count against the gate, and then the nodes that have
	// recovered.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Nodes []SickNode `json:"nodes"`
}

// SickNode is a node that has turned unhealthy during a change. It may have been deleted
// since.
type SickNode struct {
	// name is the Node's name.
	// +required
	Name string `json:"name"`

	// since is when the node first turned unhealthy.
	// +required
	Since metav1.Time `json:"since"`

	// symptom is the condition that made the node unhealthy.
	// +required
	Symptom string `json:"symptom"`

	// recovered is true if the node was healthy when it was last seen.
	// +optional
	Recovered bool `json:"recovered,omitempty"`

	// relapsed is true once the node has turned unhealthy a second time.
	// +optional
	Relapsed bool `json:"relapsed,omitempty"`
}
