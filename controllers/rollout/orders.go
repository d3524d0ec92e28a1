package rollout

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// planInstall plans the ClusterAddon that carries out the planner's order, and returns the cluster's state.
func (p *pass) planInstall(ctx context.Context, t target, member *waves.Member, order *waves.Order) (condition.State, error) {
	// The slot stays empty, or stays with another add-on.
	if order.Move == waves.Stay && member.Revision == "" {
		switch {
		case member.Pin != nil:
			return p.pinnedState(t, member), nil
		case order.Wait != nil:
			return *order.Wait, nil
		}
		return p.notDelivered(), nil
	}

	spec := p.specFor(t, member, order)
	if spec.Addon == p.ref {
		p.fleet.revisionsInUse.Insert(spec.Revision)
		p.addRemovalSettings(&spec, t, member, order)
		if t.inReach {
			spec.NamespaceUID = t.namespace.UID
		}
	}
	var err error
	spec.AcceleratedCompute, err = p.acceleratedCompute(ctx, spec, t.cluster)
	if err != nil {
		return condition.State{}, err
	}

	state, reported := p.planWrite(t, spec)
	hasTooManySickNodes := member.Nodes != nil && member.Nodes.Sickened > p.settings.MaxSickenedNodes
	switch {
	case reported && condition.DeliveryWait(&t.current.Status) == v1alpha1.WaitingForPruneConfirmation:
		token := cmp.Or(t.current.Status.AwaitedConfirmation, waves.PruneToken(spec.Revision))
		command := p.settings.AnnotateCommand(v1alpha1.ConfirmAnnotation, token)
		return state.Phase.Because(state.Reason, "%s. To confirm that: %s", state.Message, command), nil
	case order.Wait != nil:
		return *order.Wait, nil
	case state.Phase == condition.Ready && hasTooManySickNodes:
		return condition.Progressing.Because(v1alpha1.NodesSickenedReason, "Since the change, %s", member.Nodes.Evidence), nil
	}
	return state, nil
}

// specFor returns a ClusterAddon's spec with the order's revision and change.
func (p *pass) specFor(t target, member *waves.Member, order *waves.Order) v1alpha1.ClusterAddonSpec {
	current := t.active()
	spec := v1alpha1.ClusterAddonSpec{ClusterName: t.cluster.Name, Slot: p.slot, FirstInstall: true}
	if current != nil {
		spec = *current.Spec.DeepCopy()
	}
	spec.Removal = nil
	if member.Report.Phase == condition.Ready {
		spec.FirstInstall = false
	}

	switch order.Move {
	case waves.Start:
		spec.Addon = p.ref
		spec.Revision = order.Revision
		spec.Change = p.newChange(t, member)
	case waves.Give:
		spec.Addon = p.ref
		spec.Revision = order.Revision
		spec.Change = nil
	case waves.Revert:
		spec.Addon = member.Change.From.Addon
		spec.Revision = member.Change.From.Revision
		spec.Change = nil
	case waves.Stay:
		if order.EndChange {
			spec.Change = nil
		} else if order.Recheck {
			spec.Change.CheckAt = new(p.nowInSeconds())
		}
	}

	getsOtherContent := current != nil && (spec.Addon != current.Spec.Addon || spec.Revision != current.Spec.Revision)
	if getsOtherContent {
		spec.Rollback = order.Move == waves.Revert || p.isRollback(current, spec.Revision)
		spec.PruneConfirmed = order.Move == waves.Revert
	}
	return spec
}

// addRemovalSettings says what delivery may delete of the objects that leave the slot.
func (p *pass) addRemovalSettings(spec *v1alpha1.ClusterAddonSpec, t target, member *waves.Member, order *waves.Order) {
	spec.Confirmations = p.confirmationsFor(t)
	spec.DeletionScope = p.addon.GetAddonSpec().Removal.DeletionScope

	// Going back must never wait for a person.
	record := &p.record.Spec
	returnsToLastGood := spec.Revision == record.LastGoodRevision && (member.Unproven || member.Change != nil)
	returnsToEarlier := order.Move == waves.Start && spec.Rollback && spec.Revision != record.CurrentRevision
	goesBack := spec.Revision != member.Revision && (returnsToLastGood || returnsToEarlier)
	if goesBack || p.settings.HasToken(v1alpha1.ConfirmAnnotation, waves.PruneToken(spec.Revision)) {
		spec.PruneConfirmed = true
	}

	// The change really begins when a person confirms it.
	awaitsPruneToken := member.WaitingFor == v1alpha1.WaitingForPruneConfirmation && t.current.Status.AwaitedConfirmation == ""
	if awaitsPruneToken && spec.PruneConfirmed && spec.Change != nil {
		spec.Change = p.newChange(t, member)
	}
}

// acceleratedCompute returns the revision's setting of that name, which decides whether the
// followers of this slot run in the cluster. If the revision cannot be read, the value stays.
func (p *pass) acceleratedCompute(ctx context.Context, spec v1alpha1.ClusterAddonSpec, cluster *clusterv1.Cluster) (bool, error) {
	kind, _ := p.Directory.Kind(spec.Addon.Kind)
	if !kind.CanBeFollowed {
		return false, nil
	}
	snapshot, err := p.Revisions.LoadIfUsable(ctx, spec.Addon, spec.Revision)
	if err != nil || snapshot == nil {
		return spec.AcceleratedCompute, err
	}
	return render.AcceleratedCompute(snapshot, cluster), nil
}

// isRollback reports whether giving a cluster a revision is a rollback, an undo, or the revert
// of a change that has not passed. Any other edit is just an edit, even to earlier content.
func (p *pass) isRollback(current *v1alpha1.ClusterAddon, revision string) bool {
	if current.Spec.Addon != p.ref {
		return false
	}
	isUndo := revision == p.requestedRevision()
	isPinnedBack := revision != p.record.Spec.CurrentRevision && p.historyIndex(revision) < p.historyIndex(current.Spec.Revision)
	isKnownToWork := p.hasPassed(revision) || revision == current.Status.AppliedRevision
	revertsUnproven := !p.hasPassed(current.Spec.Revision) && isKnownToWork
	return isUndo || isPinnedBack || revertsUnproven
}

// newChange starts the watch on a cluster's nodes, and remembers what to go back to.
func (p *pass) newChange(t target, member *waves.Member) *v1alpha1.Change {
	now := p.nowInSeconds()
	change := &v1alpha1.Change{
		StartedAt:      now,
		UnsettledSince: now,
		DueAt:          roundUpToSecond(now.Add(p.settings.Allowance(member.Wave))),
	}
	current := t.active()
	if current == nil {
		return change
	}

	change.From = &v1alpha1.SlotContent{Addon: current.Spec.Addon, Revision: current.Spec.Revision}
	if earlier := current.Spec.Change; earlier != nil {
		change.UnsettledSince = earlier.UnsettledSince
		isAnotherAttempt := member.Revision == p.record.Spec.CurrentRevision
		if isAnotherAttempt {
			change.From = earlier.From
		}
	}
	return change
}

// nowInSeconds returns the time as the API server will store it.
func (p *pass) nowInSeconds() metav1.Time {
	return metav1.NewTime(p.Clock.Now()).Rfc3339Copy()
}

// roundUpToSecond keeps a deadline from being cut short: stored times have whole seconds.
func roundUpToSecond(at time.Time) metav1.Time {
	return metav1.NewTime(at.Add(time.Second - 1).Truncate(time.Second))
}
