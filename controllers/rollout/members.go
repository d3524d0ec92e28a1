package rollout

// This file turns the clusters that an add-on has won into what the wave planner
// sees, and its orders into ClusterAddons.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// unreachable returns what delivery last said, of whichever spec, if it could not get to the cluster.
func unreachable(clusterAddon *v1alpha1.ClusterAddon) *condition.State {
	ready := meta.FindStatusCondition(clusterAddon.Status.Conditions, v1alpha1.ReadyCondition)
	if ready == nil || !condition.IsCutOff(ready.Reason) && ready.Reason != v1alpha1.WaitingForControlPlaneReason {
		return nil
	}
	state, _ := condition.Get(clusterAddon.Status.Conditions, ready.ObservedGeneration)
	if seen := clusterAddon.Status.LastSeen; seen != nil {
		state.Message += ". It was last seen at " + seen.UTC().Format(time.RFC3339)
	}
	return &state
}

func (p *pass) historyIndex(revision string) int {
	return slices.IndexFunc(p.record.Spec.History, func(old v1alpha1.RevisionRecord) bool { return old.Revision == revision })
}

func (p *pass) memberAt(ctx context.Context, contest *slots.Contest, at place) (_ *waves.Member, err error) {
	m := &waves.Member{Name: at.name, Wave: p.settings.WaveOf(at.cluster.Labels), First: true, Booting: !conditions.IsTrue(at.cluster, clusterv1.ClusterControlPlaneInitializedCondition)}
	if at.held != nil {
		m.Held = new(condition.Unknown.Because(at.held.Reason, "%s", at.held.Message))
	}
	if current := at.living(); current != nil {
		m.First, m.Unreachable = current.Spec.FirstInstall, unreachable(current)
		if spec := &current.Spec; spec.Addon == p.ref {
			m.Revision, m.Change, m.Applied = spec.Revision, spec.Change, current.Status.AppliedRevision == spec.Revision
			m.Touched = current.Status.PendingRevision == spec.Revision
			m.HoldsAnother = current.Status.PendingRevision != "" || current.Status.AppliedRevision != "" && !m.Applied
			if spec.Rollback && len(spec.AssignedAt) > 0 {
				m.RolledBackAt = spec.AssignedAt[len(spec.AssignedAt)-1].Time
			}
			m.Unproven = p.historyIndex(spec.Revision) > p.historyIndex(p.record.Spec.LastGoodRevision)
			m.CanRevert = spec.Change != nil && spec.Change.From != nil && contest.Find(spec.Change.From.Addon) != nil
			if state, observed := condition.Get(current.Status.Conditions, current.Generation); observed {
				m.Report, m.Nodes = state, current.Status.Nodes
			}
		}
	}
	if pin, pinned := at.cluster.Annotations[v1alpha1.PinAnnotationPrefix+p.slot]; pinned {
		// A revision that is not to be had holds the cluster too: whoever mistypes a pin wants no update.
		if m.Pin = new(strings.TrimSpace(pin)); p.historyIndex(*m.Pin) < 0 {
			*m.Pin = m.Revision
		}
	}
	if m.Revision != p.record.Spec.CurrentRevision {
		m.Blocked, err = p.unmetDependency(ctx, at, m.First)
	}
	return m, err
}

// living returns the place's ClusterAddon, unless it has none, one of an earlier
// Cluster, or one that only lists retained objects.
func (at place) living() *v1alpha1.ClusterAddon {
	if at.current == nil || reconcile.IsLeftOver(at.current, at.cluster) || at.current.IsRemoved() {
		return nil
	}
	return at.current
}

// planWaves decides what each cluster that the add-on has won is to run.
func (p *pass) planWaves(ctx context.Context, contest *slots.Contest, won []place) error {
	record := &p.record.Spec
	in := waves.Input{Settings: p.settings, Now: time.Now(), Target: record.CurrentRevision, LastGood: record.LastGoodRevision, Progress: record.Progress}
	for _, at := range won {
		m, err := p.memberAt(ctx, contest, at)
		if err != nil {
			return err
		}
		in.Members = append(in.Members, m)
	}
	// Settings that got past the webhook could put a cluster in the wrong wave.
	if spec := p.addon.GetAddonSpec(); in.Target != "" && p.suspension == "" && len(waves.Validate(spec, p.slot)) == 0 {
		p.fleet.rollout = waves.Plan(in)
		record.Progress, record.LastGoodRevision = p.fleet.rollout.Progress, p.fleet.rollout.LastGood
		if i := p.historyIndex(record.LastGoodRevision); i >= 0 {
			record.History[i].Passed = true
		}
		p.wake(p.fleet.rollout.WakeAt)
	}
	for i, at := range won {
		m := in.Members[i]
		order := cmp.Or(p.fleet.rollout.Orders[at.name], &waves.Order{})
		state, err := p.planInstall(ctx, at, m, order)
		if err != nil {
			return err
		}
		p.noteInstall(at, state)
		p.noteSkip(at, m, order, state)
	}
	return nil
}

func (p *pass) planInstall(ctx context.Context, at place, m *waves.Member, order *waves.Order) (condition.State, error) {
	spec, wanted := p.specFor(at, m, order)
	if !wanted && m.Pin != nil {
		return p.pinned(at, m), nil
	} else if !wanted {
		return *cmp.Or(order.Wait, new(p.notDelivered())), nil
	}
	if current := at.living(); current != nil && (spec.Addon != current.Spec.Addon || spec.Revision != current.Spec.Revision) {
		spec.Rollback = order.Move == waves.Revert || p.isGoingBack(current, spec.Revision)
		spec.PruneConfirmed = order.Move == waves.Revert
	}
	if spec.Addon == p.ref {
		spec.Confirmations = p.confirmationsFor(at)
		if p.fleet.revisionsInUse.Insert(spec.Revision); at.reached {
			spec.NamespaceUID = at.namespace.UID
		}
		spec.DeletionScope = p.addon.GetAddonSpec().Removal.DeletionScope
		// To go back must never wait for a person.
		goesBack := spec.Revision != m.Revision && (spec.Revision == p.record.Spec.LastGoodRevision && (m.Unproven || m.Change != nil) ||
			order.Move == waves.Start && spec.Rollback && spec.Revision != p.record.Spec.CurrentRevision)
		spec.PruneConfirmed = goesBack || spec.PruneConfirmed || p.settings.Says(v1alpha1.ConfirmAnnotation, waves.PruneWord(spec.Revision))
		awaitsPruneWord := m.Report.Reason == v1alpha1.WaitingForConfirmationReason && at.current.Status.AwaitedConfirmation == ""
		if spec.Change != nil && spec.PruneConfirmed && awaitsPruneWord {
			spec.Change = p.newChange(at, m)
		}
	}
	if spec.Addon.Kind == agent.KindName {
		snapshot, err := p.snapshotOf(ctx, spec.Addon, spec.Revision)
		if err != nil {
			return condition.State{}, err
		} else if snapshot != nil {
			spec.AcceleratedCompute = render.AcceleratedCompute(snapshot, at.cluster)
		}
	} else {
		spec.AcceleratedCompute = false
	}
	state := p.planWrite(at, spec)
	switch {
	case state.Reason == v1alpha1.WaitingForConfirmationReason:
		word := cmp.Or(at.current.Status.AwaitedConfirmation, waves.PruneWord(spec.Revision))
		return state.Phase.Because(state.Reason, "%s. To confirm that: %s", state.Message, p.settings.HowToSay(v1alpha1.ConfirmAnnotation, word)), nil
	case order.Wait != nil:
		return *order.Wait, nil
	case state.Phase == condition.Ready && m.Nodes != nil && m.Nodes.Sickened > p.settings.MaxSickenedNodes:
		return condition.Progressing.Because(v1alpha1.NodesSickenedReason, "Since the change, %s", m.Nodes.Evidence), nil
	}
	return state, nil
}

// isGoingBack reports whether giving a cluster a revision is a rollback, an undo, or
// the revert of a change that has not passed. Any other edit is just an edit, even to earlier content.
func (p *pass) isGoingBack(current *v1alpha1.ClusterAddon, revision string) bool {
	if current.Spec.Addon != p.ref {
		return false
	}
	hasPassed := func(revision string) bool {
		at := p.historyIndex(revision)
		return at >= 0 && p.record.Spec.History[at].Passed
	}
	isPinnedBack := revision != p.record.Spec.CurrentRevision && p.historyIndex(revision) < p.historyIndex(current.Spec.Revision)
	isSetAside := revision == p.wantedRevision() || isPinnedBack
	revertsUnproven := !hasPassed(current.Spec.Revision) && (hasPassed(revision) || revision == current.Status.AppliedRevision)
	return isSetAside || revertsUnproven
}

// specFor returns what a ClusterAddon is to say, unless it is to stay another add-on's, or absent.
func (p *pass) specFor(at place, m *waves.Member, order *waves.Order) (spec v1alpha1.ClusterAddonSpec, wanted bool) {
	spec = v1alpha1.ClusterAddonSpec{ClusterName: at.cluster.Name, Slot: p.slot, FirstInstall: true}
	if current := at.living(); current != nil {
		spec = *current.Spec.DeepCopy()
	}
	spec.Removal, spec.FirstInstall = nil, spec.FirstInstall && m.Report.Phase != condition.Ready
	switch order.Move {
	case waves.Start:
		spec.Addon, spec.Revision, spec.Change = p.ref, order.Revision, p.newChange(at, m)
	case waves.Give:
		spec.Addon, spec.Revision, spec.Change = p.ref, order.Revision, nil
	case waves.Revert:
		spec.Addon, spec.Revision, spec.Change = m.Change.From.Addon, m.Change.From.Revision, nil
	case waves.Stay:
		if order.Settle {
			spec.Change = nil
		} else if order.Check {
			spec.Change.CheckAt = new(metav1.Now().Rfc3339Copy())
		}
		return spec, m.Revision != ""
	}
	return spec, true
}

func (p *pass) newChange(at place, m *waves.Member) *v1alpha1.Change {
	now := metav1.Now().Rfc3339Copy()
	change := &v1alpha1.Change{StartedAt: now, UnsettledSince: now, DueAt: metav1.NewTime(nextSecond(now.Add(p.settings.Allowance(m.Wave))))}
	current := at.living()
	if current == nil {
		return change
	}
	change.From = &v1alpha1.SlotContent{Addon: current.Spec.Addon, Revision: current.Spec.Revision}
	if earlier := current.Spec.Change; earlier != nil {
		change.UnsettledSince = earlier.UnsettledSince
		if m.Revision == p.record.Spec.CurrentRevision {
			change.From = earlier.From
		}
	}
	return change
}

func (p *pass) pinned(at place, m *waves.Member) condition.State {
	annotation, unknown := v1alpha1.PinAnnotationPrefix+p.slot, ""
	if pin := strings.TrimSpace(at.cluster.Annotations[annotation]); pin != *m.Pin && pin != "hold" {
		unknown = fmt.Sprintf(", since %.64q is not in the history", pin)
	}
	return condition.Unknown.Because(v1alpha1.PinnedReason, "It is held at revision %s%s: remove the Cluster's annotation %s to let it follow", cmp.Or(*m.Pin, "none"), unknown, annotation)
}

func (p *pass) noteSkip(at place, m *waves.Member, order *waves.Order, state condition.State) {
	if m.Revision == p.record.Spec.CurrentRevision && m.Revision != "" {
		p.fleet.updated++
	}
	if !order.Skipped {
		return
	}
	if m.Pin != nil {
		state = p.pinned(at, m)
	}
	p.fleet.skipped = append(p.fleet.skipped, condition.ClusterState{Cluster: at.name, State: state})
}
