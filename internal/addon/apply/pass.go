package apply

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// parallelRequests bounds what one pass asks of a cluster at a time.
const parallelRequests = 8

// stopped is an error that ends a pass in a state for people to read.
type stopped struct{ condition.State }

func (s stopped) Error() string { return s.Message }

// pass is one run of Sync or Remove.
type pass struct {
	Slot
	cluster *Cluster
	// request is empty during a removal.
	request Request

	apis      *apis
	items     []*item
	byKey     map[Key]*item
	inventory *inventory
	// interrupted are the objects whose record of intent is from an earlier pass.
	interrupted sets.Set[Key]
	owner       ownerState
	// others returns the inventories of the other slots, read at most once.
	others func() ([]*inventory, error)

	mu     sync.Mutex
	result Result
	// holders are the slots that have objects which this slot wants.
	holders sets.Set[string]
	// timedOut is true once a write has got no answer in time.
	timedOut bool
}

func (c *Cluster) newPass(ctx context.Context, slot Slot) *pass {
	return &pass{
		Slot: slot, cluster: c, byKey: map[Key]*item{}, interrupted: sets.New[Key](), holders: sets.New[string](),
		others: sync.OnceValues(func() ([]*inventory, error) { return c.otherInventories(ctx, slot.Name) }),
	}
}

// Sync makes the cluster hold the requested objects, and no others, in the slot.
// Trouble with an object is in the Result; an error is trouble with the cluster.
func (c *Cluster) Sync(ctx context.Context, request Request) (Result, error) {
	p := c.newPass(ctx, request.Slot)
	p.request = request
	return p.finish(p.sync(ctx))
}

func (p *pass) sync(ctx context.Context) error {
	if up, err := p.cluster.isBootstrapped(ctx); err != nil {
		return err
	} else if !up {
		return stopped{condition.Progressing.Because(v1alpha1.WaitingForAPIReason, "Waiting for the API server to create Service default/kubernetes")}
	}
	if err := p.resolve(p.request.Objects); err != nil {
		return err
	}
	if err := p.load(ctx); err != nil {
		return err
	}
	// The watches follow the slot's kinds, so that drift and readiness bring another pass.
	who := subscriber{p.Name, forObjects}
	p.cluster.watches.followNamespaces(p.Name, p.namespaces())
	defer func() { p.cluster.watches.subscribeLate(who, p.topics()) }()
	if p.needsWatchesFirst() {
		p.cluster.watches.prime(ctx, who, p.topics())
	}
	if err := p.reviewRetained(ctx); err != nil {
		return err
	}
	if err := p.surveyAll(ctx); err != nil {
		return err
	}
	if err := p.guardPrune(ctx); err != nil {
		return err
	}
	applyErr := p.applyAll(ctx)
	if err := p.unblock(ctx, applyErr); err != nil {
		return err
	}
	if applyErr != nil {
		return applyErr
	}
	if err := p.judge(ctx); err != nil {
		return err
	}
	if err := p.replaceStuckPods(ctx); err != nil {
		return err
	}
	// Nodes change hands once their new DaemonSet is there, and before their old one goes.
	if err := p.markNodes(ctx); err != nil || !p.result.Applied {
		return err
	}
	if err := p.explainMissingPods(ctx); err != nil {
		return err
	}
	if err := p.explainPods(ctx); err != nil {
		return err
	}
	p.awaitUptake()
	if p.request.PruneWhenReady && p.result.Phase != condition.Ready {
		p.result.Complete = len(p.leftovers()) == 0
		return nil
	}
	if err := p.prune(ctx); err != nil || !p.result.Complete {
		return err
	}
	return p.unmarkNodes(ctx)
}

// load reads the inventory, once it is clear that the slot is this owner's to act on.
func (p *pass) load(ctx context.Context) error {
	var stored *inventory
	var inventoryErr, ownerErr error
	var reads sync.WaitGroup
	reads.Go(func() { ownerErr = p.readOwner(ctx) })
	stored, inventoryErr = p.cluster.readInventory(ctx, p.Name)
	reads.Wait()
	if ownerErr != nil {
		return ownerErr
	}
	if inventoryErr != nil {
		return inventoryErr
	}
	p.inventory = stored
	if err := p.checkOwner(ctx); err != nil {
		return err
	}
	if err := p.checkNotAhead(); err != nil {
		return err
	}
	if err := p.checkRemovalStands(); err != nil {
		return err
	}
	for key, recorded := range stored.entries {
		if recorded.Pending {
			p.interrupted.Insert(key)
		}
	}
	if err := p.rebuildLostInventory(ctx); err != nil {
		return err
	}
	p.result.Loaded = true
	return nil
}

// needsWatchesFirst is true after a restart, when the watches' lists spare a request
// for each object, and for a Job that may be gone before the next pass.
func (p *pass) needsWatchesFirst() bool {
	return slices.ContainsFunc(p.items, func(i *item) bool { return p.inventory.entries[i.key].Digest == i.digest || deletesItself(i) })
}

func (p *pass) topics() sets.Set[topic] {
	topics := sets.New[topic]()
	for _, i := range p.items {
		isAnothers := i.optional && p.inventory.entries[i.key].UID == ""
		if i.written || i.served && !isAnothers {
			topics.Insert(topic{resource: i.resource.GroupVersionResource})
		}
	}
	for key := range p.inventory.retained {
		if resource, served := p.apis.anyVersion(key.groupKind()); served {
			topics.Insert(topic{resource: resource.GroupVersionResource})
		}
	}
	return topics
}

func (p *pass) finish(err error) (Result, error) {
	if p.result.Loaded {
		for _, kept := range p.inventory.sortedRetained() {
			p.result.Retained = append(p.result.Retained, kept.object())
		}
	}
	var stop stopped
	if errors.As(err, &stop) {
		p.result.State, p.result.Retry = stop.State, true
		return p.result, nil
	}
	return p.result, err
}

func (p *pass) now() time.Time { return p.cluster.Clock.Now() }

func (p *pass) notice(notice Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.Notices = append(p.result.Notices, notice)
}

func (p *pass) retryAfter(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.result.RetryAfter == 0 || wait < p.result.RetryAfter {
		p.result.RetryAfter = wait
	}
}

// each works on a few items at a time, and starts no more after an error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, item := range items {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return work(groupCtx, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// filter returns the items that keep accepts, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
