package apply

// This file finds the objects that have left a slot, and decides which of them are to be deleted.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// leftover is an object in the inventory that is no longer wanted.
type leftover struct {
	entry
	// live is nil if the object is gone, is somebody else's, or stays without being listed.
	live     *unstructured.Unstructured
	resource resource
	// retained is set if the object stays and is listed.
	retained *retainedEntry
	// blocked says why the object cannot leave the inventory yet.
	blocked *condition.State
}

func (l *leftover) isToBeDeleted() bool { return l.live != nil && l.retained == nil }

// leftovers returns the leftovers in the order of deleting.
func (p *pass) leftovers() []*leftover {
	held := sets.New(p.request.Held...)
	var all []*leftover
	for key, recorded := range p.inventory.entries {
		isWanted := p.byKey[key] != nil && !p.byKey[key].skipped
		isHeld := held.HasAny(addon.Held{Kind: key.Kind}, addon.Held{Kind: key.Kind, Name: key.Name})
		if !isWanted && !isHeld {
			all = append(all, &leftover{entry: recorded})
		}
	}
	slices.SortFunc(all, func(a, b *leftover) int { return compareKeys(b.Key, a.Key) })
	return all
}

// inspectLeftovers reads the leftovers, and decides which of them are retained.
func (p *pass) inspectLeftovers(ctx context.Context, all []*leftover) error {
	// With stale discovery, a version that is no longer served looks like a deleted object.
	if err := p.rediscover(); err != nil {
		return err
	}
	if err := inParallel(ctx, all, p.readLeftover); err != nil {
		return err
	}
	if err := p.retainForHandover(ctx, all); err != nil {
		return err
	}
	return p.retainData(ctx, all)
}

// readLeftover sets a leftover's live object if the slot may delete it.
func (p *pass) readLeftover(ctx context.Context, l *leftover) error {
	if l.IsSpared(p.slot.DeletionScope) {
		return nil
	}
	resource, isServed := p.apis.anyVersion(l.groupKind())
	if !isServed {
		if p.apis.unansweredGroups.Has(l.Group) {
			l.blocked = new(condition.Progressing.Because(v1alpha1.WaitingForAPIReason,
				"Waiting for API group %s to answer, to delete %s", l.Group, l.Key))
		}
		return nil
	}
	l.resource = resource

	live, err := p.cluster.get(ctx, resource, l.Key)
	if err != nil {
		return l.reportRefusal("read", err)
	}
	if live == nil || !p.isStillOurs(l, live) {
		return nil
	}
	isInUse, err := p.isDefinitionInUse(l.Key, live)
	if err != nil || isInUse {
		return err
	}
	l.live = live
	return nil
}

// reportRefusal makes a refusal the leftover's problem, and returns any other error. It never
// quotes a refusal, because the inventory does not say whether the object came from a Secret.
func (l *leftover) reportRefusal(verb string, err error) error {
	status, isRefusal := refusalIn(err)
	if !isRefusal {
		return err
	}
	phase := condition.Stalled
	if isTransient(err) {
		phase = condition.Progressing
	}
	l.blocked = new(phase.Because(v1alpha1.RemovingReason,
		"%s could not be %s: %s. To see the whole answer, delete it with kubectl and --dry-run=server",
		l.Key, verb, redactRefusal(l.Key, status)))
	return nil
}

// isStillOurs reports whether a leftover is still this slot's to delete.
func (p *pass) isStillOurs(l *leftover, live *unstructured.Unstructured) bool {
	isSameObject := l.UID == live.GetUID()
	if l.isNamespace() {
		return isCreatedByFleetwright(live) && (isSameObject || l.Pending)
	}
	hasLostItsLabel := slotOf(live) == "" && isSameObject
	return slotOf(live) == p.slot.Name || hasLostItsLabel
}

// isDefinitionInUse reports whether deleting a Namespace or a CRD would take along what any slot still wants.
func (p *pass) isDefinitionInUse(definition Key, live *unstructured.Unstructured) (bool, error) {
	if definition.stage() != stageDefinitions {
		return false, nil
	}
	others, err := p.otherInventories()
	if err != nil {
		return false, err
	}

	wouldBeDeleted := func(key Key) bool { return key == definition || isDeletedWith(key, live) }
	for _, other := range others {
		if other.unreadable || slices.ContainsFunc(other.Wanted, wouldBeDeleted) {
			return true, nil
		}
		for key := range other.entries {
			if wouldBeDeleted(key) {
				return true, nil
			}
		}
	}
	return slices.ContainsFunc(p.items, func(i *item) bool { return wouldBeDeleted(i.key) }), nil
}

// isDeletedWith reports whether deleting a Namespace or a CRD deletes an object too.
func isDeletedWith(key Key, definition *unstructured.Unstructured) bool {
	if KeyOf(definition).isNamespace() {
		return key.Namespace == definition.GetName()
	}
	return key.groupKind() == definedKind(definition)
}

// retainForHandover retains the leftovers that a slot is to take over.
func (p *pass) retainForHandover(ctx context.Context, all []*leftover) error {
	upcoming := sync.OnceValues(func() (map[Key]string, error) {
		if p.slot.Upcoming == nil {
			return nil, nil
		}
		return p.slot.Upcoming(ctx)
	})
	for _, l := range filter(all, (*leftover).isToBeDeleted) {
		nextSlot, err := p.nextSlotOf(l, upcoming)
		if err != nil {
			return err
		}
		if nextSlot != "" {
			l.markRetained(fmt.Sprintf("slot %s is to take it over", nextSlot))
			l.retained.Handover = true
		}
	}
	return nil
}

func (l *leftover) markRetained(reason string) {
	l.retained = &retainedEntry{Key: l.Key, UID: l.live.GetUID(), Reason: reason}
}

// nextSlotOf returns a slot that wants a leftover, or will want it with its next revision, or "".
func (p *pass) nextSlotOf(l *leftover, upcoming func() (map[Key]string, error)) (string, error) {
	others, err := p.otherInventories()
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if other.wants(l.Key) {
			return other.slot, nil
		}
	}

	slots, err := upcoming()
	if err != nil {
		return "", err
	}
	// What an edit or a rollback takes out of this slot is deleted, even if a later revision has it again.
	if slots[l.Key] == p.slot.Name && !l.Switched {
		return "", nil
	}
	return slots[l.Key], nil
}

// IsSpared reports whether an object that is no longer wanted is left where it is, and not listed.
func (k Key) IsSpared(scope v1alpha1.DeletionScope) bool {
	if k.isNamespace() {
		return !scope.DeleteNamespaces || isSystemNamespace(k.Name)
	}
	return k.isCRD() && !scope.DeleteCRDs
}

// isSystemNamespace covers the default target namespace too, because what other add-ons
// orphaned there is in no inventory.
func isSystemNamespace(name string) bool {
	wellKnown := []string{metav1.NamespaceDefault, v1alpha1.DefaultManagerNamespace, v1alpha1.DefaultTargetNamespace}
	return slices.Contains(wellKnown, name) || strings.HasPrefix(name, "kube-")
}
