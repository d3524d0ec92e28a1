package preview

// This file compares one slot of one cluster.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// slotResult is what a diff has found in one slot of one cluster.
type slotResult struct {
	cluster string
	// change has no clusters and no waves.
	change  SlotChange
	wave    *Wave
	refused []apply.Objection
	unknown []string
	// leaving and arriving have unmasked copies of the objects that only one side has, until the handovers are known.
	leaving, arriving objectsByKey
	// ignore has the winner's rules.
	ignore []v1alpha1.IgnoreRule
	// guarded is the result of guardedObjects.
	guarded int
	// deselected is what the cluster has been given, if that add-on stays and lets the cluster go.
	deselected *v1alpha1.ClusterAddon
	// missesChange is true if only a pin keeps the slot as it is.
	missesChange bool
}

func (r *slotResult) addUnknown(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !slices.Contains(r.unknown, message) {
		r.unknown = append(r.unknown, message)
	}
}

// slotDiff is the comparison of one slot of one cluster, while it is under way.
type slotDiff struct {
	slotResult
	differ *differ
	edit   clusterEdit
	slot   string

	// current is what the cluster has been given, or nil. Without a hub, it only names the add-on.
	current *v1alpha1.ClusterAddon
	// winner is the add-on that would have the slot, or the zero reference.
	winner        v1alpha1.AddonReference
	removal       v1alpha1.Removal
	before, after rendered
	// recreated are deleted and created again.
	recreated []apply.Key
	// isHeld is true if a pin keeps the slot as it is. pinnedRevision is set if a pin moves it.
	isHeld         bool
	pinnedRevision string
}

func (d *differ) diffSlot(ctx context.Context, edit clusterEdit, slot string) (slotResult, error) {
	s := &slotDiff{differ: d, edit: edit, slot: slot}
	s.cluster = client.ObjectKeyFromObject(edit.after.cluster).String()
	s.change = SlotChange{Slot: slot, Objects: []Change{}}
	if edit.after.isMadeUp() {
		s.cluster = "(made-up)"
		s.addUnknown("No Cluster in the files gets %s, so it is shown for a made-up Cluster, without waves. Add the Clusters to the files", edit.after.madeUpFor)
	}

	err := s.run(ctx)
	// A template may well need the labels that a made-up Cluster lacks.
	if isUnknown(err) || err != nil && edit.after.isMadeUp() {
		s.addUnknown("Its objects cannot be compared: %s", err)
		err = nil
	}
	if s.isHeld {
		return s.heldBack(), err
	}
	return s.slotResult, err
}

func (s *slotDiff) run(ctx context.Context) error {
	if err := s.findAddons(ctx); err != nil {
		return err
	}
	if s.isOutOfScope() {
		return nil
	}
	s.describeAddons()
	if err := s.findPin(ctx); err != nil {
		return err
	}
	s.findPause()
	s.noteState()
	if s.pinnedRevision == "" && s.isSettled(ctx) {
		return nil
	}

	if err := s.renderBoth(ctx); err != nil {
		return err
	}
	isSame := s.hasSameBasis()
	s.reportAssumptions(isSame)
	if isSame && s.wave != nil {
		s.wave.NeedsApproval = false // New credentials need none.
	}
	s.guarded = s.guardedObjects()
	s.addExistingDefinitions(ctx)
	s.dropIgnoredChanges()
	s.findFates(ctx)
	if err := s.findRefusals(ctx); err != nil {
		return err
	}
	if err := s.compareObjects(); err != nil {
		return err
	}
	s.findAdoptions(ctx)
	return nil
}

// dropIgnoredChanges makes both versions of each object the same in the fields that are not written.
func (s *slotDiff) dropIgnoredChanges() {
	if s.after.plan == nil {
		return
	}
	s.ignore = s.after.plan.Settings.Ignore
	existing := indexByKey(s.before.objects)
	for _, object := range s.after.objects {
		if old := existing[apply.KeyOf(object)]; old != nil {
			apply.KeepIgnored(object, old, s.ignore)
			// An ignored field that leaves the add-on stays in the cluster.
			apply.KeepIgnored(old, object, s.ignore)
		}
	}
}

// findPause takes a paused or frozen cluster out of its wave, since the waves pass it by.
func (s *slotDiff) findPause() {
	if s.wave != nil && pause.Check(pause.Delivery, s.edit.after.cluster, s.differ.managerNamespace) != nil {
		s.wave = &Wave{IsPaused: true, NeedsApproval: s.wave.NeedsApproval}
	}
}

// findAddons sets current and winner.
func (s *slotDiff) findAddons(ctx context.Context) error {
	d := s.differ
	s.current = s.edit.before.clusterAddons[s.slot]
	if d.hub == nil && s.edit.before.cluster != nil {
		incumbent, err := d.before.winner(ctx, s.slot, s.edit.before)
		if err != nil {
			return unknownf("the earlier files have an error: %s", err)
		}
		if incumbent.Name != "" {
			s.current = &v1alpha1.ClusterAddon{Spec: v1alpha1.ClusterAddonSpec{Slot: s.slot, Addon: incumbent}}
		}
	}

	// An add-on that is deleted lets go of the slot, which a missing add-on would not.
	t := s.edit.after
	t.clusterAddons = map[string]*v1alpha1.ClusterAddon{}
	maps.Copy(t.clusterAddons, s.edit.before.clusterAddons)
	t.clusterAddons[s.slot] = s.current
	maps.DeleteFunc(t.clusterAddons, func(_ string, given *v1alpha1.ClusterAddon) bool {
		return given == nil || d.isDeleted(given.Spec.Addon)
	})
	var err error
	s.winner, err = d.after.winner(ctx, s.slot, t)
	return err
}

func (d *differ) isDeleted(ref v1alpha1.AddonReference) bool {
	return d.before.objects[ref] != nil && d.after.objects[ref] == nil
}

// isOutOfScope reports whether the files have no bearing on the slot.
func (s *slotDiff) isOutOfScope() bool {
	if s.current == nil {
		return s.winner.Name == ""
	}
	incumbent := s.current.Spec.Addon
	// An add-on that is missing or hidden keeps its slot.
	isMissing := s.differ.before.objects[incumbent] == nil && s.differ.after.objects[incumbent] == nil
	isEdited := s.edit.isInFiles || s.edit.hasChanged()
	return isMissing || incumbent == s.winner && !s.differ.touched.Has(incumbent) && !isEdited
}

// describeAddons says who has the slot before and after, how objects are removed, and in which wave.
func (s *slotDiff) describeAddons() {
	d := s.differ
	if s.current != nil {
		s.change.From = s.current.Spec.Addon.String()
	}
	if _, successor := d.after.addon(s.winner); successor != nil {
		s.change.To = s.winner.String()
		s.removal = v1alpha1.Removal{Policy: v1alpha1.RemovalDelete, DeletionScope: successor.GetAddonSpec().Removal.DeletionScope}
		joinsFinishedRollout := s.current == nil && !d.changed.Has(s.winner)
		s.setWave(successor, !joinsFinishedRollout)
		return
	}

	kind, incumbent := d.after.addon(s.current.Spec.Addon)
	if incumbent == nil {
		kind, incumbent = d.before.addon(s.current.Spec.Addon)
	} else if incumbent.GetDeletionTimestamp() == nil {
		s.deselected = s.current
	}
	s.removal = incumbent.GetAddonSpec().Removal
	s.removal.Policy = kind.RemovalPolicyOf(incumbent)
	s.setWave(incumbent, s.removal.Policy == v1alpha1.RemovalDelete)
}

func (s *slotDiff) setWave(object v1alpha1.Addon, followsWaves bool) {
	switch {
	case s.edit.after.isMadeUp():
	case followsWaves:
		settings := waves.NewSettings(object.GetAddonSpec().Rollout, v1alpha1.AddonReference{}, nil)
		index := settings.WaveOf(s.edit.after.cluster.Labels)
		wave := settings.Waves[index]
		s.wave = &Wave{Name: wave.Name, Number: index + 1, NeedsApproval: wave.RequireApproval && !s.isRemoval()}
	default:
		s.wave = &Wave{}
	}
}

func (s *slotDiff) isRemoval() bool { return s.change.To == "" }

// noteState reports what the hub says of the slot and the comparison does not show.
func (s *slotDiff) noteState() {
	cluster := s.edit.after.cluster
	if s.current == nil {
		return
	}
	if !s.hasAppliedItsRevision() {
		s.differ.notes.add("Cluster %s has yet to apply the revision that it has been given in slot %s. It is shown as if it had", cluster.Name, s.slot)
	}
	if s.current.Status.PendingInputs.Credentials {
		s.addUnknown("The cluster has yet to get the hub's credentials, and what they change is not shown")
	}
}

func (s *slotDiff) hasAppliedItsRevision() bool {
	return s.current != nil && s.current.Status.AppliedRevision == s.current.Spec.Revision
}

func (s *slotDiff) renderBoth(ctx context.Context) error {
	d := s.differ
	if !s.isRemoval() {
		snapshot, t, err := s.nextRevision(ctx)
		if err != nil {
			return err
		}
		s.after, err = d.after.render(ctx, s.winner, s.slot, snapshot, t)
		if err != nil {
			return errors.Wrap(err, s.winner.String())
		}
	}

	// A revision that was given and refused says nothing of what the cluster has.
	isStillHelms := s.after.inherited != nil && s.edit.before.isNewToHub(s.slot)
	switch {
	case isStillHelms:
		s.noteTakeover()
		s.before = heldByHelm(s.slot, s.after)
	case s.current != nil:
		return s.renderGiven(ctx)
	}
	return nil
}

func (s *slotDiff) noteTakeover() {
	proviso := ""
	if s.after.plan.Settings.Adopt == v1alpha1.AdoptIfIdentical {
		proviso = " only if no object changes beyond its metadata, since adopt is IfIdentical"
	}
	s.differ.notes.add("In Cluster %s, Helm's release %s would be taken over%s. What would change in it is masked",
		s.edit.after.cluster.Name, s.after.inherited.Release, proviso)
}

func copiesOnlyIn(side, other rendered) objectsByKey {
	copies := objectsByKey{}
	shared := indexByKey(other.objects)
	for key, object := range indexByKey(side.objects) {
		if shared[key] == nil {
			copies[key] = object.DeepCopy()
		}
	}
	return copies
}

// compareObjects comes last, because it masks the objects.
func (s *slotDiff) compareObjects() error {
	s.leaving = copiesOnlyIn(s.before, s.after)
	s.arriving = copiesOnlyIn(s.after, s.before)
	changes, err := compare(s.before, s.after, s.removal)
	if err != nil {
		return err
	}
	for i := range changes {
		change := &changes[i]
		change.Recreates = change.Action == Update && slices.Contains(s.recreated, change.key)
		if change.Action == Create && isDefinition(change.key) {
			_, askErr := s.edit.after.ask()
			change.MayExist = askErr != nil
		}
	}
	if s.current != nil && s.removal.DeleteData && s.removal.Policy == v1alpha1.RemovalDelete {
		changes = append(changes, deletionsOfRetained(s.current, s.after)...)
	}
	s.change.Objects = changes
	return nil
}
