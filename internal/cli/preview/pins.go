package preview

// This file says what a Cluster's pin makes of a change.

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// holdPin keeps a slot as it is. So does any word that names no revision.
const holdPin = "hold"

// findPin sets isHeld, or the revision that a pin gives the cluster at once. A pin stops no removal.
func (s *slotDiff) findPin(ctx context.Context) error {
	pin, isPinned := s.edit.after.cluster.Annotations[v1alpha1.PinAnnotationPrefix+s.slot]
	if !isPinned || s.isRemoval() {
		return nil
	}
	d := s.differ
	pin = strings.TrimSpace(pin)
	hasPinnedRevision := s.change.From == s.change.To && s.current.Spec.Revision == pin
	if d.hub == nil || pin == holdPin || hasPinnedRevision {
		s.isHeld = true
		return nil
	}

	var record v1alpha1.AddonRollout
	err := d.hub.client.Get(ctx, client.ObjectKey{Namespace: s.winner.Namespace, Name: names.AddonRollout(s.winner)}, &record)
	if client.IgnoreNotFound(err) != nil {
		return errors.WithStack(err)
	}
	isInHistory := slices.ContainsFunc(record.Spec.History, func(entry v1alpha1.RevisionRecord) bool { return entry.Revision == pin })
	if !isInHistory && !s.isRevisionOfFiles(ctx, pin) {
		s.isHeld = true
		return nil
	}
	s.pinnedRevision = pin
	s.wave = &Wave{}
	return nil
}

func (s *slotDiff) isRevisionOfFiles(ctx context.Context, id string) bool {
	made := s.differ.after.captureOnce(ctx, s.winner)
	return made.err == nil && made.id == id
}

// nextRevision returns what the cluster would be given, and the target with the inputs for it.
func (s *slotDiff) nextRevision(ctx context.Context) (*revision.Snapshot, target, error) {
	t := s.edit.after
	if s.pinnedRevision != "" && s.current != nil {
		t.cluster = facts.WithInputs(t.cluster, s.current.Spec.Inputs)
	}
	if s.pinnedRevision == "" || s.isRevisionOfFiles(ctx, s.pinnedRevision) {
		snapshot, err := s.differ.after.snapshot(ctx, s.winner)
		return snapshot, t, err
	}
	snapshot, err := s.differ.hub.revision(ctx, s.winner, s.pinnedRevision)
	if apierrors.IsForbidden(err) {
		err = unknownf("you may not read revision %s, which its pin names", s.pinnedRevision)
	}
	return snapshot, t, err
}

// heldBack returns the result for a slot that stays as it is.
func (r *slotResult) heldBack() slotResult {
	wouldChange := len(r.change.Objects) > 0 || r.change.From != r.change.To || len(r.unknown) > 0 || len(r.refused) > 0
	return slotResult{cluster: r.cluster, change: SlotChange{Slot: r.change.Slot}, missesChange: wouldChange}
}
