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
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// parallelRequests bounds what one pass asks of a cluster at a time.
const parallelRequests = 8

// stopError ends a pass in a state for people to read. The caller gets it as a Result.
type stopError struct {
	state      condition.State
	waitingFor v1alpha1.DeliveryWait
}

func (e stopError) Error() string { return e.state.Message }

func stop(state condition.State) error { return stopError{state: state} }

// pass is one run of Sync or Remove.
type pass struct {
	cluster *Cluster
	slot    Slot
	// request is empty during a removal.
	request   Request
	isRemoval bool

	apis      *servedAPIs
	items     []*item
	byKey     map[Key]*item
	inventory *inventory
	// interrupted are the objects whose write an earlier pass left pending.
	interrupted sets.Set[Key]
	owner       ownerState
	// otherInventories returns the inventories of the other slots, which are read at most once.
	otherInventories func() ([]*inventory, error)
	// waitsForObjects is true if the result's state is a wait for an object to become ready.
	waitsForObjects bool
	// hookWait is set if a hook keeps the objects from being applied.
	hookWait *HookWait

	// mu guards the fields below while requests run in parallel.
	mu     sync.Mutex
	result Result
	// holders are the slots that have objects which this slot wants.
	holders sets.Set[string]
	// borrowed are the shared CRDs that other slots have.
	borrowed []Key
	// timedOut is true once a write has got no answer in time.
	timedOut bool
}

func (c *Cluster) newPass(ctx context.Context, slot Slot) *pass {
	return &pass{
		cluster:     c,
		slot:        slot,
		byKey:       map[Key]*item{},
		interrupted: sets.New[Key](),
		holders:     sets.New[string](),
		otherInventories: sync.OnceValues(func() ([]*inventory, error) {
			return c.readOtherInventories(ctx, slot.Name)
		}),
	}
}

// Sync makes the cluster hold the requested objects, and no others, in the slot.
// Trouble with an object is in the Result. An error is trouble with the cluster.
func (c *Cluster) Sync(ctx context.Context, request Request) (Result, error) {
	p := c.newPass(ctx, request.Slot)
	p.request = request

	var seen *sight
	c.watches.echoes.beginPass(request.Name)
	defer func() {
		hasNews := c.watches.echoes.endPass(request.Name, seen)
		if hasNews {
			c.watches.changed(request.Name)
		}
	}()

	err := p.sync(ctx)
	if err == nil {
		seen = p.sight()
	}
	return p.finish(err)
}

func (p *pass) sync(ctx context.Context) error {
	isBootstrapped, err := p.cluster.isBootstrapped(ctx)
	if err != nil {
		return err
	}
	if !isBootstrapped {
		return stop(condition.Progressing.Because(v1alpha1.WaitingForAPIReason, "Waiting for the API server to create Service default/kubernetes"))
	}
	if err := p.makeItems(p.request.Objects); err != nil {
		return err
	}
	if err := p.loadInventory(ctx); err != nil {
		return err
	}
	if err := p.keepPrivileges(); err != nil {
		return err
	}

	// The watches follow the slot's kinds, so that drift and readiness bring another pass.
	who := subscriber{p.slot.Name, forObjects}
	p.cluster.watches.followNamespaces(p.slot.Name, p.namespaces())
	defer func() { p.cluster.watches.subscribeAfterReading(who, p.topics()) }()
	if p.needsWatchesFirst() {
		p.cluster.watches.subscribeAndWait(ctx, who, p.topics())
	}

	if err := p.reviewRetained(ctx); err != nil {
		return err
	}
	dropped := p.matchInherited()
	if err := p.compareAll(ctx); err != nil {
		return err
	}
	if err := p.inheritLeftovers(ctx, dropped); err != nil {
		return err
	}
	if err := p.checkIsFirstInstall(ctx); err != nil {
		return err
	}
	if err := p.checkPruneIsConfirmed(ctx); err != nil {
		return err
	}
	applyErr := p.applyAll(ctx)
	if err := p.unblock(ctx, applyErr); err != nil {
		return err
	}
	if applyErr != nil {
		return applyErr
	}
	if err := p.reportAndPrune(ctx); err != nil {
		return err
	}
	return p.runHooksAfter(ctx)
}

// reportAndPrune is the part of a pass that follows the writes.
func (p *pass) reportAndPrune(ctx context.Context) error {
	if err := p.summarize(ctx); err != nil {
		return err
	}
	if err := p.deleteStuckPods(ctx); err != nil {
		return err
	}
	// A Node moves to its new DaemonSet once that is there, and before its old DaemonSet goes.
	if err := p.labelNodes(ctx); err != nil {
		return err
	}
	if !p.result.Applied {
		return nil
	}

	if err := p.explainPods(ctx); err != nil {
		return err
	}
	if err := p.explainFailingPods(ctx); err != nil {
		return err
	}
	p.waitForLabelledNodes()

	if p.request.PruneWhenReady && p.result.Phase != condition.Ready {
		p.result.Complete = len(p.leftovers()) == 0
		return nil
	}
	if err := p.prune(ctx); err != nil {
		return err
	}
	if !p.result.Complete {
		return nil
	}
	return p.cleanUpNodes(ctx)
}

// loadInventory reads the inventory, and checks that the slot is this owner's to act on.
func (p *pass) loadInventory(ctx context.Context) error {
	var ownerErr error
	var ownerRead sync.WaitGroup
	ownerRead.Go(func() { ownerErr = p.readOwner(ctx) })
	stored, inventoryErr := p.readInventory(ctx)
	ownerRead.Wait()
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

func (p *pass) readInventory(ctx context.Context) (*inventory, error) {
	if read := p.request.Stored.inventory; read != nil {
		return read, nil
	}
	return p.cluster.readInventory(ctx, p.slot.Name)
}

// needsWatchesFirst is true after a restart, when the watches' lists save a request
// for each object, and for a Job that may be gone before the next pass.
func (p *pass) needsWatchesFirst() bool {
	return slices.ContainsFunc(p.items, func(i *item) bool {
		wasApplied := p.inventory.entries[i.key].Digest == i.digest
		return wasApplied || i.deletesItself()
	})
}

// topics returns what must be watched for the slot's objects.
func (p *pass) topics() sets.Set[topic] {
	topics := sets.New[topic]()
	for _, i := range p.items {
		belongsToOthers := i.optional && p.inventory.entries[i.key].UID == ""
		if i.written || i.served && !belongsToOthers {
			topics.Insert(i.topic())
		}
	}
	for key := range p.inventory.retained {
		if resource, ok := p.apis.anyVersion(key.groupKind()); ok {
			topics.Insert(resource.topic())
		}
	}
	return topics
}

// finish returns the result of a pass that ended with err, which may be nil.
func (p *pass) finish(err error) (Result, error) {
	if p.result.Loaded {
		for _, retained := range p.inventory.sortedRetained() {
			p.result.Retained = append(p.result.Retained, retained.toAPI())
		}
	}

	var stopped stopError
	if !errors.As(err, &stopped) {
		return p.result, err
	}
	p.result.State = stopped.state
	p.result.WaitingFor = stopped.waitingFor
	p.result.Retry = true
	return p.result, nil
}

func (p *pass) now() time.Time { return p.cluster.Clock.Now() }

func (p *pass) fieldManager() string { return names.FieldManager(p.slot.Name) }

func (p *pass) addNotice(notice Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.Notices = append(p.result.Notices, notice)
}

// retryAfter asks for another pass. The shortest wait wins, and a wait of zero asks for nothing.
func (p *pass) retryAfter(wait time.Duration) {
	if wait == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.result.RetryAfter == 0 || wait < p.result.RetryAfter {
		p.result.RetryAfter = wait
	}
}

// inParallel works on a few items at a time, and starts no more after an error.
func inParallel[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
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
