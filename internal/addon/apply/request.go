package apply

// This file has what a caller passes to Sync and Remove, and what it gets back.

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Slot says whose objects are meant, and what may be deleted.
type Slot struct {
	Name string
	v1alpha1.DeletionScope
	// Confirmations are words that a person has given: see Result.AwaitedConfirmation
	// and v1alpha1.RetainedObject.
	Confirmations []string
	// Origin says where the slot's objects come from.
	Origin Origin
	// Owner says who delivers them.
	Owner Owner
	// Installed is true if the hub knows that the slot has had objects in this cluster.
	Installed bool
	// Upcoming returns the objects that slots are about to get, each with its slot. It may be nil.
	Upcoming func(context.Context) (map[Key]string, error)
	// Proceed is called before every write. An error ends the pass.
	Proceed func(context.Context) error
	// Hooks is nil unless the objects are a chart's.
	Hooks Hooks
}

// Request is what a slot should hold.
type Request struct {
	Slot
	Settings v1alpha1.DeliverySettings
	// Objects are the desired objects. Sync does not change them.
	Objects []*unstructured.Unstructured
	// Prepared may be nil.
	Prepared *Prepared
	// Stored, if it was read for this request, saves reading the inventory again.
	Stored Stored
	// HookObjects are what Hooks may create. Their namespaces are created with the objects' own.
	HookObjects []*unstructured.Unstructured
	// Inherited is the Helm release that the slot takes over, or nil.
	Inherited *Inheritance
	// Confidential keeps the values in all objects out of messages. The values in
	// Secrets are always kept out.
	Confidential bool
	// RedactsRefusals does that only for what the cluster says when it refuses an object.
	RedactsRefusals bool
	// Grace is how long an object stays after it has left the slot.
	Grace time.Duration
	// EditGrace replaces Grace if the object left through an edit of the add-on.
	EditGrace time.Duration
	// FollowsNodes is true if objects come and go with the cluster's Nodes. Such objects
	// are deleted without a confirmation or a grace period.
	FollowsNodes bool
	// PruneConfirmed lets a new revision delete most of what the slot has.
	PruneConfirmed bool
	// Rollback is true if the cluster is going back to the revision.
	Rollback bool
	// FirstInstall is true if the slot has no turn in the rollout, and so may only add objects.
	FirstInstall bool
	// IsNewCluster lets a first install adopt objects. The cluster may need the add-on to come up.
	IsNewCluster bool
	// Resumes is true if the slot takes up objects that were left running, and prunes those that it no longer has.
	Resumes bool
	// Memory is stored before the first write. Without a baseline, the stored baseline stays.
	Memory Memory
	// DownNodes are the nodes whose pods a workload need not wait for.
	DownNodes sets.Set[string]
	addon.Extras
	// Nodes are the cluster's Nodes. They are needed only with a NodeLabel.
	Nodes []*corev1.Node
}

// Result is how a pass went.
type Result struct {
	condition.State
	// WaitingFor is set if the pass waits for something that the hub acts on.
	WaitingFor v1alpha1.DeliveryWait
	// AwaitedConfirmation is the word that lets a change go ahead which would delete most
	// objects and is not a new revision.
	AwaitedConfirmation string
	// ContestedAt is set if the cluster is somebody else's, or is ahead of the hub.
	ContestedAt time.Time

	// Loaded is true if the slot's inventory was read and is this owner's to act on.
	Loaded bool
	// Touched is true if an object may have been changed for the request.
	Touched bool
	// Applied is true if every object has been applied as requested.
	Applied bool
	// Complete is true if no leftover remains to be deleted either.
	Complete bool
	// OnlyRetainedRemain is true if a removal is done, and has left retained objects.
	OnlyRetainedRemain bool

	// PruneAt is when the grace period ends for what the change of the baseline has left over, or is zero.
	PruneAt time.Time

	// Objects counts the desired objects.
	Objects   int32
	Workloads []v1alpha1.WorkloadStatus
	// Retained are the objects that have left the slot and were not deleted.
	Retained []v1alpha1.RetainedObject
	// ExcusedNodes are the DownNodes on which a workload's pods were not waited for.
	ExcusedNodes []string
	// Notices are things done that a person may want to know of. They are set
	// even if the pass then failed.
	Notices []Notice

	// Provisional is true if the pods, which may be failing, have yet to be listed.
	Provisional bool
	// Retry asks for another pass after a backoff, because no watch will.
	Retry bool
	// RetryAfter asks for another pass at a known time.
	RetryAfter time.Duration
}

// Notice is the content of an event.
type Notice struct {
	Reason  string
	Message string
	Object  corev1.ObjectReference
	Warning bool
	// IsDriftRepair is true if the object was restored.
	IsDriftRepair bool
}
