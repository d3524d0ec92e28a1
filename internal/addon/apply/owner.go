package apply

// This file keeps two Clusters, two hubs, or a hub and its own past from undoing
// each other's work. A ConfigMap names the workload cluster's owner, and each
// inventory says when its revision was assigned.

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// Owner is the Cluster for which a slot is delivered.
type Owner struct {
	Cluster types.NamespacedName
	UID     types.UID
	// HadUID reports whether the Cluster had another UID before a move.
	HadUID func(context.Context, types.UID) (bool, error)
	// HubID is the UID of the namespace kube-system on the hub.
	HubID types.UID
	// ServerID is the UID of the namespace kube-system in the workload cluster.
	ServerID types.UID
	// MisdirectedAt is set if the kubeconfig leads to the hub, and the Cluster does not seem to be the hub.
	MisdirectedAt time.Time
	// AssignedAt has the times at which the hub gave the slot its last revisions, oldest first.
	AssignedAt []time.Time
	// RemovalDecidedAt is set during a removal.
	RemovalDecidedAt time.Time
	// RemovalCalledOffAt is when the hub last called a removal off.
	RemovalCalledOffAt time.Time
	// ClaimedAt is the time until which a person has overruled all others.
	ClaimedAt time.Time
}

func (o Owner) lastAssignment() time.Time {
	if len(o.AssignedAt) == 0 {
		return time.Time{}
	}
	return o.AssignedAt[len(o.AssignedAt)-1].UTC()
}

// hasClaimed reports whether a person has overruled what happened at a time.
func (o Owner) hasClaimed(at time.Time) bool { return !o.ClaimedAt.Before(at) }

func (o Owner) claimCommand() string {
	return fmt.Sprintf("fleetwright claim -n %s %s", o.Cluster.Namespace, o.Cluster.Name)
}

// The keys of the owner's ConfigMap.
const (
	ownerClusterKey = "cluster"
	ownerUIDKey     = "clusterUID"
	ownerHubKey     = "hub"
	ownerSinceKey   = "since"
)

// ownerState is what a pass knows of the record of the cluster's owner.
type ownerState struct {
	mu sync.Mutex
	// record is nil if there is none.
	record *corev1.ConfigMap
	// isOurs is true if the record names this pass's Cluster, by any of its UIDs.
	isOurs bool
}

func (p *pass) ownerRecordName() string { return names.OwnerRecord(string(p.slot.Owner.ServerID)) }

func (p *pass) readOwner(ctx context.Context) error {
	record, err := p.cluster.core.ConfigMaps(inventoryNamespace).Get(ctx, p.ownerRecordName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		p.owner.record = nil
		return nil
	}
	p.owner.record = record
	return errors.Wrap(err, "reading the record of the cluster's owner")
}

// checkOwner stops the pass unless the cluster is this owner's, is nobody's, or has been claimed.
func (p *pass) checkOwner(ctx context.Context) error {
	owner := p.slot.Owner
	record := p.owner.record
	if record == nil {
		return p.checkNotMisdirected()
	}

	uid := types.UID(record.Data[ownerUIDKey])
	p.owner.isOurs = uid == owner.UID
	if !p.owner.isOurs {
		hadUID, err := owner.HadUID(ctx, uid)
		if err != nil {
			return err
		}
		p.owner.isOurs = hadUID
	}
	since := ownedSince(record)
	if p.owner.isOurs || owner.hasClaimed(since) {
		return nil
	}

	hub := "this hub"
	hubID := record.Data[ownerHubKey]
	if hubID != string(owner.HubID) {
		hub = fmt.Sprintf("another hub (its namespace kube-system has the UID %.36s)", hubID)
	}
	// One claim is to settle the other owner's revision too.
	p.result.ContestedAt = later(since, p.inventory.AssignedAt)
	state := condition.Stalled.Because(v1alpha1.OwnedElsewhereReason,
		"Nothing is changed: the API server belongs to Cluster %.128s (UID %.36s) on %s. Correct the kubeconfig or, to take the cluster over: %s",
		record.Data[ownerClusterKey], uid, hub, owner.claimCommand())
	return stopError{state: state, waitingFor: v1alpha1.WaitingForOwnership}
}

func ownedSince(record *corev1.ConfigMap) time.Time {
	since, err := time.Parse(time.RFC3339Nano, record.Data[ownerSinceKey])
	if err != nil {
		return record.CreationTimestamp.Time
	}
	return since
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// checkNotMisdirected stops the pass if the kubeconfig leads to the hub by mistake.
func (p *pass) checkNotMisdirected() error {
	owner := p.slot.Owner
	if owner.MisdirectedAt.IsZero() || owner.hasClaimed(owner.MisdirectedAt) {
		return nil
	}
	p.result.ContestedAt = owner.MisdirectedAt
	state := condition.Stalled.Because(v1alpha1.OwnedElsewhereReason,
		"Nothing is changed: the kubeconfig leads to the hub itself, and this Cluster was another. "+
			"Correct Secret %s-kubeconfig or, if the hub is this Cluster: %s",
		owner.Cluster.Name, owner.claimCommand())
	return stopError{state: state, waitingFor: v1alpha1.WaitingForOwnership}
}

// isAhead reports whether the slot's revision was assigned at a time that this hub knows nothing of.
func (p *pass) isAhead() bool {
	assignedAt := p.inventory.AssignedAt
	known := p.slot.Owner.AssignedAt
	isOlderThanHistory := len(known) > 0 && assignedAt.Before(known[0])
	if assignedAt.IsZero() || isOlderThanHistory {
		return false
	}
	return !slices.ContainsFunc(known, assignedAt.Equal)
}

// isClaimedBack reports whether the cluster is ahead, and a person has overruled it.
func (p *pass) isClaimedBack() bool {
	return p.isAhead() && p.slot.Owner.hasClaimed(p.inventory.AssignedAt)
}

// checkNotAhead stops a hub that was restored from a backup from taking the cluster back in time.
func (p *pass) checkNotAhead() error {
	recorded := p.inventory.Origin
	wouldGoBack := p.isAhead() && p.isNewRevision()
	// An add-on that is new to the slot may find the inventory of an add-on that was given up.
	isNewToSlot := !p.slot.Installed && recorded.Addon != p.slot.Origin.Addon
	if !wouldGoBack || isNewToSlot || p.isClaimedBack() {
		return nil
	}

	p.result.ContestedAt = p.inventory.AssignedAt
	state := condition.Stalled.Because(v1alpha1.ClusterAheadReason,
		"Nothing is changed: the cluster got revision %s of %s at %s, which this hub has no record of. "+
			"The hub was restored from a backup, or a copy of it is running. "+
			"Bring the add-on up to that revision or, to go on with revision %s: %s",
		recorded.Revision, recorded.Addon, p.inventory.AssignedAt.Format(time.RFC3339), p.slot.Origin.Revision, p.slot.Owner.claimCommand())
	return stopError{state: state, waitingFor: v1alpha1.WaitingForCatchUp}
}

// checkRemovalStands stops a restored hub from carrying out a removal that was called off after its backup.
func (p *pass) checkRemovalStands() error {
	owner := p.slot.Owner
	if owner.RemovalDecidedAt.IsZero() {
		return nil
	}
	calledOffAt := p.inventory.RemovalCalledOffAt
	isUnknownToHub := calledOffAt.After(owner.RemovalCalledOffAt) && calledOffAt.After(owner.RemovalDecidedAt)
	if !isUnknownToHub || owner.hasClaimed(calledOffAt) {
		return nil
	}

	p.result.ContestedAt = calledOffAt
	state := condition.Stalled.Because(v1alpha1.ClusterAheadReason,
		"Nothing is deleted: this removal was called off at %s, which this hub has no record of. "+
			"The hub was restored from a backup. Select the cluster again or, to go on with the removal: %s",
		calledOffAt.Format(time.RFC3339), owner.claimCommand())
	return stopError{state: state, waitingFor: v1alpha1.WaitingForCatchUp}
}

// beforeWrite asks whether to go on, and records the cluster's owner before the first write.
func (p *pass) beforeWrite(ctx context.Context) error {
	if err := p.slot.Proceed(ctx); err != nil {
		return err
	}

	p.owner.mu.Lock()
	defer p.owner.mu.Unlock()
	for attempt := 0; ; attempt++ {
		isRecorded := p.owner.record != nil && p.owner.record.Data[ownerUIDKey] == string(p.slot.Owner.UID)
		if isRecorded {
			return nil
		}
		err := p.writeOwner(ctx)
		hasLostRace := apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err)
		if !hasLostRace || attempt == conflictRetries {
			return errors.Wrap(err, "recording the cluster's owner")
		}

		if err := p.readOwner(ctx); err != nil {
			return err
		}
		if err := p.checkOwner(ctx); err != nil {
			return err
		}
	}
}

// recordOwnerIfUnrecorded is for a pass that needed no write. After a move, the
// record keeps the Cluster's earlier UID until some write is needed.
func (p *pass) recordOwnerIfUnrecorded(ctx context.Context) error {
	if p.owner.isOurs {
		return nil
	}
	return p.beforeWrite(ctx)
}

func (p *pass) writeOwner(ctx context.Context) error {
	owner := p.slot.Owner
	// The time is after the claim, so that the same claim on the other side cannot take the cluster back.
	since := later(p.now(), owner.ClaimedAt.Add(time.Microsecond))
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: p.ownerRecordName()},
		Data: map[string]string{
			ownerClusterKey: owner.Cluster.String(),
			ownerUIDKey:     string(owner.UID),
			ownerHubKey:     string(owner.HubID),
			ownerSinceKey:   since.UTC().Format(metav1.RFC3339Micro),
		},
	}

	configMaps := p.cluster.core.ConfigMaps(inventoryNamespace)
	var err error
	if p.owner.record == nil {
		record, err = configMaps.Create(ctx, record, metav1.CreateOptions{})
	} else {
		record.ResourceVersion = p.owner.record.ResourceVersion
		record, err = configMaps.Update(ctx, record, metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	p.owner.record = record
	p.owner.isOurs = true
	return nil
}

// releaseClusterIfEmpty deletes the record of the owner once no slot has an inventory.
func (p *pass) releaseClusterIfEmpty(ctx context.Context) error {
	if p.owner.record == nil {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: v1alpha1.InventoryLabel, Limit: 1}
	inventories, err := p.cluster.core.Secrets(inventoryNamespace).List(ctx, options)
	if err != nil {
		return errors.Wrap(err, "listing inventories")
	}
	if len(inventories.Items) > 0 || inventories.Continue != "" {
		return nil
	}

	unchanged := &metav1.Preconditions{ResourceVersion: &p.owner.record.ResourceVersion}
	err = p.cluster.core.ConfigMaps(inventoryNamespace).Delete(ctx, p.ownerRecordName(), metav1.DeleteOptions{Preconditions: unchanged})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrap(err, "deleting the record of the cluster's owner")
}
