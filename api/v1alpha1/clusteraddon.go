package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ClusterAddon is one slot in one cluster: the revision it should run, and how
// that is going. Fleetwright writes it. Deleting it removes nothing from the
// cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=fleetwright
// +kubebuilder:selectablefield:JSONPath=`.spec.clusterName`
// +kubebuilder:selectablefield:JSONPath=`.spec.slot`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Slot",type=string,JSONPath=`.spec.slot`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.appliedRevision`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Addon",type=string,JSONPath=`.spec.addon.name`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterAddon struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the cluster should run in the slot.
	// +required
	Spec ClusterAddonSpec `json:"spec"`

	// status is what it does run.
	// +optional
	Status ClusterAddonStatus `json:"status,omitempty,omitzero"`
}

// ClusterAddonSpec is what one cluster should run in one slot.
type ClusterAddonSpec struct {
	// clusterName names the Cluster, in this namespace. Immutable.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="clusterName is immutable"
	ClusterName string `json:"clusterName"`

	// slot is the slot. Immutable.
	// +required
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="slot is immutable"
	Slot string `json:"slot"`

	// addon is the add-on that has the slot.
	// +required
	Addon AddonReference `json:"addon"`

	// revision is the revision of that add-on to run.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Revision string `json:"revision"`

	// namespaceUID is that of this namespace when the add-on last reached it. A move
	// makes a namespace without its labels, which must not look like a deselection.
	// +optional
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`

	// clusterUIDs are the UIDs that the Cluster has had, oldest first. A move gives
	// it a new UID, and the workload cluster knows its owner by any of them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ClusterUIDs []types.UID `json:"clusterUIDs,omitempty"`

	// assignedAt has the times at which the slot was last given a revision, oldest
	// first. A workload cluster that records another, later time is ahead of this hub.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	AssignedAt []metav1.MicroTime `json:"assignedAt,omitempty"`

	// removalCalledOffAt is when a removal was last called off. The workload cluster
	// records it too, so that a hub which is restored from a backup does not carry that removal out.
	// +optional
	RemovalCalledOffAt *metav1.MicroTime `json:"removalCalledOffAt,omitempty"`

	// rollback is true if the cluster was given the revision in order to go back to it.
	// +optional
	Rollback bool `json:"rollback,omitempty"`

	// acceleratedCompute is that setting of the revision, for this cluster.
	// +optional
	AcceleratedCompute bool `json:"acceleratedCompute,omitempty"`

	// firstInstall is true until the slot has been ready in this cluster.
	// +optional
	FirstInstall bool `json:"firstInstall,omitempty"`

	// change is set while the revision is on trial, or is being rolled back to.
	// +optional
	Change *Change `json:"change,omitempty"`

	// pruneConfirmed lets the revision delete most of what the cluster has.
	// +optional
	PruneConfirmed bool `json:"pruneConfirmed,omitempty"`

	// confirmations are those that the status asks for and a person has given.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=101
	Confirmations []string `json:"confirmations,omitempty"`

	DeletionScope `json:",inline"`

	// removal is the recorded decision to take the add-on out of the cluster.
	// Without it nothing is removed.
	// +optional
	Removal *RemovalDecision `json:"removal,omitempty"`
}

// The bounds of ClusterAddonSpec's lists.
const (
	MaxClusterUIDs = 32
	MaxAssignments = 64
)

// IsRemoved reports whether the add-on has left the cluster, and the
// ClusterAddon remains only to list the retained objects.
func (c *ClusterAddon) IsRemoved() bool {
	return c.Spec.Removal != nil && c.Spec.Removal.DecidedAt.Equal(c.Status.CompletedRemoval)
}

// RemovalDecision records when and how an add-on leaves a cluster.
type RemovalDecision struct {
	// policy says whether the delivered objects are deleted or left.
	// +required
	Policy RemovalPolicy `json:"policy"`

	// decidedAt is when the add-on was deleted or stopped selecting the cluster.
	// +required
	DecidedAt metav1.Time `json:"decidedAt"`

	// notBefore is the end of the grace period.
	// +required
	NotBefore metav1.Time `json:"notBefore"`

	// heldFor says what else the removal waits for. Nothing happens while it is set.
	// +optional
	HeldFor string `json:"heldFor,omitempty"`

	// confirmed is true if a person has confirmed it, or deleted the add-on.
	// +optional
	Confirmed bool `json:"confirmed,omitempty"`
}

// DeliveryWait says what the delivery of a ClusterAddon waits for.
// +kubebuilder:validation:Enum=FirstConnection;ControlPlane;Cluster;Ownership;CatchUp;PruneConfirmation
type DeliveryWait string

const (
	// WaitingForFirstConnection means that the manager has yet to try the cluster.
	WaitingForFirstConnection DeliveryWait = "FirstConnection"
	// WaitingForControlPlane means that the control plane is not initialised.
	WaitingForControlPlane DeliveryWait = "ControlPlane"
	// WaitingForCluster means that the cluster's API server or its Nodes cannot be reached.
	WaitingForCluster DeliveryWait = "Cluster"
	// WaitingForOwnership means that the workload cluster belongs to another Cluster or hub.
	WaitingForOwnership DeliveryWait = "Ownership"
	// WaitingForCatchUp means that the workload cluster is ahead of this hub, as after a restore.
	WaitingForCatchUp DeliveryWait = "CatchUp"
	// WaitingForPruneConfirmation means that a person must confirm the deletion of most objects.
	WaitingForPruneConfirmation DeliveryWait = "PruneConfirmation"
)

// IsUnreachable reports whether delivery cannot get to the cluster.
func (w DeliveryWait) IsUnreachable() bool {
	return w == WaitingForControlPlane || w == WaitingForCluster || w == WaitingForOwnership
}

// NeedsConfirmation reports whether delivery goes on as soon as a person confirms.
func (w DeliveryWait) NeedsConfirmation() bool {
	return w == WaitingForCatchUp || w == WaitingForPruneConfirmation
}

// ClusterAddonStatus is what one cluster runs in one slot.
type ClusterAddonStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// waitingFor is set while delivery cannot go on until the cluster answers or a person acts.
	// +optional
	WaitingFor DeliveryWait `json:"waitingFor,omitempty"`

	// appliedRevision is the last revision whose objects were all applied.
	// +optional
	AppliedRevision string `json:"appliedRevision,omitempty"`

	// pendingRevision is set from the first write for a revision until the cluster
	// holds one revision whole, and nothing of another.
	// +optional
	PendingRevision string `json:"pendingRevision,omitempty"`

	// retained lists the first few objects that have left the add-on and were not deleted.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Retained []RetainedObject `json:"retained,omitempty"`

	// retainedCount counts all retained objects.
	// +optional
	RetainedCount int32 `json:"retainedCount,omitempty"`

	// excusedNodes names a few of the nodes that were down already, and whose pods
	// are therefore not waited for.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	ExcusedNodes []string `json:"excusedNodes,omitempty"`

	// awaitedConfirmation is the word that lets a change of the Cluster, such as a
	// new label, delete most of the slot's objects.
	// +optional
	AwaitedConfirmation string `json:"awaitedConfirmation,omitempty"`

	// contestedAt is set while delivery holds because the workload cluster may be
	// somebody else's, or is ahead of this hub. A claim of this time settles it.
	// +optional
	ContestedAt *metav1.MicroTime `json:"contestedAt,omitempty"`

	// serverID is the UID of the namespace kube-system in the workload cluster.
	// +optional
	ServerID types.UID `json:"serverID,omitempty"`

	// completedRemoval is the decidedAt of a removal that is done but for the retained objects.
	// +optional
	CompletedRemoval *metav1.Time `json:"completedRemoval,omitempty"`

	// objects counts the objects of the applied revision.
	// +optional
	Objects int32 `json:"objects,omitempty"`

	// workloads counts the pods of the first few delivered workloads.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=132
	Workloads []WorkloadStatus `json:"workloads,omitempty"`

	// agent is set for a NodeAgent.
	// +optional
	Agent *AgentReport `json:"agent,omitempty"`

	// nodes is set while the spec has a change.
	// +optional
	Nodes *NodeReport `json:"nodes,omitempty"`

	// sickness is what nodes goes by. It is kept while the cluster cannot be seen.
	// +optional
	Sickness *SicknessLog `json:"sickness,omitempty"`

	// lastSeen is when the cluster last answered. It is set only while the
	// cluster does not.
	// +optional
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
}

// The bounds of ClusterAddonStatus.Retained and ExcusedNodes.
const (
	MaxRetainedObjects = 100
	MaxExcusedNodes    = 20
)

// DescribeRetained sums the retained objects up in a sentence. There must be one.
func (s *ClusterAddonStatus) DescribeRetained() string {
	first := s.Retained[0]
	if s.RetainedCount <= 1 {
		return fmt.Sprintf("%s is retained, because %s", first, first.Reason)
	}
	return fmt.Sprintf("%d objects are retained, such as %s, because %s", s.RetainedCount, first, first.Reason)
}

// RetainedObject is an object that has left its add-on and stays in the cluster.
type RetainedObject struct {
	// group is the object's API group.
	// +optional
	Group string `json:"group,omitempty"`

	// kind is the object's kind.
	// +required
	Kind string `json:"kind"`

	// namespace is the object's namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is the object's name.
	// +required
	Name string `json:"name"`

	// uid is the object's UID.
	// +required
	UID types.UID `json:"uid"`

	// reason says why it was not deleted.
	// +required
	Reason string `json:"reason"`
}

func (o RetainedObject) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// DeleteWord is the confirmation that deletes this object, and no later object of its name.
func (o RetainedObject) DeleteWord() string {
	return "delete/" + o.Kind + "/" + o.Name + "/" + string(o.UID)
}

// MaxWorkloadStatuses bounds ClusterAddonStatus.Workloads. It fits an agent's:
// two DaemonSets for the default and for each profile, and two Deployments.
const MaxWorkloadStatuses = 2*(1+MaxProfiles) + 2

// WorkloadStatus counts the pods of a DaemonSet, Deployment or StatefulSet.
type WorkloadStatus struct {
	// kind is the workload's kind.
	// +required
	Kind string `json:"kind"`

	// namespace is the workload's namespace.
	// +required
	Namespace string `json:"namespace"`

	// name is the workload's name.
	// +required
	Name string `json:"name"`

	Component `json:",inline"`
	PodCounts `json:",inline"`
}

// PodCounts counts pods.
type PodCounts struct {
	// desired counts the pods that should run.
	// +required
	Desired int32 `json:"desired"`

	// ready counts the pods that are ready.
	// +required
	Ready int32 `json:"ready"`

	// upToDate counts the pods made from the current template.
	// +required
	UpToDate int32 `json:"upToDate"`
}

// Add adds other's counts to c.
func (c *PodCounts) Add(other PodCounts) {
	c.Desired += other.Desired
	c.Ready += other.Ready
	c.UpToDate += other.UpToDate
}

// ClusterAddonList is a list of ClusterAddon objects.
//
// +kubebuilder:object:root=true
type ClusterAddonList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterAddon `json:"items"`
}
