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
	// HubID and ServerID are the UIDs of kube-system on the hub and in the workload cluster.
	HubID, ServerID types.UID
	// MisdirectedAt is set if the kubeconfig leads to the hub, and the Cluster seems to be another.
	MisdirectedAt time.Time
	// AssignedAt has the times at which the hub gave the slot its last revisions, oldest first.
	AssignedAt []time.Time
	// RemovalDecidedAt is set during a removal. RemovalCalledOffAt is when the hub last called one off.
	RemovalDecidedAt, RemovalCalledOffAt time.Time
	// ClaimedAt is the time until which a person has overruled all others.
	ClaimedAt time.Time
}

func (o Owner) lastAssignment() time.Time {
	if len(o.AssignedAt) == 0 {
		return time.Time{}
	}
	return o.AssignedAt[len(o.AssignedAt)-1].UTC()
}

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
	// recognised is true if it names our Cluster, by any of its UIDs.
	recognised bool
}

func (p *pass) ownerRecordName() string { return names.OwnerRecord(string(p.Owner.ServerID)) }

func (p *pass) readOwner(ctx context.Context) error {
	record, err := p.cluster.core.ConfigMaps(inventoryNamespace).Get(ctx, p.ownerRecordName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		record, err = nil, nil
	}
	p.owner.record = record
	return errors.Wrap(err, "reading the record of the cluster's owner")
}

// checkOwner stops the pass unless the cluster is ours, nobody's, or claimed for us.
func (p *pass) checkOwner(ctx context.Context) (err error) {
	record := p.owner.record
	if record == nil {
		return p.checkNotMisdirected()
	}
	uid := types.UID(record.Data[ownerUIDKey])
	p.owner.recognised = uid == p.Owner.UID
	if !p.owner.recognised {
		p.owner.recognised, err = p.Owner.HadUID(ctx, uid)
	}
	if err != nil || p.owner.recognised {
		return err
	}
	since, err := time.Parse(time.RFC3339Nano, record.Data[ownerSinceKey])
	if err != nil {
		since = record.CreationTimestamp.Time
	}
	if !p.Owner.ClaimedAt.Before(since) {
		return nil
	}
	hub := "this hub"
	if id := record.Data[ownerHubKey]; id != string(p.Owner.HubID) {
		hub = fmt.Sprintf("another hub (its namespace kube-system has the UID %.36s)", id)
	}
	// One claim is to settle the other owner's revision too.
	p.result.ContestedAt = slices.MaxFunc([]time.Time{since, p.inventory.AssignedAt}, time.Time.Compare)
	p.result.WaitingFor = v1alpha1.WaitingForOwnership
	return stopped{condition.Stalled.Because(v1alpha1.OwnedElsewhereReason,
		"Nothing is changed: the API server belongs to Cluster %.128s (UID %.36s) on %s. Correct the kubeconfig or, to take the cluster over: %s",
		record.Data[ownerClusterKey], uid, hub, p.Owner.claimCommand())}
}

func (p *pass) checkNotMisdirected() error {
	if !p.Owner.ClaimedAt.Before(p.Owner.MisdirectedAt) {
		return nil
	}
	p.result.ContestedAt = p.Owner.MisdirectedAt
	p.result.WaitingFor = v1alpha1.WaitingForOwnership
	return stopped{condition.Stalled.Because(v1alpha1.OwnedElsewhereReason,
		"Nothing is changed: the kubeconfig leads to the hub itself, and this Cluster was another. Correct Secret %s-kubeconfig or, if the hub is this Cluster: %s",
		p.Owner.Cluster.Name, p.Owner.claimCommand())}
}

// isAhead reports whether the slot's revision was assigned at a time that this hub knows nothing of.
func (p *pass) isAhead() bool {
	at, known := p.inventory.AssignedAt, p.Owner.AssignedAt
	isForgotten := len(known) > 0 && at.Before(known[0])
	return !at.IsZero() && !isForgotten && !slices.ContainsFunc(known, at.Equal)
}

// isClaimedBack reports whether the cluster is ahead, and a person has overruled it.
func (p *pass) isClaimedBack() bool {
	return p.isAhead() && !p.Owner.ClaimedAt.Before(p.inventory.AssignedAt)
}

// checkNotAhead stops a hub that was restored from a backup from taking the cluster back in time.
func (p *pass) checkNotAhead() error {
	has := p.inventory.Origin
	// An add-on that is new to the slot may find the inventory of one that was given up.
	isNewcomer := !p.Installed && has.Addon != p.Origin.Addon
	if !p.isAhead() || p.isClaimedBack() || has.hasRevisionOf(p.Origin) || isNewcomer {
		return nil
	}
	p.result.ContestedAt = p.inventory.AssignedAt
	p.result.WaitingFor = v1alpha1.WaitingForCatchUp
	return stopped{condition.Stalled.Because(v1alpha1.ClusterAheadReason,
		"Nothing is changed: the cluster got revision %s of %s at %s, which this hub has no record of. The hub was restored from a backup, or a copy of it is running. "+
			"Bring the add-on up to that revision or, to go on with revision %s: %s",
		has.Revision, has.Addon, p.inventory.AssignedAt.Format(time.RFC3339), p.Origin.Revision, p.Owner.claimCommand())}
}

// checkRemovalStands stops a restored hub from carrying out a removal that was called off after its backup.
func (p *pass) checkRemovalStands() error {
	at := p.inventory.RemovalCalledOffAt
	isNews := at.After(p.Owner.RemovalCalledOffAt) && at.After(p.Owner.RemovalDecidedAt)
	isRemoval := !p.Owner.RemovalDecidedAt.IsZero()
	if !isRemoval || !isNews || !p.Owner.ClaimedAt.Before(at) {
		return nil
	}
	p.result.ContestedAt = at
	p.result.WaitingFor = v1alpha1.WaitingForCatchUp
	return stopped{condition.Stalled.Because(v1alpha1.ClusterAheadReason,
		"Nothing is deleted: this removal was called off at %s, which this hub has no record of. The hub was restored from a backup. Select the cluster again or, to go on with the removal: %s",
		at.Format(time.RFC3339), p.Owner.claimCommand())}
}

// beforeWrite asks whether to go on, and makes the cluster ours before the first write.
func (p *pass) beforeWrite(ctx context.Context) error {
	if err := p.Proceed(ctx); err != nil {
		return err
	}
	p.owner.mu.Lock()
	defer p.owner.mu.Unlock()
	for attempt := 0; ; attempt++ {
		if p.owner.record != nil && p.owner.record.Data[ownerUIDKey] == string(p.Owner.UID) {
			return nil
		}
		err := p.writeOwner(ctx)
		lostRace := apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err)
		if !lostRace || attempt == conflictRetries {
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
// record keeps the Cluster's earlier UID until there is one.
func (p *pass) recordOwnerIfUnrecorded(ctx context.Context) error {
	if p.owner.recognised {
		return nil
	}
	return p.beforeWrite(ctx)
}

func (p *pass) writeOwner(ctx context.Context) (err error) {
	// The time is after the claim, so that the same claim on the other side cannot take the cluster back.
	since := slices.MaxFunc([]time.Time{p.now(), p.Owner.ClaimedAt.Add(time.Microsecond)}, time.Time.Compare)
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: p.ownerRecordName()},
		Data: map[string]string{
			ownerClusterKey: p.Owner.Cluster.String(), ownerUIDKey: string(p.Owner.UID),
			ownerHubKey: string(p.Owner.HubID), ownerSinceKey: since.UTC().Format(metav1.RFC3339Micro),
		},
	}
	configMaps := p.cluster.core.ConfigMaps(inventoryNamespace)
	if p.owner.record == nil {
		record, err = configMaps.Create(ctx, record, metav1.CreateOptions{})
	} else {
		record.ResourceVersion = p.owner.record.ResourceVersion
		record, err = configMaps.Update(ctx, record, metav1.UpdateOptions{})
	}
	if err == nil {
		p.owner.record, p.owner.recognised = record, true
	}
	return err
}

// releaseClusterIfEmpty deletes the record once no slot has an inventory.
func (p *pass) releaseClusterIfEmpty(ctx context.Context) error {
	if p.owner.record == nil {
		return nil
	}
	inventories, err := p.cluster.core.Secrets(inventoryNamespace).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.InventoryLabel, Limit: 1})
	if err != nil || len(inventories.Items) > 0 || inventories.Continue != "" {
		return errors.Wrap(err, "listing inventories")
	}
	err = p.cluster.core.ConfigMaps(inventoryNamespace).Delete(ctx, p.ownerRecordName(), metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{ResourceVersion: &p.owner.record.ResourceVersion},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrap(err, "deleting the record of the cluster's owner")
}
