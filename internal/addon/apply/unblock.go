package apply

// Webhooks, admission policies and APIServices, here called hooks, are applied last, and are
// pruned only after all else is applied. A bad revision's hook can thus refuse the very writes
// that would repair it. So can a leftover quota, or a leftover Service that holds a port.
// This file moves such objects out of the way first.

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

var (
	webhooksField     = fieldref.Pointer{"webhooks", "*"}
	servicePortsField = fieldref.Pointer{"spec", "ports", "*"}
	limitRangeWording = regexp.MustCompile(`usage per (Container|Pod|PersistentVolumeClaim) is`)
)

// writeFailures is what this pass's failed writes say of their cause.
type writeFailures struct {
	// namedHooks are the webhooks and policies that refused a write.
	namedHooks []admissionFailure
	// suspectsAnyHook is true if a write failed as it would behind a hook, and no hook was named.
	suspectsAnyHook bool
	// messages are all the refusals. They are only searched, and never shown.
	messages []string
}

func (p *pass) collectWriteFailures(applyErr error) writeFailures {
	var failures writeFailures
	errs := []error{applyErr}
	for _, i := range p.items {
		errs = append(errs, i.writeErr)
		// A broken APIService keeps its group from answering.
		if i.hasFailed(causeKindNotServed) && p.apis.unansweredGroups.Has(i.key.Group) {
			failures.suspectsAnyHook = true
		}
	}

	for _, err := range errs {
		status, isRefusal := refusalIn(err)
		if isRefusal {
			failures.messages = append(failures.messages, status.Message)
		}
		hook, isNamed := admissionFailureIn(status)
		// A mutating hook can make a write invalid without being named.
		isRefusedRollback := isRefusal && p.request.Rollback
		switch {
		case isNamed:
			failures.namedHooks = append(failures.namedHooks, hook)
		case isTimeout(err), apierrors.IsServiceUnavailable(err), isRefusedRollback:
			failures.suspectsAnyHook = true
		}
	}
	return failures
}

// causedBy returns how a live hook refused a write, if it did.
func (f writeFailures) causedBy(hook *unstructured.Unstructured) (admissionFailure, bool) {
	hookNames := []string{hook.GetName(), stringAt(hook, "spec", "policyName")}
	for _, webhook := range webhooksField.Maps(hook.Object) {
		name, _ := webhook["name"].(string)
		hookNames = append(hookNames, name)
	}
	for _, failure := range f.namedHooks {
		if slices.Contains(hookNames, failure.name) {
			return failure, true
		}
	}
	return admissionFailure{}, false
}

// suspects reports whether a live hook may have made a write fail.
func (f writeFailures) suspects(hook *unstructured.Unstructured) bool {
	_, isNamed := f.causedBy(hook)
	return isNamed || f.suspectsAnyHook
}

// blames reports whether a refusal was due to a live ResourceQuota, LimitRange or Service.
func (f writeFailures) blames(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(f.messages, func(message string) bool {
		switch object.GetKind() {
		case "ResourceQuota":
			quota := " quota: " + object.GetName()
			return strings.Contains(message, quota+",") || strings.Contains(message, quota+":")
		case "LimitRange":
			return limitRangeWording.MatchString(message)
		}
		return strings.Contains(message, "already allocated") && holdsAllocation(object, message)
	})
}

// holdsAllocation reports whether a Service has the node port or the address that a message is about.
func holdsAllocation(service *unstructured.Unstructured, message string) bool {
	for _, port := range servicePortsField.Maps(service.Object) {
		if strings.Contains(message, fmt.Sprintf("Invalid value: %v:", port["nodePort"])) {
			return true
		}
	}
	return strings.Contains(message, strconv.Quote(stringAt(service, "spec", "clusterIP")))
}

// unblock deals with the slot's own objects that stand in the way. The next pass then gets further.
func (p *pass) unblock(ctx context.Context, applyErr error) error {
	failures := p.collectWriteFailures(applyErr)
	if len(failures.messages) == 0 && !failures.suspectsAnyHook {
		return nil
	}
	for _, l := range p.leftovers() {
		if err := p.unblockLeftover(ctx, l, failures); err != nil {
			return err
		}
	}

	// applyAll may have failed because not even the inventory can be written.
	canRecord := applyErr == nil
	if len(failures.namedHooks) > 0 || failures.suspectsAnyHook {
		for _, i := range p.items {
			if err := p.unblockDesiredHook(ctx, i, failures, canRecord); err != nil {
				return err
			}
		}
	}
	if !canRecord {
		return nil
	}
	return p.saveInventory(ctx)
}

// unblockLeftover deletes a leftover hook at once. Other leftovers keep their grace period.
func (p *pass) unblockLeftover(ctx context.Context, l *leftover, failures writeFailures) error {
	if l.stage() == stageHooks {
		return p.deleteIfBlocking(ctx, l.Key, failures.suspects)
	}
	canBlock := l.is("", "ResourceQuota") || l.is("", "LimitRange") || l.is("", "Service")
	if canBlock && p.isDue(l) {
		return p.deleteIfBlocking(ctx, l.Key, failures.blames)
	}
	return nil
}

// unblockDesiredHook is for a hook that the revision has too. If the revision changes the hook,
// it is written ahead of its stage. If not even the intent can be recorded, or a rollback must
// repair the webhook's own server, the hook is deleted, and is created again in its stage.
func (p *pass) unblockDesiredHook(ctx context.Context, i *item, failures writeFailures, canRecord bool) error {
	isOwnHook := i.stage() == stageHooks && i.observed != nil && i.observed.slot == p.slot.Name
	if !isOwnHook || i.attempted {
		return nil
	}

	if i.isChange() && canRecord {
		if !failures.suspects(i.live) {
			return nil
		}
		return p.writeAheadOfStage(ctx, i)
	}
	return p.deleteIfBlocking(ctx, i.key, func(hook *unstructured.Unstructured) bool {
		failure, isNamed := failures.causedBy(hook)
		blocksRollback := p.request.Rollback && failure.unreachable && p.hasChangesLeft()
		return isNamed && (i.isChange() || blocksRollback)
	})
}

func (p *pass) hasChangesLeft() bool {
	return slices.ContainsFunc(p.items, func(i *item) bool { return i.need == needsChange && !i.written })
}

func (p *pass) writeAheadOfStage(ctx context.Context, i *item) error {
	p.markPending(i)
	if err := p.saveInventory(ctx); err != nil {
		return err
	}
	// This write may be what ends the timeouts.
	p.timedOut = false
	if err := p.write(ctx, i); err != nil {
		return err
	}
	p.recordOutcome(i)
	return nil
}

// deleteIfBlocking deletes an object of this slot if blocks says so, unless it is marked to be kept.
func (p *pass) deleteIfBlocking(ctx context.Context, key Key, blocks func(*unstructured.Unstructured) bool) error {
	resource, isServed := p.apis.anyVersion(key.groupKind())
	if !isServed {
		return nil
	}
	live, err := p.cluster.get(ctx, resource, key)
	if err != nil || live == nil {
		return err
	}
	mayDelete := slotOf(live) == p.slot.Name && keepMark(live) == ""
	if !mayDelete || !blocks(live) {
		return nil
	}
	if err := p.delete(ctx, resource, live); err != nil {
		return err
	}

	// A desired object must return as a change, in its stage. A repair would not wait for that.
	if recorded, ok := p.inventory.entries[key]; ok {
		recorded.Digest = ""
		p.inventory.entries[key] = recorded
	}
	p.cluster.discovery.invalidate()
	p.addNotice(Notice{
		Reason:  deletedReason,
		Message: fmt.Sprintf("Deleted %s first, because it blocks the revision", key),
		Object:  referenceTo(live),
		Warning: true,
	})
	return nil
}
