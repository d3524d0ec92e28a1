package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// This file turns the clusters that an add-on has won into the input of the wave planner.
// orders.go turns the planner's output into ClusterAddons.

// planWaves decides what each cluster that the add-on has won is to run.
func (p *pass) planWaves(ctx context.Context, contest *slots.Contest, won []target) error {
	members := make([]*waves.Member, len(won))
	for i, t := range won {
		member, err := p.newMember(ctx, contest, t)
		if err != nil {
			return err
		}
		members[i] = member
	}

	// Settings that got past the webhook could put a cluster in the wrong wave.
	hasValidWaves := len(waves.Validate(p.addon.GetAddonSpec(), p.slot)) == 0
	if p.record.Spec.CurrentRevision != "" && p.suspension == "" && hasValidWaves {
		if err := p.advanceCredentials(ctx, contest, won, members); err != nil {
			return err
		}
		p.advanceWaves(members)
	}

	p.fleet.won = slices.Grow(p.fleet.won, len(won))
	p.fleet.installs = slices.Grow(p.fleet.installs, len(won))
	noOrder := &waves.Order{}
	for i, t := range won {
		order := orders{
			content:     cmp.Or(p.fleet.waves.Orders[t.name], noOrder),
			credentials: cmp.Or(p.fleet.credentials.Orders[t.name], noOrder),
		}
		state, err := p.planInstall(ctx, t, members[i], order)
		if err != nil {
			return err
		}
		p.noteInstall(t, state)
		p.noteProgress(t, members[i], order, state)
		if p.isAvailable(t, members[i], state) {
			p.fleet.available++
		}
	}
	return nil
}

// advanceWaves runs the planner, and puts its progress into the record.
func (p *pass) advanceWaves(members []*waves.Member) {
	record := &p.record.Spec
	p.fleet.waves = waves.Plan(waves.Input{
		Settings: p.settings,
		Now:      p.Clock.Now(),
		Target:   record.CurrentRevision,
		LastGood: record.LastGoodRevision,
		Progress: record.Progress,
		Members:  members,
		Answers:  p.record.Status.Answers,
		Occupied: placesOf(record.CredentialsProgress),
	})
	record.Progress = p.fleet.waves.Progress
	record.LastGoodRevision = p.fleet.waves.LastGood
	if index := p.historyIndex(record.LastGoodRevision); index >= 0 {
		record.History[index].Passed = true
	}
	p.wake(p.fleet.waves.WakeAt)
}

func (p *pass) newMember(ctx context.Context, contest *slots.Contest, t target) (*waves.Member, error) {
	member := &waves.Member{
		Name:         t.name,
		Wave:         p.settings.WaveOf(t.cluster.Labels),
		FirstInstall: true,
		Booting:      !conditions.IsTrue(t.cluster, clusterv1.ClusterControlPlaneInitializedCondition),
	}
	if t.hold != nil {
		member.Paused = new(holdState(t.hold))
	}
	if current := t.active(); current != nil {
		member.FirstInstall = current.Spec.FirstInstall && !hasFoundObjects(current)
		member.Unreachable = unreachable(current)
		if current.Spec.Addon == p.ref && !hasFoundObjects(current) {
			p.describeDelivery(member, contest, current)
		}
		member.IsReverting = current.Spec.Addon != p.ref && current.Spec.Rollback && !isReady(current)
	} else if p.hasPlace(p.record.Spec.Progress, t) || p.hasPlace(p.record.Spec.CredentialsProgress, t) {
		// Its ClusterAddon was deleted in the middle of an update, which must still pass its gates.
		member.FirstInstall = false
	}
	describeInputs(member, t.cluster, t.current)
	if revision, pinned := t.pin(p.slot); pinned {
		// An unknown revision holds the cluster too: whoever mistypes a pin wants no update.
		if p.historyIndex(revision) < 0 {
			revision = member.Revision
		}
		member.Pin = &revision
	}
	if member.Revision == p.record.Spec.CurrentRevision {
		return member, nil
	}

	var err error
	member.UnmetDependency, err = p.unmetDependency(ctx, t, member.FirstInstall)
	return member, err
}

// describeDelivery tells the planner how far a ClusterAddon of this add-on has come.
func (p *pass) describeDelivery(member *waves.Member, contest *slots.Contest, current *v1alpha1.ClusterAddon) {
	spec := &current.Spec
	status := &current.Status
	member.Revision = spec.Revision
	member.Change = contentChange(spec)
	member.Applied = status.AppliedRevision == spec.Revision
	member.Touched = status.PendingRevision == spec.Revision
	member.HasOtherRevision = status.PendingRevision != "" || (status.AppliedRevision != "" && !member.Applied)
	member.Unproven = p.historyIndex(spec.Revision) > p.historyIndex(p.record.Spec.LastGoodRevision)
	if change := member.Change; change != nil {
		member.CanRevert = change.From != nil && contest.Find(change.From.Addon) != nil
		member.InputsRolledBack = spec.Rollback && change.From == nil
		member.Gates = p.judge(current)
	}
	if spec.Rollback && len(spec.AssignedAt) > 0 {
		member.RolledBackAt = spec.AssignedAt[len(spec.AssignedAt)-1].Time
	}
	if state, reported := condition.Get(status.Conditions, current.Generation); reported {
		member.Report = state
		member.WaitingFor = condition.DeliveryWait(status)
		member.IsRecovering = status.Nodes != nil && status.Nodes.Recovering > 0
	}
}

func isReady(clusterAddon *v1alpha1.ClusterAddon) bool {
	state, _ := condition.Get(clusterAddon.Status.Conditions, clusterAddon.Generation)
	return state.Phase == condition.Ready
}

// hasFoundObjects reports whether a first install has turned out to be an update.
func hasFoundObjects(clusterAddon *v1alpha1.ClusterAddon) bool {
	return clusterAddon.Spec.FirstInstall && clusterAddon.Status.WaitingFor == v1alpha1.WaitingForTurn
}

// describeInputs tells the planner whether the cluster would change though its revision did not.
func describeInputs(member *waves.Member, cluster *clusterv1.Cluster, current *v1alpha1.ClusterAddon) {
	if member.FirstInstall {
		return
	}
	member.LiveInputs = facts.InputsOf(cluster)
	if member.Revision == "" {
		// Its objects are another add-on's, or nobody's.
		member.Pending = true
		return
	}

	spec := &current.Spec
	member.Inputs = spec.Inputs
	member.MayBePending = spec.Inputs != nil && !spec.Inputs.Equal(member.LiveInputs)
	member.Pending = member.MayBePending && member.Report.Phase != 0 && current.Status.PendingInputs.Cluster
	if spec.CheckInputsAt != nil {
		member.InputsCheckedAt = spec.CheckInputsAt.Time
	}
}

// unreachable returns why delivery last could not get to the cluster, whichever spec it had then, or nil.
func unreachable(clusterAddon *v1alpha1.ClusterAddon) *condition.State {
	status := &clusterAddon.Status
	if !condition.DeliveryWait(status).IsUnreachable() {
		return nil
	}
	state, _ := condition.Get(status.Conditions, status.ObservedGeneration)
	if status.LastSeen != nil {
		state.Message += ". It was last seen at " + status.LastSeen.UTC().Format(time.RFC3339)
	}
	return &state
}

// isAvailable reports whether the add-on works in a cluster, at whichever revision it has there.
func (p *pass) isAvailable(t target, member *waves.Member, state condition.State) bool {
	if state.Phase == condition.Ready {
		return true
	}
	isDelivered := member.Report.Phase == condition.Ready || (member.Applied && wasReady(t.current))
	doesHarm := member.Gates.HasSickNodes || p.hasFailedIn(member)
	return isDelivered && t.hold == nil && !doesHarm
}

// wasReady goes by delivery's last report, whichever spec it had then. The end of a wave changes
// the spec of each of its clusters, and nothing in them.
func wasReady(clusterAddon *v1alpha1.ClusterAddon) bool {
	state, _ := condition.Get(clusterAddon.Status.Conditions, clusterAddon.Status.ObservedGeneration)
	return state.Phase == condition.Ready
}

// noteProgress counts a cluster as updated, or lists it as skipped.
func (p *pass) noteProgress(t target, member *waves.Member, order orders, state condition.State) {
	if member.Revision != "" && member.Revision == p.record.Spec.CurrentRevision {
		p.fleet.updated++
	}
	if !order.content.Skipped && !order.credentials.Skipped {
		return
	}
	if member.Pin != nil {
		state = p.pinnedState(t, member)
	}
	p.fleet.skipped = append(p.fleet.skipped, t.with(state))
}

func (p *pass) pinnedState(t target, member *waves.Member) condition.State {
	var unknownPin string
	written, _ := t.pin(p.slot)
	if written != *member.Pin && written != "hold" {
		unknownPin = fmt.Sprintf(", since %.64q is not in the history", written)
	}
	return condition.Unknown.Because(v1alpha1.PinnedReason, "It is held at revision %s%s: %s to let it follow",
		cmp.Or(*member.Pin, "none"), unknownPin, command.HowToUnpin(p.ref, client.ObjectKeyFromObject(t.cluster), p.slot))
}
