package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ClusterAddon describes one slot in one cluster: the revision that the cluster should
// run, and the progress of its delivery. Fleetwright writes it. Deleting it removes
// nothing from the cluster.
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

	// status is what the cluster runs now.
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

	// slot names the slot. Immutable.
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

	// inputs are the parts of the Cluster with which the revision is rendered. They follow
	// the Cluster when it is this cluster's turn.
	// +optional
	Inputs *ClusterInputs `json:"inputs,omitempty"`

	// credentialsAt is when the cluster last had its turn to take new credentials.
	// +optional
	CredentialsAt *metav1.MicroTime `json:"credentialsAt,omitempty"`

	// checkInputsAt asks for a fresh status.pendingInputs, so that no later wave goes first.
	// +optional
	CheckInputsAt *metav1.Time `json:"checkInputsAt,omitempty"`

	// namespaceUID is the UID that this namespace had when the add-on last selected it.
	// clusterctl move creates the namespace again without its labels. The changed UID lets
	// Fleetwright tell that from a namespace that was deselected.
	// +optional
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`

	// clusterUIDs lists the UIDs that the Cluster has had, oldest first. clusterctl move
	// gives a Cluster a new UID. The workload cluster accepts any UID in this list as its
	// owner.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ClusterUIDs []types.UID `json:"clusterUIDs,omitempty"`

	// assignedAt lists the most recent times at which the slot was given a revision, oldest
	// first. If the workload cluster has recorded a later time that is not in this list, it
	// is ahead of this management cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	AssignedAt []metav1.MicroTime `json:"assignedAt,omitempty"`

	// removalCalledOffAt is when a removal was last cancelled. The workload cluster records
	// this time too, so that a management cluster that is restored from a backup does not
	// carry out the cancelled removal.
	// +optional
	RemovalCalledOffAt *metav1.MicroTime `json:"removalCalledOffAt,omitempty"`

	// rollback is true if the cluster was given this revision as a rollback.
	// +optional
	Rollback bool `json:"rollback,omitempty"`

	// acceleratedCompute is the value that the NodeAgent's acceleratedCompute has for this
	// cluster, in this revision.
	// +optional
	AcceleratedCompute bool `json:"acceleratedCompute,omitempty"`

	// firstInstall is true until the slot has been ready in this cluster.
	// +optional
	FirstInstall bool `json:"firstInstall,omitempty"`

	// change is set while Fleetwright watches the effect of an update or a rollback on the
	// cluster's nodes.
	// +optional
	Change *Change `json:"change,omitempty"`

	// pruneConfirmed is true if this revision may delete most of the slot's objects in the
	// cluster.
	// +optional
	PruneConfirmed bool `json:"pruneConfirmed,omitempty"`

	// confirmations lists the confirmations that the status asks for and that a person has
	// given.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=101
	Confirmations []string `json:"confirmations,omitempty"`

	DeletionScope `json:",inline"`

	// removal records the decision to remove the add-on from the cluster. Nothing is removed
	// while it is unset.
	// +optional
	Removal *RemovalDecision `json:"removal,omitempty"`
}

// The bounds of ClusterAddonSpec's lists.
const (
	MaxClusterUIDs = 32
	MaxAssignments = 64
)

// ClusterKey names the Cluster that has the slot.
func (c *ClusterAddon) ClusterKey() types.NamespacedName {
	return types.NamespacedName{Namespace: c.Namespace, Name: c.Spec.ClusterName}
}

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

	// heldFor says what the removal waits for, apart from the grace period. Nothing is
	// removed while it is set.
	// +optional
	HeldFor string `json:"heldFor,omitempty"`

	// confirmed is true if a person has confirmed the removal, or has deleted the add-on.
	// +optional
	Confirmed bool `json:"confirmed,omitempty"`
}

// DeliveryWait says what the delivery of a ClusterAddon waits for.
// +kubebuilder:validation:Enum=FirstConnection;ControlPlane;Cluster;Ownership;CatchUp;PruneConfirmation;Turn;ValidInputs;HookRetry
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
	// WaitingForTurn means that a first install has found objects to change, and so is an update.
	WaitingForTurn DeliveryWait = "Turn"
	// WaitingForValidInputs means that the cluster works, and a changed label or credential cannot be rendered.
	WaitingForValidInputs DeliveryWait = "ValidInputs"
	// WaitingForHookRetry means that a chart's hook has failed, and does not run again by itself.
	WaitingForHookRetry DeliveryWait = "HookRetry"
)

// IsUnreachable reports whether delivery cannot get to the cluster.
func (w DeliveryWait) IsUnreachable() bool {
	return w == WaitingForControlPlane || w == WaitingForCluster || w == WaitingForOwnership
}

// NeedsAPerson reports whether delivery goes on as soon as a person confirms or corrects
// something. The change that the cluster has been given is not at fault.
func (w DeliveryWait) NeedsAPerson() bool {
	return w == WaitingForCatchUp || w == WaitingForPruneConfirmation || w == WaitingForValidInputs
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

	// pendingInputs says what would change the cluster's objects, and waits for its turn.
	// +optional
	PendingInputs PendingInputs `json:"pendingInputs,omitempty,omitzero"`

	// trial has the results of the gates of the current or the last change.
	// +optional
	Trial *TrialStatus `json:"trial,omitempty"`

	// pruneAt is when the objects that the present change has left over are deleted, if
	// they have a grace period. The cluster settles only after that.
	// +optional
	PruneAt *metav1.Time `json:"pruneAt,omitempty"`

	// runsPods is true if the delivered objects include pods, or objects that make pods.
	// +optional
	RunsPods bool `json:"runsPods,omitempty"`

	// appliedRevision is the last revision whose objects were all applied.
	// +optional
	AppliedRevision string `json:"appliedRevision,omitempty"`

	// pendingRevision is set while the cluster may hold a mix of revisions. It is set at the
	// first write for a revision, and cleared once the cluster holds all of one revision and
	// nothing of any other.
	// +optional
	PendingRevision string `json:"pendingRevision,omitempty"`

	// retained lists the first few objects that are no longer part of the add-on, but were
	// not deleted.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Retained []RetainedObject `json:"retained,omitempty"`

	// retainedCount counts all retained objects.
	// +optional
	RetainedCount int32 `json:"retainedCount,omitempty"`

	// excusedNodes names a few of the nodes that were already down. Readiness does not wait
	// for the pods on such nodes.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	ExcusedNodes []string `json:"excusedNodes,omitempty"`

	// awaitedConfirmation is set when a change to the Cluster, such as a new label, would
	// delete most of the slot's objects, or when a chart's passwords would be made anew. It is
	// the value with which a person can confirm that.
	// +optional
	AwaitedConfirmation string `json:"awaitedConfirmation,omitempty"`

	// contestedAt is set while delivery is stopped because the workload cluster may belong
	// to another Cluster, or is ahead of this management cluster. To resume delivery, run
	// "fleetwright claim", which sets the Cluster's annotation fleetwright.dev/claim to this
	// time.
	// +optional
	ContestedAt *metav1.MicroTime `json:"contestedAt,omitempty"`

	// serverID is the UID of the namespace kube-system in the workload cluster.
	// +optional
	ServerID types.UID `json:"serverID,omitempty"`

	// completedRemoval is the decidedAt of a removal that has finished, except that retained
	// objects remain.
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

	// agent reports the features, profiles and uncovered nodes of a NodeAgent. It is unset
	// for other kinds.
	// +optional
	Agent *AgentReport `json:"agent,omitempty"`

	// release describes the release of a HelmAddon. It is unset for other kinds.
	// +optional
	Release *ReleaseStatus `json:"release,omitempty"`

	// nodes reports the health of the cluster's nodes while spec.change is set.
	// +optional
	Nodes *NodeReport `json:"nodes,omitempty"`

	// sickness is the log of unhealthy nodes from which status.nodes is computed. It is kept
	// while the cluster is unreachable.
	// +optional
	Sickness *SicknessLog `json:"sickness,omitempty"`

	// lastSeen is when the cluster last answered. It is set only while the cluster is
	// unreachable.
	// +optional
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
}

// The bounds of ClusterAddonStatus.Retained and ExcusedNodes.
const (
	MaxRetainedObjects = 100
	MaxExcusedNodes    = 20
)

// DescribeRetained sums up the retained objects in a sentence. There must be at least
// one.
func (s *ClusterAddonStatus) DescribeRetained() string {
	first := s.Retained[0]
	if s.RetainedCount <= 1 {
		return fmt.Sprintf("%s is retained, because %s", first, first.Reason)
	}
	return fmt.Sprintf("%d objects are retained, such as %s, because %s", s.RetainedCount, first, first.Reason)
}

// RetainedObject is an object that is no longer part of its add-on, but stays in the
// cluster.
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

	// reason says why the object was not deleted.
	// +required
	Reason string `json:"reason"`
}

func (o RetainedObject) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// DeleteWord returns the confirmation that deletes this object. It holds the UID, so it
// does not delete a later object of the same name.
func (o RetainedObject) DeleteWord() string {
	return "delete/" + o.Kind + "/" + o.Name + "/" + string(o.UID)
}

// MaxWorkloadStatuses bounds ClusterAddonStatus.Workloads. It fits the largest
// NodeAgent: two DaemonSets for the default and for each profile, and two Deployments.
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
