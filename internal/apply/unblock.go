package apply

// Webhooks, admission policies and APIServices are applied last and pruned after
// all else is applied. One of a bad revision can thus refuse the very writes that
// would repair it. This file moves such a hook out of the way first.

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/fieldref"
)

// obstruction is what this pass's failed writes say of their cause.
type obstruction struct {
	// named are the webhooks and policies that refused a write.
	named []admissionFailure
	// anonymous is true if a write failed as it would behind a hook, and none was named.
	anonymous bool
}

func (p *pass) obstructionOf(applyErr error) obstruction {
	var found obstruction
	failures := []error{applyErr}
	for _, i := range p.items {
		failures = append(failures, i.refusal)
		awaitsAPI := i.problem != nil && i.problem.Reason == v1alpha1.WaitingForAPIReason
		found.anonymous = found.anonymous || awaitsAPI && p.apis.unanswered.Has(i.key.Group)
	}
	for _, err := range failures {
		status, isRefusal := refusalIn(err)
		failure, isNamed := admissionFailureIn(status)
		switch {
		case isNamed:
			found.named = append(found.named, failure)
		// A mutating hook can make a write invalid without being named.
		case isTimeout(err), apierrors.IsServiceUnavailable(err), isRefusal && p.request.Rollback:
			found.anonymous = true
		}
	}
	return found
}

// failureOf returns how a live hook refused a write, if it did.
func (o obstruction) failureOf(hook *unstructured.Unstructured) (admissionFailure, bool) {
	hookNames := []string{hook.GetName(), stringAt(hook, "spec", "policyName")}
	for _, webhook := range (fieldref.Pointer{"webhooks", "*"}).Maps(hook.Object) {
		name, _ := webhook["name"].(string)
		hookNames = append(hookNames, name)
	}
	at := slices.IndexFunc(o.named, func(failure admissionFailure) bool { return slices.Contains(hookNames, failure.name) })
	if at < 0 {
		return admissionFailure{}, false
	}
	return o.named[at], true
}

func (o obstruction) suspects(hook *unstructured.Unstructured) bool {
	_, isNamed := o.failureOf(hook)
	return isNamed || o.anonymous
}

// unblock deals with the slot's own hooks that stand in the way. The next pass then gets further.
func (p *pass) unblock(ctx context.Context, applyErr error) error {
	found := p.obstructionOf(applyErr)
	if len(found.named) == 0 && !found.anonymous || ctx.Err() != nil {
		return nil
	}
	for _, l := range p.leftovers() {
		if l.stage() != stageHooks {
			continue
		}
		if err := p.deleteBlockingHook(ctx, l.Key, found.suspects); err != nil {
			return err
		}
	}
	return p.unblockDesiredHooks(ctx, found, applyErr == nil)
}

// unblockDesiredHooks is for the hooks that the revision has too. One that the
// revision changes is written ahead of its stage. Where not even the intent can
// be recorded, or a rollback must repair the webhook's own server, the hook is
// deleted, and created again in its stage.
func (p *pass) unblockDesiredHooks(ctx context.Context, found obstruction, canRecord bool) error {
	for _, i := range p.items {
		if i.stage() != stageHooks || i.attempted || i.seen == nil || i.seen.slot != p.Name {
			continue
		}
		mustGo := func(hook *unstructured.Unstructured) bool {
			failure, isNamed := found.failureOf(hook)
			blocksRollback := p.request.Rollback && failure.unreachable && p.hasChangesLeft()
			return isNamed && (i.isChange() || blocksRollback)
		}
		var err error
		switch {
		case !i.isChange() || !canRecord:
			err = p.deleteBlockingHook(ctx, i.key, mustGo)
		case found.suspects(i.live):
			err = p.writeAhead(ctx, i)
		}
		if err != nil {
			return err
		}
	}
	if !canRecord {
		return nil
	}
	return p.saveInventory(ctx)
}

func (p *pass) hasChangesLeft() bool {
	return slices.ContainsFunc(p.items, func(i *item) bool { return i.need == needsChange && !i.written })
}

func (p *pass) writeAhead(ctx context.Context, i *item) error {
	p.markPending(i)
	if err := p.saveInventory(ctx); err != nil {
		return err
	}
	p.timedOut = false
	if err := p.write(ctx, i); err != nil {
		return err
	}
	p.recordOutcome(i)
	return nil
}

// deleteBlockingHook deletes a hook of this slot if blocks says so, unless it is marked to be kept.
func (p *pass) deleteBlockingHook(ctx context.Context, key Key, blocks func(*unstructured.Unstructured) bool) error {
	resource, served := p.apis.anyVersion(key.groupKind())
	if !served {
		return nil
	}
	hook, err := p.cluster.get(ctx, resource, key)
	if err != nil || hook == nil {
		return err
	}
	isOurs := hook.GetLabels()[v1alpha1.SlotLabel] == p.Name
	if !isOurs || keepMark(hook) != "" || !blocks(hook) {
		return nil
	}
	if err := p.delete(ctx, resource, hook); err != nil {
		return err
	}
	// If it is desired, it returns in its stage and not as a repair, which would not wait.
	if recorded, listed := p.inventory.entries[key]; listed {
		recorded.Digest = ""
		p.inventory.entries[key] = recorded
	}
	p.cluster.catalog.invalidate()
	p.notice(Notice{Warning: true, Reason: "Deleted", Object: referenceTo(hook), Message: fmt.Sprintf("Deleted %s first, because it blocks the revision", key)})
	return nil
}
