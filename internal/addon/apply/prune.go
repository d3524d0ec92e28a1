package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// handoverRecheck is the time between looks at whether another slot still wants a leftover.
const handoverRecheck = time.Minute

// leftover is an object in the inventory that is no longer wanted.
type leftover struct {
	entry
	// live is nil if the object is gone, is another's, or is left without a record.
	live     *unstructured.Unstructured
	resource resource
	// retained says why it stays and is listed, if it does.
	retained *retainedEntry
	// pending says why it cannot leave the inventory yet.
	pending *condition.State
}

func (l *leftover) isDoomed() bool { return l.live != nil && l.retained == nil }

// leftovers are listed in the order of deleting.
func (p *pass) leftovers() []*leftover {
	var all []*leftover
	held := sets.New(p.request.Held...)
	for key, recorded := range p.inventory.entries {
		isWanted := p.byKey[key] != nil && !p.byKey[key].skipped
		if !isWanted && !held.HasAny(addon.Held{Kind: key.Kind}, addon.Held{Kind: key.Kind, Name: key.Name}) {
			all = append(all, &leftover{entry: recorded})
		}
	}
	slices.SortFunc(all, func(a, b *leftover) int { return compareKeys(b.Key, a.Key) })
	return all
}

// prune deletes what is in the inventory and not among the items, last stage
// first. A stage must be gone before the next goes, or an operator would be
// deleted while its objects still need it for their finalizers.
func (p *pass) prune(ctx context.Context) error {
	all := append(p.leftovers(), p.retainedToReconsider()...)
	if len(all) == 0 {
		p.result.Complete = true
		return nil
	}
	if err := p.inspect(ctx, all); err != nil {
		return err
	}
	var waiting, due []*leftover
	for _, l := range all {
		switch {
		case l.retained != nil:
			p.retain(l)
		case l.isDoomed() && p.now().Before(p.dueAt(l)):
			p.unretain(l)
			waiting = append(waiting, l)
		default:
			due = append(due, l)
		}
	}
	pending, err := p.deleteInStages(ctx, due)
	if err != nil {
		return err
	}
	if err := p.saveInventory(ctx); err != nil {
		return err
	}
	if pending != nil {
		return stopped{*pending}
	}
	if len(waiting) > 0 {
		p.announceGrace(waiting)
	}
	p.result.Complete = len(waiting) == 0
	return nil
}

// deleteInStages returns what it waits for, if it could not get through.
func (p *pass) deleteInStages(ctx context.Context, due []*leftover) (pending *condition.State, _ error) {
	for current := stages - 1; current >= 0 && pending == nil; current-- {
		staged := filter(due, func(l *leftover) bool { return l.stage() == current })
		if err := each(ctx, filter(staged, (*leftover).isDoomed), p.dispose); err != nil {
			return nil, err
		}
		for _, l := range staged {
			switch {
			case l.pending != nil:
				pending = l.pending
			case p.now().Before(l.UnsureUntil):
				// A late write may create it again.
				p.unretain(l)
				p.retryAfter(unsurePoll)
			default:
				delete(p.inventory.entries, l.Key)
				delete(p.inventory.retained, l.Key)
			}
		}
	}
	return pending, nil
}

func (p *pass) dispose(ctx context.Context, l *leftover) error {
	if l.live.GetDeletionTimestamp() == nil {
		p.mu.Lock()
		p.result.Touched = true
		p.mu.Unlock()
		if err := p.beforeWrite(ctx); err != nil {
			return err
		}
		if err := p.deleteLeftover(ctx, l); err != nil {
			return l.refused("deleted", err)
		}
		p.notice(Notice{Reason: "Deleted", Object: referenceTo(l.live), Message: "Deleted " + l.String()})
	}
	// Nothing comes after the definitions, and a namespace takes its time.
	if finalizers := l.live.GetFinalizers(); len(finalizers) > 0 && l.stage() != stageDefinitions {
		l.pending = new(condition.Progressing.Because(v1alpha1.RemovingReason, "Waiting for %s to go: it has the finalizers %s", l.Key, strings.Join(finalizers, ", ")))
	}
	return nil
}

// deleteLeftover tries again if the object has changed only in ways that leave the decision as it is.
func (p *pass) deleteLeftover(ctx context.Context, l *leftover) error {
	for attempt := 0; ; attempt++ {
		err := p.delete(ctx, l.resource, l.live)
		if !apierrors.IsConflict(err) || attempt == conflictRetries {
			return err
		}
		fresh, readErr := p.cluster.get(ctx, l.resource, l.Key)
		if readErr != nil || fresh == nil {
			return readErr
		}
		isSame := fresh.GetUID() == l.live.GetUID() && p.isOurs(l, fresh) && ReasonToKeep(fresh, p.Name) == ReasonToKeep(l.live, p.Name)
		if !isSame {
			return err
		}
		l.live = fresh
	}
}

// refused makes a refusal the leftover's problem. It never quotes one: the
// inventory does not say whether the object came from a Secret.
func (l *leftover) refused(verb string, err error) error {
	status, isRefusal := refusalIn(err)
	if !isRefusal {
		return err
	}
	phase := condition.Stalled
	if isTransient(err) {
		phase = condition.Progressing
	}
	l.pending = new(phase.Because(v1alpha1.RemovingReason, "%s could not be %s: %s. To see the whole answer, delete it with kubectl and --dry-run=server", l.Key, verb, summarize(l.Key, status)))
	return nil
}

// inspect reads the leftovers, and decides which of them are retained.
func (p *pass) inspect(ctx context.Context, all []*leftover) error {
	// With stale discovery, a version that is no longer served looks like a deleted object.
	if err := p.rediscover(); err != nil {
		return err
	}
	if err := each(ctx, all, p.readLeftover); err != nil {
		return err
	}
	upcoming := sync.OnceValues(func() (map[Key]string, error) {
		if p.Upcoming == nil {
			return nil, nil
		}
		return p.Upcoming(ctx)
	})
	for _, l := range filter(all, (*leftover).isDoomed) {
		taker, err := p.takerOf(l, upcoming)
		if err != nil {
			return err
		}
		if taker != "" {
			l.retained = &retainedEntry{Key: l.Key, UID: l.live.GetUID(), Reason: fmt.Sprintf("slot %s is to take it over", taker), Handover: true}
		}
	}
	return p.protectData(ctx, all)
}

func (p *pass) readLeftover(ctx context.Context, l *leftover) error {
	if l.IsSpared(p.DeletionScope) {
		return nil
	}
	var served bool
	if l.resource, served = p.apis.anyVersion(l.groupKind()); !served {
		if p.apis.unanswered.Has(l.Group) {
			l.pending = new(condition.Progressing.Because(v1alpha1.WaitingForAPIReason, "Waiting for API group %s to answer, to delete %s", l.Group, l.Key))
		}
		return nil
	}
	live, err := p.cluster.get(ctx, l.resource, l.Key)
	if err != nil {
		return l.refused("read", err)
	}
	if live == nil || !p.isOurs(l, live) {
		return nil
	}
	inUse, err := p.isInUse(l.Key, live)
	if err == nil && !inUse {
		l.live = live
	}
	return err
}

// isOurs reports whether a leftover is still this slot's to delete.
func (p *pass) isOurs(l *leftover, live *unstructured.Unstructured) bool {
	if l.isNamespace() {
		return isCreatedByFleetwright(live) && (l.UID == live.GetUID() || l.Pending)
	}
	slot := live.GetLabels()[v1alpha1.SlotLabel]
	return slot == p.Name || slot == "" && l.UID == live.GetUID()
}

// isInUse reports whether deleting a Namespace or a CRD would take along what any slot still wants.
func (p *pass) isInUse(definition Key, live *unstructured.Unstructured) (bool, error) {
	if definition.stage() != stageDefinitions {
		return false, nil
	}
	needs := func(key Key) bool { return key == definition || goesWith(key, live) }
	others, err := p.others()
	for _, other := range others {
		for key := range other.entries {
			if needs(key) {
				return true, nil
			}
		}
		if other.unreadable || slices.ContainsFunc(other.Wanted, needs) {
			return true, nil
		}
	}
	return slices.ContainsFunc(p.items, func(i *item) bool { return needs(i.key) }), err
}

// goesWith reports whether deleting a Namespace or a CRD deletes an object too.
func goesWith(key Key, definition *unstructured.Unstructured) bool {
	return KeyOf(definition).isNamespace() && key.Namespace == definition.GetName() || KeyOf(definition).isCRD() && key.groupKind() == definedKind(definition)
}

// takerOf returns a slot that wants an object, or will with its next revision.
func (p *pass) takerOf(l *leftover, upcoming func() (map[Key]string, error)) (string, error) {
	others, err := p.others()
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if other.wants(l.Key) {
			return other.slot, nil
		}
	}
	slots, err := upcoming()
	// What an edit or a rollback of this slot takes out goes, whatever comes after it.
	if slots[l.Key] == p.Name && !l.Switched {
		return "", err
	}
	return slots[l.Key], err
}

// IsSpared reports whether an object that is no longer wanted is left where it is, and not listed.
func (k Key) IsSpared(scope v1alpha1.DeletionScope) bool {
	return k.isCRD() && !scope.DeleteCRDs || k.isNamespace() && (!scope.DeleteNamespaces || isSharedNamespace(k.Name))
}

// isSharedNamespace covers the default target too: what other add-ons orphaned
// there is in no inventory.
func isSharedNamespace(name string) bool {
	return name == metav1.NamespaceDefault || name == v1alpha1.DefaultManagerNamespace || name == v1alpha1.DefaultTargetNamespace || strings.HasPrefix(name, "kube-")
}
