package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

const keptRevisions = 10

func (p *pass) owner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: p.ref.Kind, Name: p.ref.Name, UID: p.addon.GetUID()}
}

func (p *pass) readRecord(ctx context.Context) error {
	key := client.ObjectKey{Namespace: p.ref.Namespace, Name: names.AddonRollout(p.ref)}
	p.record = &v1alpha1.AddonRollout{}
	switch err := p.Client.Get(ctx, key, p.record); {
	case err == nil:
		p.stored = p.record.DeepCopy()
	case apierrors.IsNotFound(err):
		p.record.Namespace, p.record.Name, p.record.Spec.Addon = key.Namespace, key.Name, p.ref
	default:
		return errors.Wrap(err, "reading the AddonRollout")
	}
	// An older record could hand a revision to a cluster that has been rolled back since.
	lags, err := p.recordLags(ctx)
	if err != nil {
		return errors.Wrap(err, "reading the AddonRollout")
	}
	if lags {
		return apierrors.NewConflict(v1alpha1.GroupVersion.WithResource("addonrollouts").GroupResource(), key.Name, errors.New("the cache is behind"))
	}
	p.record.OwnerReferences = []metav1.OwnerReference{p.owner()}
	return nil
}

// recordLags reports whether the cache has yet to show our last write of the AddonRollout.
func (p *pass) recordLags(ctx context.Context) (bool, error) {
	loaded, _ := p.written.Load(p.ref)
	last, _ := loaded.(metav1.ObjectMeta)
	if last.UID != p.record.UID {
		return false, nil
	}
	return inputs.CacheLags(ctx, p.Live, p.record, last.Generation)
}

func (p *pass) activate(revision string) {
	spec := &p.record.Spec
	if spec.CurrentRevision == revision {
		return
	}
	spec.CurrentRevision = revision
	passed := slices.ContainsFunc(spec.History, func(old v1alpha1.RevisionRecord) bool { return old.Revision == revision && old.Passed })
	spec.History = slices.DeleteFunc(spec.History, func(old v1alpha1.RevisionRecord) bool { return old.Revision == revision })
	spec.History = append(spec.History, v1alpha1.RevisionRecord{Revision: revision, ActivatedAt: metav1.Now(), Passed: passed})
}

func (p *pass) saveRecord(ctx context.Context) (err error) {
	current, before := p.record.Spec.CurrentRevision, cmp.Or(p.stored, &v1alpha1.AddonRollout{}).Spec
	switch {
	case current == "" || equality.Semantic.DeepEqual(p.record, p.stored):
		return nil
	case p.stored == nil:
		err = p.Client.Create(ctx, p.record)
	default:
		err = p.Client.Update(ctx, p.record)
	}
	if err != nil {
		return errors.Wrap(err, "writing the AddonRollout")
	}
	p.stored = p.record.DeepCopy()
	p.written.Store(p.ref, metav1.ObjectMeta{UID: p.record.UID, Generation: p.record.Generation})
	if current != before.CurrentRevision {
		p.Events.Eventf(p.addon, nil, corev1.EventTypeNormal, "NewRevision", "RollOut", "Rolling out revision %s", current)
	}
	if p.record.Spec.LastGoodRevision != before.LastGoodRevision {
		p.Events.Eventf(p.addon, nil, corev1.EventTypeNormal, "RolledOut", "RollOut", "Revision %s has passed every wave", current)
	}
	return nil
}

// tidyRecord deletes old revisions that nothing uses.
func (p *pass) tidyRecord(ctx context.Context) error {
	spec := &p.record.Spec
	var history []v1alpha1.RevisionRecord
	for i, old := range spec.History {
		if i >= len(spec.History)-keptRevisions || old.Revision == spec.LastGoodRevision || p.fleet.revisionsInUse.Has(old.Revision) {
			history = append(history, old)
		} else if err := p.Revisions.Delete(ctx, p.ref, old.Revision); err != nil {
			return err
		}
	}
	spec.History = history
	return p.saveRecord(ctx)
}
