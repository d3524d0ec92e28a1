package rollout

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// The AddonRollout is the record of an add-on's revisions and of its progress through the waves.

// keptRevisions is how many of the newest revisions stay though no cluster uses them.
const keptRevisions = 10

// owner is the reference that ties an object's life to the add-on.
func (p *pass) owner() metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1alpha1.GroupVersion.String(),
		Kind:       p.ref.Kind,
		Name:       p.ref.Name,
		UID:        p.addon.GetUID(),
	}
}

func recordKey(ref v1alpha1.AddonReference) client.ObjectKey {
	return client.ObjectKey{Namespace: ref.Namespace, Name: names.AddonRollout(ref)}
}

func (p *pass) readRecord(ctx context.Context) error {
	key := recordKey(p.ref)
	p.record = &v1alpha1.AddonRollout{}
	err := p.Client.Get(ctx, key, p.record)
	switch {
	case apierrors.IsNotFound(err):
		p.record.Namespace = key.Namespace
		p.record.Name = key.Name
		p.record.Spec.Addon = p.ref
	case err != nil:
		return errors.Wrap(err, "reading the AddonRollout")
	default:
		// An older record could hand a revision to a cluster that has been rolled back since.
		if err := p.Client.CheckCurrent(ctx, p.record); err != nil {
			return errors.Wrap(err, "reading the AddonRollout")
		}
		p.storedRecord = p.record.DeepCopy()
	}
	p.record.OwnerReferences = []metav1.OwnerReference{p.owner()}
	return nil
}

// historyIndex returns a revision's place in the history, oldest first, or -1.
func (p *pass) historyIndex(revision string) int {
	return slices.IndexFunc(p.record.Spec.History, func(entry v1alpha1.RevisionRecord) bool { return entry.Revision == revision })
}

// hasPassed reports whether a revision has ever passed every wave.
func (p *pass) hasPassed(revision string) bool {
	index := p.historyIndex(revision)
	return index >= 0 && p.record.Spec.History[index].Passed
}

// activate makes a revision the current one, and the newest in the history.
func (p *pass) activate(revision string) {
	spec := &p.record.Spec
	if spec.CurrentRevision == revision {
		return
	}
	entry := v1alpha1.RevisionRecord{Revision: revision, ActivatedAt: metav1.NewTime(p.Clock.Now()), Passed: p.hasPassed(revision)}
	spec.History = slices.DeleteFunc(spec.History, func(old v1alpha1.RevisionRecord) bool { return old.Revision == revision })
	spec.History = append(spec.History, entry)
	spec.CurrentRevision = revision
}

func (p *pass) saveRecord(ctx context.Context) error {
	current := p.record.Spec.CurrentRevision
	if current == "" || isEqual(p.record, p.storedRecord) {
		return nil
	}

	var before v1alpha1.AddonRollout
	var err error
	if p.storedRecord == nil {
		err = p.Client.Create(ctx, p.record)
	} else {
		before = *p.storedRecord
		err = p.Client.Update(ctx, p.record)
	}
	if err != nil {
		return errors.Wrap(err, "writing the AddonRollout")
	}
	p.storedRecord = p.record.DeepCopy()

	if current != before.Spec.CurrentRevision {
		p.Events.Eventf(p.addon, nil, corev1.EventTypeNormal, "NewRevision", eventAction, "Rolling out revision %s", current)
	}
	if p.record.Spec.LastGoodRevision != before.Spec.LastGoodRevision {
		p.Events.Eventf(p.addon, nil, corev1.EventTypeNormal, "RolledOut", eventAction, "Revision %s has passed every wave", current)
	}
	return nil
}

// deleteUnusedRevisions deletes the old revisions that nothing uses.
func (p *pass) deleteUnusedRevisions(ctx context.Context) error {
	spec := &p.record.Spec
	var kept []v1alpha1.RevisionRecord
	for i, entry := range spec.History {
		isRecent := i >= len(spec.History)-keptRevisions
		isUsed := entry.Revision == spec.LastGoodRevision || p.fleet.revisionsInUse.Has(entry.Revision)
		if isRecent || isUsed {
			kept = append(kept, entry)
			continue
		}
		if err := p.Revisions.Delete(ctx, p.ref, entry.Revision); err != nil {
			return err
		}
	}
	spec.History = kept
	return p.saveRecord(ctx)
}
