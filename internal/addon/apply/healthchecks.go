package apply

// This file runs an add-on's health checks. A watch runs the check of an object's slot, within
// a low cost limit, and keeps the verdict. A pass reads the object only if the watch's verdict
// is by an earlier check, or was over that limit.

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const (
	// maxCostPerPass bounds what a pass spends on checks. It leaves the rest to the next pass.
	maxCostPerPass = 10 * uint64(healthcheck.FullLimit)
	// costlyCheckPause is the time until that pass.
	costlyCheckPause = 2 * time.Second
)

// health is a check's verdict within healthcheck.QuickLimit.
type health struct {
	check   healthcheck.ID
	verdict healthcheck.Verdict
	// resourceVersion is set if the verdict is over the limit, so that the watch reports every change.
	resourceVersion string
}

// healthChecks has the checks of a cluster's slots.
type healthChecks struct {
	mu    sync.Mutex
	slots map[string]*slotChecks
}

type slotChecks struct {
	set healthcheck.Set
	// judged has the verdicts that took a read. The lock of healthChecks guards it.
	judged map[Key]judgement
}

// judgement stands for as long as the watch has the same observation.
type judgement struct {
	observed *observation
	verdict  healthcheck.Verdict
}

func newHealthChecks() *healthChecks { return &healthChecks{slots: map[string]*slotChecks{}} }

// follow sets the checks that the watches run on a slot's objects from now on.
func (h *healthChecks) follow(slot string, set healthcheck.Set) {
	h.mu.Lock()
	defer h.mu.Unlock()
	isSameCheck := func(a, b *healthcheck.Check) bool { return a.ID == b.ID }
	before := h.slots[slot]
	switch {
	case len(set) == 0:
		delete(h.slots, slot)
	case before == nil || !maps.EqualFunc(before.set, set, isSameCheck):
		h.slots[slot] = &slotChecks{set: set, judged: map[Key]judgement{}}
	}
}

func (h *healthChecks) setOf(slot string) healthcheck.Set {
	h.mu.Lock()
	defer h.mu.Unlock()
	if checks := h.slots[slot]; checks != nil {
		return checks.set
	}
	return nil
}

// observe returns an object's observation, with the verdict of its slot's check.
func (h *healthChecks) observe(object *unstructured.Unstructured) *observation {
	observed := observe(object)
	check := h.setOf(observed.slot).For(object.GroupVersionKind().GroupKind())
	if check == nil || observed.pod != nil {
		return observed
	}

	verdict, _ := check.Evaluate(object, healthcheck.QuickLimit)
	observed.health = &health{check: check.ID, verdict: verdict}
	if verdict.OverLimit {
		observed.health.resourceVersion = object.GetResourceVersion()
	}
	return observed
}

// verdictOn returns nil if it takes a read to judge the item.
func (h *healthChecks) verdictOn(slot string, i *item) *healthcheck.Verdict {
	quick := i.observed.health
	if quick != nil && quick.check == i.check.ID && !quick.verdict.OverLimit {
		return &quick.verdict
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	checks := h.slots[slot]
	if checks == nil || checks.judged[i.key].observed != i.observed {
		return nil
	}
	return new(checks.judged[i.key].verdict)
}

func (h *healthChecks) remember(slot string, i *item) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if checks := h.slots[slot]; checks != nil {
		checks.judged[i.key] = judgement{observed: i.observed, verdict: *i.health}
	}
}

// followHealthChecks comes before any object is read, so that no change falls between a read and the watch.
func (p *pass) followHealthChecks() error {
	set, err := healthcheck.Compile(p.request.Settings.HealthChecks)
	if err != nil {
		return stop(condition.Stalled.Because(v1alpha1.RenderFailedReason, "Nothing was changed: %s", err))
	}
	p.cluster.watches.checks.follow(p.slot.Name, set)
	for _, i := range p.items {
		i.check = set.For(i.key.groupKind())
	}
	return nil
}

// runHealthChecks gives a verdict to each object that exists and has a check.
func (p *pass) runHealthChecks(ctx context.Context) error {
	var unjudged []*item
	for _, i := range p.items {
		if i.check == nil || i.observed == nil {
			continue
		}
		i.health = p.cluster.watches.checks.verdictOn(p.slot.Name, i)
		if i.health == nil {
			unjudged = append(unjudged, i)
		}
	}

	var spent atomic.Uint64
	return inParallel(ctx, unjudged, func(ctx context.Context, i *item) error {
		if spent.Load() >= maxCostPerPass {
			i.health = &healthcheck.Verdict{Message: "its health check waits for its turn, because the add-on's checks cost much"}
			p.retryAfter(costlyCheckPause)
			return nil
		}
		cost, err := p.runHealthCheck(ctx, i)
		spent.Add(cost)
		return err
	})
}

// runHealthCheck judges the live object within the full limit, and returns what that cost.
func (p *pass) runHealthCheck(ctx context.Context, i *item) (uint64, error) {
	live, err := p.read(ctx, i)
	if err != nil {
		return 0, p.reportRefusal(i, "read", err)
	}
	if live == nil {
		// The watch is about to say so.
		i.health = &healthcheck.Verdict{Message: "it has been deleted"}
		return 0, nil
	}
	verdict, cost := i.check.Evaluate(live, healthcheck.FullLimit)
	i.health = &verdict
	p.cluster.watches.checks.remember(p.slot.Name, i)
	return cost, nil
}
