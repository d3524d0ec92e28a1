package apply

// Webhooks, admission policies and APIServices are applied last and pruned after
// all else is applied. One of a bad revision can thus refuse the very writes that
// would repair it, and so can a leftover quota, or a leftover Service that holds a
// port. This file moves those out of the way first.

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// obstruction is what this pass's failed writes say of their cause.
type obstruction struct {
	// named are the webhooks and policies that refused a write.
	named []admissionFailure
	// anonymous is true if a write failed as it would behind a hook, and none was named.
	anonymous bool
	// messages are all the refusals. They are only searched, and never shown.
	messages []string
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
		if isRefusal {
			found.messages = append(found.messages, status.Message)
		}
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

var limitRangeWording = regexp.MustCompile(`usage per (Container|Pod|PersistentVolumeClaim) is`)

// blames reports whether a refusal was due to a live quota, limit or Service.
func (o obstruction) blames(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(o.messages, func(message string) bool {
		switch object.GetKind() {
		case "ResourceQuota":
			return strings.Contains(message, " quota: "+object.GetName()+",") || strings.Contains(message, " quota: "+object.GetName()+":")
		case "LimitRange":
			return limitRangeWording.MatchString(message)
		}
		return strings.Contains(message, "already allocated") && holdsAllocation(object, message)
	})
}

// holdsAllocation reports whether a Service has the node port or the address that a message is about.
func holdsAllocation(service *unstructured.Unstructured, message string) bool {
	for _, port := range (fieldref.Pointer{"spec", "ports", "*"}).Maps(service.Object) {
		if strings.Contains(message, fmt.Sprintf("Invalid value: %v:", port["nodePort"])) {
			return true
		}
	}
	return strings.Contains(message, strconv.Quote(stringAt(service, "spec", "clusterIP")))
}

// unblock deals with the slot's own objects that stand in the way. The next pass then gets further.
func (p *pass) unblock(ctx context.Context, applyErr error) error {
	found := p.obstructionOf(applyErr)
	if len(found.messages) == 0 && !found.anonymous {
		return nil
	}
	for _, l := range p.leftovers() {
		var err error
		switch isDue := !p.now().Before(p.dueAt(l)); {
		case l.stage() == stageHooks:
			err = p.deleteBlocker(ctx, l.Key, found.suspects)
		case isDue && (l.is("", "ResourceQuota") || l.is("", "LimitRange") || l.is("", "Service")):
			err = p.deleteBlocker(ctx, l.Key, found.blames)
		}
		if err != nil {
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
		isOwnHook := i.stage() == stageHooks && i.seen != nil && i.seen.slot == p.Name
		isSuspected := len(found.named) > 0 || found.anonymous
		if !isOwnHook || !isSuspected || i.attempted {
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
			err = p.deleteBlocker(ctx, i.key, mustGo)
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

// deleteBlocker deletes an object of this slot if blocks says so, unless it is marked to be kept.
func (p *pass) deleteBlocker(ctx context.Context, key Key, blocks func(*unstructured.Unstructured) bool) error {
	resource, served := p.apis.anyVersion(key.groupKind())
	if !served {
		return nil
	}
	live, err := p.cluster.get(ctx, resource, key)
	if err != nil || live == nil {
		return err
	}
	isOurs := live.GetLabels()[v1alpha1.SlotLabel] == p.Name
	if !isOurs || keepMark(live) != "" || !blocks(live) {
		return nil
	}
	if err := p.delete(ctx, resource, live); err != nil {
		return err
	}
	// If it is desired, it returns in its stage and not as a repair, which would not wait.
	if recorded, listed := p.inventory.entries[key]; listed {
		recorded.Digest = ""
		p.inventory.entries[key] = recorded
	}
	p.cluster.catalog.invalidate()
	p.notice(Notice{Warning: true, Reason: "Deleted", Object: referenceTo(live), Message: fmt.Sprintf("Deleted %s first, because it blocks the revision", key)})
	return nil
}
