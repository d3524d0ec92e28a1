package rollout

import (
	"cmp"
	"context"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// orders are the planner's orders for one cluster.
type orders struct {
	// content is about the revision and the Cluster's inputs.
	content     *waves.Order
	credentials *waves.Order
}

// planInstall plans the ClusterAddon that carries out the planner's orders, and returns the cluster's state.
func (p *pass) planInstall(ctx context.Context, t target, member *waves.Member, order orders) (condition.State, error) {
	// The slot stays empty, or stays with another add-on.
	if order.content.Move == waves.Stay && member.Revision == "" {
		switch {
		case member.Pin != nil:
			return p.pinnedState(t, member), nil
		case order.content.Wait != nil:
			return *order.content.Wait, nil
		}
		return p.notDelivered(), nil
	}

	spec := p.specFor(t, member, order.content)
	if spec.Addon == p.ref {
		p.fleet.revisionsInUse.Insert(spec.Revision)
		p.addRemovalSettings(&spec, t, member, order.content)
		if t.inReach {
			spec.NamespaceUID = t.namespace.UID
		}
	}
	p.addCredentialsOrder(&spec, t, member, order.credentials)
	p.addChecks(&spec, order)
	var err error
	spec.AcceleratedCompute, err = p.acceleratedCompute(ctx, &spec, t)
	if err != nil {
		return condition.State{}, err
	}

	state, reported := p.planWrite(t, spec)
	wait := cmp.Or(order.content.Wait, order.credentials.Wait)
	switch {
	case reported && condition.DeliveryWait(&t.current.Status) == v1alpha1.WaitingForPruneConfirmation:
		token := cmp.Or(t.current.Status.AwaitedConfirmation, waves.PruneToken(spec.Revision))
		state.Message = condition.Join(state.Message, "To confirm that: "+p.settings.ConfirmCommand())
		return state.ConfirmedBy(token), nil
	case reported && state.Phase == condition.Stalled && t.current.Status.AwaitedConfirmation != "":
		// Delivery's own message has the command.
		return state.ConfirmedBy(t.current.Status.AwaitedConfirmation), nil
	case wait != nil:
		return *wait, nil
	case state.Phase == condition.Ready && spec.Change != nil && p.judge(t.current).HasSickNodes:
		return condition.Progressing.Because(v1alpha1.NodesSickenedReason, "Since the change, %s", t.current.Status.Nodes.Evidence), nil
	}
	return state, nil
}

// specFor returns a ClusterAddon's spec with the order's revision, inputs and change.
func (p *pass) specFor(t target, member *waves.Member, order *waves.Order) v1alpha1.ClusterAddonSpec {
	current := t.active()
	spec := v1alpha1.ClusterAddonSpec{ClusterName: t.cluster.Name, Slot: p.slot}
	if current != nil {
		// Only the change is edited in place. The rest is shared with the cache.
		spec = current.Spec
	}
	spec.Removal = nil
	spec.FirstInstall = member.FirstInstall && member.Report.Phase != condition.Ready
	spec.Change = copyChange(contentChange(&spec))

	switch order.Move {
	case waves.Start, waves.Give:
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
		}
	}
	spec.Inputs = p.inputsFor(&spec, t, member, order)

	getsOtherRevision := current != nil && (spec.Addon != current.Spec.Addon || spec.Revision != current.Spec.Revision)
	getsOtherInputs := order.Move != waves.Stay && member.Revision != "" && !spec.Inputs.Equal(member.Inputs)
	switch {
	case getsOtherRevision:
		spec.Rollback = order.Move == waves.Revert || p.isRollback(current, spec.Revision)
		spec.PruneConfirmed = order.Move == waves.Revert
	case getsOtherInputs:
		spec.Rollback = order.Move == waves.Revert || order.Inputs == waves.EarlierInputs
		spec.PruneConfirmed = spec.Rollback
	}
	if order.Move == waves.Start {
		spec.Change = p.newChange(t, member, &spec, order)
	}
	return spec
}

// copyChange returns a shallow copy, or nil for nil.
func copyChange(change *v1alpha1.Change) *v1alpha1.Change {
	if change == nil {
		return nil
	}
	return new(*change)
}

// inputsFor returns the Cluster's inputs with which a spec's revision is to be rendered.
func (p *pass) inputsFor(spec *v1alpha1.ClusterAddonSpec, t target, member *waves.Member, order *waves.Order) *v1alpha1.ClusterInputs {
	goesBack := order.Move == waves.Revert || order.Inputs == waves.EarlierInputs
	if goesBack && member.CanRevert && member.Change.From.Inputs != nil {
		return member.Change.From.Inputs
	}

	// A Cluster is filled in while it comes up, and a first install has nothing to lose.
	isHeld := member.Pin != nil || p.suspension != ""
	followsCluster := spec.FirstInstall && !isHeld
	if spec.Inputs == nil || order.Inputs == waves.LiveInputs || followsCluster {
		return facts.InputsOf(t.cluster)
	}
	return spec.Inputs
}

// addChecks asks for the fresh looks that the planner needs.
func (p *pass) addChecks(spec *v1alpha1.ClusterAddonSpec, order orders) {
	if spec.Change != nil && (order.content.Recheck || order.credentials.Recheck) {
		spec.Change.CheckAt = new(p.nowInSeconds())
	}
	if order.content.CheckInputs || order.credentials.CheckInputs {
		spec.CheckInputsAt = new(p.nowInSeconds())
	}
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
		spec.Change = p.newChange(t, member, spec, order)
	}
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
