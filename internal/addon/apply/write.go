package apply

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// conflictRetries is how often an object is read again when it changes between a read and a write.
const conflictRetries = 3

func (p *pass) client(i *item) dynamic.ResourceInterface {
	return p.cluster.dynamic.Resource(i.resource.GroupVersionResource).Namespace(i.key.Namespace)
}

// write applies one item. A change is pointless for now once another has timed out.
func (p *pass) write(ctx context.Context, i *item) error {
	var fight contest
	var drift string
	if i.need == needsRepair {
		fight, drift = p.describeDrift(i)
	} else if p.hasTimedOut() {
		return nil
	}
	if p.wouldScaleClaimsAway(i) {
		i.fail(condition.Stalled.Because(v1alpha1.ApplyFailedReason,
			"%s is not applied, because losing replicas would delete volume claims under whenScaled: scale it down yourself, or set removal.deleteData", i.key))
		return nil
	}
	if err := p.beforeWrite(ctx); err != nil {
		return err
	}
	if err := p.takeReplicasBack(ctx, i); err != nil {
		return p.writeFailed(ctx, i, err)
	}
	before := i.live
	i.attempted = true
	applied, err := p.apply(ctx, i)
	if isImmutable(err) && i.live != nil {
		applied, err = p.recreate(ctx, i, err)
	}
	if err != nil {
		i.refusal = err
		return p.writeFailed(ctx, i, err)
	}
	i.seen, i.written = observe(applied), true
	i.content = contentOf(applied, i.desired)
	if deletesItself(i) {
		i.job = i.seen.job
	}
	changed := before == nil || before.GetResourceVersion() != applied.GetResourceVersion()
	switch {
	case i.need == needsRepair && changed:
		p.cluster.rivals.repaired(fight, p.now())
		p.notice(Notice{Warning: true, IsDriftRepair: true, Reason: "DriftRepaired", Object: referenceTo(applied), Message: fmt.Sprintf("Restored %s, which was %s", i.key, drift)})
	case i.need == needsAdoption:
		p.notice(Notice{Reason: "Adopted", Object: referenceTo(applied), Message: "Adopted " + i.key.String()})
	}
	return nil
}

func (p *pass) hasTimedOut() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.timedOut
}

// writeFailed makes a slow request the object's problem too. Only the connection's
// own probe can say that a cluster is unreachable.
func (p *pass) writeFailed(ctx context.Context, i *item, err error) error {
	if !isTimeout(err) || ctx.Err() != nil {
		return p.refused(i, "applied", err)
	}
	p.mu.Lock()
	p.timedOut = true
	p.mu.Unlock()
	i.fail(condition.Progressing.Because(v1alpha1.ApplyFailedReason, "%s could not be applied yet: the API server did not answer in time. Check the admission webhooks for its kind", i.key))
	return nil
}

// describeDrift names fields but never their values.
func (p *pass) describeDrift(i *item) (contest, string) {
	fight := contest{slot: p.Name, object: i.key}
	if i.live == nil {
		return fight, "deleted"
	}
	managers, field := p.ownership(i, i.seen).culprits()
	if fight.rival = strings.Join(managers, ", "); fight.rival == "" {
		return fight, "stripped of a field"
	}
	if p.isConfidential(i) {
		field = field[:1] // Keys and names further in came from a Secret too.
	}
	return fight, fmt.Sprintf("changed at %s by field manager %s", field, fight.rival)
}

// backOffFromRivals puts off the repairs that somebody keeps undoing.
func (p *pass) backOffFromRivals(items []*item) {
	for _, i := range filter(items, (*item).isRepair) {
		fight, drift := p.describeDrift(i)
		wait := p.cluster.rivals.wait(fight, p.now())
		if wait <= 0 {
			continue
		}
		i.fail(condition.Stalled.Because(v1alpha1.FieldContestedReason,
			"%s keeps being %s, so it is restored less and less often: stop the other writer, or list the field under ignore", i.key, drift))
		p.retryAfter(wait)
	}
}

// apply reads the object again if it has changed since the survey, as one with a busy status does.
func (p *pass) apply(ctx context.Context, i *item) (*unstructured.Unstructured, error) {
	for attempt := 0; ; attempt++ {
		applied, err := p.applyOverLive(ctx, i)
		if !apierrors.IsConflict(err) || i.live == nil || attempt == conflictRetries {
			return applied, err
		}
		fresh, readErr := p.read(ctx, i)
		isSameObject := fresh != nil && fresh.GetUID() == i.live.GetUID() && fresh.GetLabels()[v1alpha1.SlotLabel] == i.seen.slot
		if readErr != nil || !isSameObject {
			return nil, err
		}
		i.live = fresh
	}
}

// applyOverLive applies an object, and clears away what the live object holds against that.
func (p *pass) applyOverLive(ctx context.Context, i *item) (*unstructured.Unstructured, error) {
	applied, err := p.applyOnce(ctx, i, fieldpath.NewSet())
	if i.live != nil && isUnknownInOtherVersion(err) {
		migrated, migrationErr := p.migrateManagedFields(ctx, i)
		if migrationErr != nil {
			return nil, migrationErr
		}
		if migrated {
			applied, err = p.applyOnce(ctx, i, fieldpath.NewSet())
		}
	}
	if i.live != nil && apierrors.IsInvalid(err) && !i.key.isStorage() {
		return p.applyWithoutBlockers(ctx, i, err)
	}
	return applied, err
}

func (p *pass) applyOnce(ctx context.Context, i *item, blockers *fieldpath.Set) (*unstructured.Unstructured, error) {
	if err := p.takeOver(ctx, i, blockers); err != nil {
		return nil, err
	}
	return p.client(i).Apply(ctx, i.key.Name, p.toApply(i), metav1.ApplyOptions{FieldManager: names.FieldManager(p.Name), Force: true})
}

// toApply returns the desired object, with what depends on the live one.
func (p *pass) toApply(i *item) *unstructured.Unstructured {
	object := i.desired.DeepCopy()
	if i.key.isNamespace() {
		markIfCreated(object, i.live)
	}
	if i.live == nil {
		return object
	}
	if i.key.isSecret() {
		p.dropFilledPlaceholders(object, i)
	}
	if i.key.is("", "PersistentVolumeClaim") {
		keepGrownSize(object, i.live)
	}
	if i.need == needsRepair {
		// With the UID, a repair that arrives late cannot create the object again.
		object.SetUID(i.live.GetUID())
		object.SetResourceVersion(i.live.GetResourceVersion())
	}
	if len(i.ignored) == 0 {
		return object
	}
	// Ignored fields get their live values. Leaving them out would delete those that nobody else has written yet.
	for _, pointer := range i.ignored {
		pointer.Keep(object.Object, i.live.Object)
	}
	label(object, p.Name)
	object.SetResourceVersion(i.live.GetResourceVersion())
	return object
}

// keepGrownSize gives a claim its live size if its volume has outgrown the desired one. No volume shrinks.
func keepGrownSize(claim, live *unstructured.Unstructured) {
	size := []string{"spec", "resources", "requests", "storage"}
	desired, desiredErr := apiresource.ParseQuantity(stringAt(claim, size...))
	requested, requestedErr := apiresource.ParseQuantity(stringAt(live, size...))
	capacity, capacityErr := apiresource.ParseQuantity(stringAt(live, "status", "capacity", "storage"))
	areKnown := desiredErr == nil && requestedErr == nil && capacityErr == nil
	if areKnown && desired.Cmp(requested) < 0 && desired.Cmp(capacity) <= 0 {
		_ = unstructured.SetNestedField(claim.Object, stringAt(live, size...), size...) // It has just been read from there.
	}
}

// dropFilledPlaceholders leaves out a Secret's empty keys that somebody else has filled in.
func (p *pass) dropFilledPlaceholders(secret *unstructured.Unstructured, i *item) {
	for _, key := range foreignKeys(i.live, p.Name) {
		isPlaceholder := stringAt(secret, "data", key) == "" && stringAt(i.live, "data", key) != ""
		if isPlaceholder {
			unstructured.RemoveNestedField(secret.Object, "data", key)
		}
	}
	dropEmptyCollections(secret)
}

// mayRecreate is true for a rollback too: an old revision's settings cannot be changed.
func (p *pass) mayRecreate(i *item) bool {
	goesBack := p.request.Rollback && i.need == needsChange
	return !i.key.isNeverRecreated() && (p.request.Settings.Recreate == v1alpha1.RecreateOnImmutableChange || goesBack)
}

// keptError is an immutable change to an object that holds data.
type keptError struct {
	error
	reason string
}

func (e keptError) Unwrap() error { return e.error }

// recreate deletes the object only once its successor is known to be acceptable.
func (p *pass) recreate(ctx context.Context, i *item, refusal error) (*unstructured.Unstructured, error) {
	if !p.mayRecreate(i) {
		return nil, refusal
	}
	if !p.DeleteData {
		reason, err := p.newStorageIndex().reasonToKeep(ctx, i.live, p.Name)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			return nil, keptError{refusal, reason}
		}
	}
	_, err := p.client(i).Create(ctx, i.desired, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	if err := p.delete(ctx, i.resource, i.live); err != nil {
		return nil, err
	}
	p.notice(Notice{Reason: "Recreated", Object: referenceTo(i.live), Message: fmt.Sprintf("Deleted %s to change an immutable field", i.key)})
	i.live = nil
	return p.apply(ctx, i)
}

// delete deletes an object as it was read. One that has changed since may have
// been marked to be kept, or taken by another slot.
func (p *pass) delete(ctx context.Context, resource resource, object *unstructured.Unstructured) error {
	if err := p.Proceed(ctx); err != nil {
		return err
	}
	err := p.cluster.dynamic.Resource(resource.GroupVersionResource).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
