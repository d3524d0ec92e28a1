package apply

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// unsurePoll is the time between looks at an object that a late write may change.
// A watch misses that write if the object has no generation and it comes within a second of another.
const unsurePoll = 10 * time.Second

func (p *pass) surveyAll(ctx context.Context) error {
	if err := each(ctx, p.items, p.survey); err != nil {
		return err
	}
	p.items = slices.DeleteFunc(p.items, func(i *item) bool { return i.skipped })
	for _, i := range p.items {
		if deletesItself(i) && i.need == needsNothing && i.seen != nil {
			i.job = i.seen.job
		}
	}
	p.cluster.noteBlockers(p.Name, p.holders)
	return nil
}

// survey finds what an item needs. The watch is believed only when it says that
// all is well; anything else is decided on the live object.
func (p *pass) survey(ctx context.Context, i *item) (err error) {
	if i.problem != nil {
		return nil
	}
	recorded := p.inventory.entries[i.key]
	cached, _ := p.cluster.watches.cached(topic{resource: i.resource.GroupVersionResource}, i.key)
	if cached != nil && !recorded.isUnsure(p.now()) && p.isAsRecorded(i, cached, recorded) {
		i.seen = cached
		return nil
	}
	if i.live, err = p.read(ctx, i); err != nil {
		return p.refused(i, "read", err)
	}
	isUnchanged := recorded.Digest == i.digest && !recorded.Pending
	isGone := i.live == nil || i.live.GetDeletionTimestamp() != nil
	if isUnchanged && isGone && deletesItself(i) && surveyVanishedJob(i, recorded) {
		return nil
	}
	i.need = needsChange
	if isUnchanged {
		i.need = needsRepair
	}
	if i.live == nil {
		return nil
	}
	i.seen = observe(i.live)
	return p.surveyLive(ctx, i, recorded)
}

func (p *pass) surveyLive(ctx context.Context, i *item, recorded entry) error {
	isOurCreation := recorded.UID == i.seen.uid || recorded.Pending && isCreatedByFleetwright(i.live)
	switch {
	case i.optional && !isOurCreation:
		i.skipped = true
	case i.seen.terminating():
		i.fail(condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason, "Waiting for %s to finish being deleted, to create it again: check its finalizers", i.key))
	case i.isShared():
		if p.isNamespaceRight(i, i.seen, recorded) {
			i.need, i.verified = needsNothing, true
		}
	case p.isAsRecorded(i, i.seen, recorded):
		p.checkContent(i, recorded)
	case !i.key.isNamespace() && i.seen.slot != p.Name:
		return p.surveyUnlabelled(ctx, i, recorded)
	}
	return nil
}

// isShared reports whether the item is a Namespace that is judged by its content.
func (i *item) isShared() bool { return i.key.isNamespace() && len(i.ignored) == 0 }

// checkContent decides on an object whose fields are ours as recorded. That
// proves its values only if no write of ours can have gone unrecorded.
func (p *pass) checkContent(i *item, recorded entry) {
	switch {
	case !recorded.isUnsure(p.now()):
		i.need = needsNothing
	case contentOf(i.live, i.desired) == recorded.Content:
		i.need, i.verified = needsNothing, true
		p.retryAfter(unsurePoll)
	default:
		i.need = needsChange
	}
}

// contentOf hashes a live object's body, and those of its labels and annotations that are desired.
func contentOf(live, desired *unstructured.Unstructured) string {
	labels, annotations := desired.GetLabels(), desired.GetAnnotations()
	liveLabels, liveAnnotations := live.GetLabels(), live.GetAnnotations()
	for key := range labels {
		labels[key] = liveLabels[key]
	}
	for key := range annotations {
		annotations[key] = liveAnnotations[key]
	}
	text, _ := json.Marshal([]any{body(live), labels, annotations}) // It was decoded from JSON.
	return digest(text)
}

// read finds the object even if only another version of its kind is served so far.
func (p *pass) read(ctx context.Context, i *item) (*unstructured.Unstructured, error) {
	if i.served {
		return p.cluster.get(ctx, i.resource, i.key)
	}
	if other, served := p.apis.anyVersion(i.key.groupKind()); served {
		return p.cluster.get(ctx, other, i.key)
	}
	return nil, nil
}

func (p *pass) isAsRecorded(i *item, seen *observation, recorded entry) bool {
	isSameApply := recorded.Digest == i.digest && recorded.UID == seen.uid && recorded.Generation <= seen.generation
	isLabelled := seen.managed && (seen.slot == p.Name || i.key.isNamespace())
	switch {
	case !isSameApply || !isLabelled || seen.terminating():
		return false
	case i.isShared():
		return p.isNamespaceRight(i, seen, recorded)
	case p.isOursOnly(i, seen):
		return p.fingerprint(i, seen) == recorded.Fields
	}
	owned := p.ownership(i, seen)
	return owned.fingerprint() == recorded.Fields && !owned.hasStrays()
}

// isOursOnly reports whether we have all of an object, and ignore none of it.
func (p *pass) isOursOnly(i *item, seen *observation) bool {
	return len(i.ignored) == 0 && len(seen.owners) == 1 && seen.owners[0].Manager == names.FieldManager(p.Name) &&
		seen.owners[0].Operation == metav1.ManagedFieldsOperationApply && seen.owners[0].Subresource == ""
}

// fingerprints has those of such objects, by their shared fields. Parsing them is most of a pass that finds nothing to do.
var fingerprints = lru.New(4096)

func (p *pass) fingerprint(i *item, seen *observation) string {
	if !p.isOursOnly(i, seen) {
		return p.ownership(i, seen).fingerprint()
	}
	hit, _ := fingerprints.Get(seen.owners[0].FieldsV1)
	known, ok := hit.(string)
	if !ok {
		known = p.ownership(i, seen).fingerprint()
		fingerprints.Add(seen.owners[0].FieldsV1, known)
	}
	return known
}

func (p *pass) ownership(i *item, seen *observation) *ownership {
	return newOwnership(i, names.FieldManager(p.Name), seen.owners)
}

// body returns an object without its type, its metadata and its status.
func body(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, name)
	}
	return fields
}
