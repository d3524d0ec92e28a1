package apply

// This file compares each desired object with the cluster, and decides which write it needs.

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// lateWritePoll is the time between reads of an object that a late write may change. A watch
// misses that write if the object has no generation and the write comes within a second of another.
const lateWritePoll = 10 * time.Second

func (p *pass) compareAll(ctx context.Context) error {
	if err := p.findAbsent(ctx); err != nil {
		return err
	}
	if err := inParallel(ctx, p.items, p.compare); err != nil {
		return err
	}
	p.items = slices.DeleteFunc(p.items, func(i *item) bool { return i.skipped })
	for _, i := range p.items {
		if i.deletesItself() && i.need == needsNothing && i.observed != nil {
			i.job = i.observed.status.Job
		}
	}
	p.cluster.setBlockedBy(p.slot.Name, p.holders)
	return nil
}

// compare finds what an item needs. The watch is believed only when it says that
// all is well. Anything else is decided on the live object.
func (p *pass) compare(ctx context.Context, i *item) error {
	if i.problem != nil {
		return nil
	}
	if i.isAbsent {
		i.need = needsChange
		return nil
	}
	recorded := p.inventory.entries[i.key]
	cached := p.cluster.watches.cached(i.topic(), i.key)
	if cached != nil && !recorded.isUnsure(p.now()) && p.isAsRecorded(i, cached, recorded) {
		i.observed = cached
		return nil
	}

	var err error
	i.live, err = p.read(ctx, i)
	if err != nil {
		return p.reportRefusal(i, "read", err)
	}

	wasApplied := recorded.Digest == i.digest && !recorded.Pending
	isGone := i.live == nil || i.live.GetDeletionTimestamp() != nil
	if wasApplied && isGone && i.deletesItself() {
		// A Job that has finished is not restored, or it would run for ever. A Job whose
		// end nobody saw runs again, since nothing shows that it worked.
		outcome := lastJobOutcome(i, recorded)
		if outcome != readiness.JobRunning {
			i.job = outcome
			return nil
		}
	}

	i.need = needsChange
	if wasApplied {
		i.need = needsRepair
	}
	if i.live == nil {
		return nil
	}
	i.observed = p.cluster.watches.checks.observe(i.live)
	return p.compareLive(ctx, i, recorded)
}

// compareLive corrects the need of an object that exists.
func (p *pass) compareLive(ctx context.Context, i *item, recorded entry) error {
	wasCreatedBySlot := recorded.UID == i.observed.uid || recorded.Pending && isCreatedByFleetwright(i.live)
	switch {
	case i.optional && !wasCreatedBySlot:
		i.skipped = true
	case i.observed.isTerminating():
		i.fail(causeNotReady, condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason,
			"Waiting for %s to finish being deleted, to create it again: check its finalizers", i.key))
	case p.foreignSecurityLabel(i) != "":
		i.failAsExisting("with the label " + p.foreignSecurityLabel(i) + ", which somebody else has set: " +
			"take that label off, or take the namespace out of privilegedNamespaces")
	case i.isSharedNamespace():
		if p.isNamespaceRight(i, i.observed, recorded) {
			i.need = needsNothing
			i.verified = true
		}
	case p.isAsRecorded(i, i.observed, recorded):
		p.compareContent(i, recorded)
	case p.isSharedCRD(i.key) && i.observed.slot != p.slot.Name:
		return p.decideOnSharedCRD(i, recorded)
	case !i.key.isNamespace() && i.observed.slot != p.slot.Name:
		return p.decideAdoption(ctx, i, recorded)
	}
	return nil
}

// compareContent decides on an object whose fields are the slot's as recorded. That
// proves its values only if no write of the slot's can have gone unrecorded.
func (p *pass) compareContent(i *item, recorded entry) {
	switch {
	case !recorded.isUnsure(p.now()):
		i.need = needsNothing
	case contentDigest(i.live, i.desired) == recorded.Content:
		i.need = needsNothing
		i.verified = true
		p.retryAfter(lateWritePoll)
	default:
		i.need = needsChange
	}
}

// contentDigest hashes a live object's body, and the live values of the desired labels and annotations.
func contentDigest(live, desired *unstructured.Unstructured) string {
	labels := desired.GetLabels()
	liveLabels := live.GetLabels()
	for key := range labels {
		labels[key] = liveLabels[key]
	}

	annotations := desired.GetAnnotations()
	liveAnnotations := live.GetAnnotations()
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
	if otherVersion, ok := p.apis.anyVersion(i.key.groupKind()); ok {
		return p.cluster.get(ctx, otherVersion, i.key)
	}
	return nil, nil
}

// isAsRecorded reports whether an object has not drifted since the desired state was applied.
func (p *pass) isAsRecorded(i *item, observed *observation, recorded entry) bool {
	isSameApply := recorded.Digest == i.digest && recorded.UID == observed.uid && recorded.Generation <= observed.generation
	isLabelled := observed.isManaged && (observed.slot == p.slot.Name || i.key.isNamespace())
	switch {
	case !isSameApply || !isLabelled || observed.isTerminating():
		return false
	case i.isSharedNamespace():
		return p.isNamespaceRight(i, observed, recorded)
	case p.isSoleOwner(i, observed):
		return p.fingerprint(i, observed) == recorded.Fields
	}
	owned := p.observedOwnership(i, observed)
	return owned.fingerprint() == recorded.Fields && !owned.hasForeignFields()
}

// isSoleOwner reports whether the slot owns all of an object, and ignores none of it.
func (p *pass) isSoleOwner(i *item, observed *observation) bool {
	if len(i.ignored) > 0 || len(observed.managedFields) != 1 {
		return false
	}
	return isApplyOf(p.fieldManager(), observed.managedFields[0])
}

// fingerprints has the fingerprints of objects with a sole owner, by their shared fields.
// Parsing the fields would be most of a pass that finds nothing to do.
var fingerprints = lru.New(4096)

// fingerprint hashes the fields that the slot owns in an object.
func (p *pass) fingerprint(i *item, observed *observation) string {
	if !p.isSoleOwner(i, observed) {
		return p.observedOwnership(i, observed).fingerprint()
	}

	fields := observed.managedFields[0].FieldsV1
	cached, _ := fingerprints.Get(fields)
	if fingerprint, ok := cached.(string); ok {
		return fingerprint
	}
	fingerprint := p.observedOwnership(i, observed).fingerprint()
	fingerprints.Add(fields, fingerprint)
	return fingerprint
}
