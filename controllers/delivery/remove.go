package delivery

import (
	"context"
	"time"

	"github.com/pkg/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// errOvertaken ends a removal whose decision has been changed meanwhile.
var errOvertaken = errors.New("the ClusterAddon has changed")

// remove carries out a recorded removal once its time has come.
func (p *pass) remove(ctx context.Context) (outcome, error) {
	decision := p.clusterAddon.Spec.Removal
	// After a pause or a restart, the time may have passed before rollout has
	// had the chance to take the decision back.
	if winner, wanted := p.contest.Winner(p.clusterAddon, p.cluster, p.namespace); wanted {
		if p.clusterAddon.IsRemoved() {
			return outcome{}, nil
		}
		return waiting(condition.Progressing.Because(v1alpha1.RemovalPendingReason, "The removal is off: waiting for %s to take the slot", winner)), nil
	}
	if decision.HeldFor != "" {
		// Rollout passes over a cluster that cannot be reached, once it knows.
		if p.link.Connection == nil && p.link.Reason != v1alpha1.ConnectingReason {
			return p.notConnected(), nil
		}
		return waiting(condition.Progressing.Because(v1alpha1.RemovalPendingReason, "The removal waits for %s", decision.HeldFor)), nil
	}
	if remaining := decision.NotBefore.Sub(p.Clock.Now()); remaining > 0 {
		fate := map[v1alpha1.RemovalPolicy]string{v1alpha1.RemovalDelete: "deleted", v1alpha1.RemovalOrphan: "left running unmanaged"}[decision.Policy]
		return outcome{RetryAfter: remaining, State: condition.Progressing.Because(v1alpha1.RemovalPendingReason,
			"Its objects will be %s at %s, unless an add-on selects the cluster for this slot by then", fate, decision.NotBefore.UTC().Format(time.RFC3339))}, nil
	}
	if err := p.stillDecided(ctx, p.Live); err != nil {
		return outcome{}, err
	}
	if p.link.Connection == nil && p.link.Reason != v1alpha1.ConnectingReason {
		if p.clusterAddon.IsRemoved() {
			return p.notConnected(), nil
		}
		neverReached := p.link.Reason == v1alpha1.WaitingForControlPlaneReason && p.clusterAddon.Status.AppliedRevision == ""
		if decision.Policy == v1alpha1.RemovalOrphan || neverReached {
			return outcome{}, p.finishRemoval(ctx)
		}
		return waiting(condition.Unknown.Because(p.link.Reason, "%s. To give the removal up, set the add-on's removal.policy to Orphan", p.link.Message)), nil
	}
	return p.inCluster(func(cluster *apply.Cluster) (outcome, error) {
		return p.removeFrom(ctx, cluster, decision.Policy)
	})
}

func (p *pass) removeFrom(ctx context.Context, cluster *apply.Cluster, policy v1alpha1.RemovalPolicy) (outcome, error) {
	if p.isOnHub(ctx, client.ObjectKeyFromObject(p.cluster)) {
		if result, waits := p.awaitNodes(); waits {
			return result, nil
		}
	}
	slot, err := p.slot(ctx, cluster, func(ctx context.Context) error { return p.stillDecided(ctx, p.Client) })
	if err != nil {
		return outcome{}, err
	}
	result, err := cluster.Remove(ctx, slot, policy)
	// A Cluster that never had the slot's objects has none to remove, whoever owns the server.
	hasNothingHere := result.Reason == v1alpha1.OwnedElsewhereReason && (policy == v1alpha1.RemovalOrphan || !slot.Installed)
	isGone := result.Phase == condition.Ready && len(result.Retained) == 0
	switch {
	case err != nil:
		return result, err
	case isGone || hasNothingHere:
		return outcome{Notices: result.Notices}, p.finishRemoval(ctx)
	case !result.ContestedAt.IsZero():
		result.State = result.Phase.Because(result.Reason, "To give the removal up, set the add-on's removal.policy to Orphan. %s", result.Message)
	}
	return result, nil
}

// stillDecided fails if the removal has been taken back or changed, or a person
// has stopped delivery.
func (p *pass) stillDecided(ctx context.Context, reader client.Reader) error {
	var now v1alpha1.ClusterAddon
	if err := reader.Get(ctx, p.request.NamespacedName, &now); client.IgnoreNotFound(err) != nil {
		return errors.Wrap(err, "reading the ClusterAddon")
	}
	if now.UID != p.clusterAddon.UID || now.Generation != p.clusterAddon.Generation {
		return errOvertaken
	}
	return p.proceed(ctx)
}

func (p *pass) finishRemoval(ctx context.Context) error {
	err := p.Client.Delete(ctx, p.clusterAddon, client.Preconditions{ResourceVersion: &p.clusterAddon.ResourceVersion})
	if err == nil {
		ctrl.LoggerFrom(ctx).Info("Removed the add-on from the cluster", "policy", p.clusterAddon.Spec.Removal.Policy)
	}
	return errors.Wrap(client.IgnoreNotFound(err), "deleting the ClusterAddon")
}
