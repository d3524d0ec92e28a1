// Package simulation runs the real health, admission and repair controllers through
// histories of a small fleet, on an injected clock. The API servers, Cluster API's
// controllers, the hosts and their BMCs are stand-ins in memory.
package simulation

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

var (
	histories = flag.Uint64("histories", 1000, "how many random histories to play")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history")
)

// play runs one random history, and returns its fleet.
func play(seed uint64, sabotage func(*state.Hub, *budget.Ceiling)) *fleet {
	f := newFleet(seed, size{workers: 3, controlPlane: 3}, size{workers: 3})
	f.sabotage = sabotage
	f.ceiling = budget.Ceiling{Concurrent: 1 + f.random.IntN(4), PerHour: 5 + f.random.IntN(20)}
	if f.chance(15) {
		f.useRemediator(f.clusters[0])
	}
	f.calm = true
	f.enforce(f.randomPolicy())
	f.tick(time.Second)
	f.tick(time.Second)
	f.calm = false
	for range 24 {
		f.disturb()
		f.tick(time.Duration(5+f.random.IntN(200)) * time.Second)
	}
	f.calmDown()
	f.endure()
	f.checkEveryFaultHasAnIncident()
	f.cureAll()
	f.settle()
	f.checkNothingIsLeft()
	return f
}

// commonEvents must each come up in one history in two hundred, or the histories prove little.
var commonEvents = []string{
	"cordon", "evict", "power off", "fence", "request", "ask owner", "crash", "a Cluster hangs in deletion", "an incident is deleted",
	"the standby acts", "several Machines are put to a control plane",
	clusterv1.MachineSetMachineCannotBeRemediatedReason, clusterv1.MachineSetMachineRemediationDeferredReason,
	string(v1alpha1.OutcomeRecovered), string(v1alpha1.OutcomeReplaced), string(v1alpha1.OutcomeReplacementFailed),
	v1alpha1.WaitingForBudgetReason, v1alpha1.BreakerOpenReason, v1alpha1.ReplacementsStoppedReason, v1alpha1.WaitingForApprovalReason,
	v1alpha1.WaitingForWindowReason, v1alpha1.ControlPlaneAtRiskReason, v1alpha1.QuarantinedReason, v1alpha1.OutOfStepsReason,
}

func TestRandomHistoriesBreakNoPromise(t *testing.T) {
	// The heap is tiny, and would be collected all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var (
		mu      sync.Mutex
		workers sync.WaitGroup
		failed  []string
		covered = map[string]uint64{}
		count   = uint64(runtime.GOMAXPROCS(0)) //nolint:gosec // It is positive.
	)
	for worker := range count {
		workers.Go(func() {
			for n := worker; n < *histories; n += count {
				f := play(*firstSeed+n, nil)
				mu.Lock()
				if len(f.violations) > 0 {
					failed = append(failed, fmt.Sprintf("seed %d: %s", *firstSeed+n, f.violations[0]))
				}
				for what := range f.seen {
					covered[what]++
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	slices.Sort(failed)
	for _, failure := range failed[:min(len(failed), 30)] {
		t.Error(failure)
	}
	t.Logf("%d of %d histories failed. Histories that came across each thing: %v", len(failed), *histories, covered)
	for _, what := range commonEvents {
		NewWithT(t).Expect(covered[what]).To(BeNumerically(">=", *histories/200), "too few histories come across: %s", what)
	}
}

// Each of these histories once showed a fault that is too rare for the first thousand.
func TestRareHistoriesBreakNoPromise(t *testing.T) {
	for _, seed := range []uint64{1200, 3493, 4091, 7882, 18500, 38599, 38678, 57384, 94747} {
		NewWithT(t).Expect(play(seed, nil).violations).To(BeEmpty(), "seed %d", seed)
	}
}

// misleadingClient changes what admission lists.
type misleadingClient struct {
	client.Client
	mislead func(client.ObjectList)
}

func (c misleadingClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	c.mislead(list)
	return err
}

// mislead changes every list that is read from the hub's cache.
func mislead(hub *state.Hub, edit func(client.ObjectList)) {
	hub.Client = inputs.NewClient(misleadingClient{hub.Client, edit}, hub.Live, hub.Clock)
}

func oneMore(pick func(*v1alpha1.RepairBudget) *v1alpha1.ScopeLimits) func(*state.Hub, *budget.Ceiling) {
	return func(hub *state.Hub, _ *budget.Ceiling) {
		mislead(hub, func(list client.ObjectList) {
			if policies, is := list.(*v1alpha1.RemediationPolicyList); is && len(policies.Items) > 0 {
				limits := pick(&policies.Items[0].Spec.Budget)
				limits.Cluster = new(intstr.FromInt32(limits.Cluster.IntVal + 1))
			}
		})
	}
}

// believeTheCache has admission take what is cached for newer than its own writes.
func believeTheCache(hub *state.Hub, _ *budget.Ceiling) {
	mislead(hub, func(list client.ObjectList) {
		if incidents, is := list.(*v1alpha1.RemediationList); is {
			for i := range incidents.Items {
				incidents.Items[i].Generation += 1000
			}
		}
	})
}

func TestTheSimulationFailsWhenTheBudgetCheckIsBroken(t *testing.T) {
	for name, broken := range map[string]struct {
		sabotage  func(*state.Hub, *budget.Ceiling)
		violation string
	}{
		"maxConcurrent is off by one":   {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxConcurrent }), "maxConcurrent"},
		"maxPerHour is off by one":      {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxPerHour }), "maxPerHour"},
		"maxOutOfService is off by one": {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxOutOfService }), "maxOutOfService"},
		"the ceiling is off by one":     {func(_ *state.Hub, ceiling *budget.Ceiling) { ceiling.Concurrent++ }, "maxConcurrent"},
	} {
		t.Run(name, func(t *testing.T) {
			var violations []string
			for seed := uint64(0); seed < 500 && len(violations) == 0; seed++ {
				violations = play(seed, broken.sabotage).violations
			}
			NewWithT(t).Expect(violations).To(ContainElement(ContainSubstring("exceeds " + broken.violation)))
		})
	}
}

func TestAdmissionOverspendsOnAStaleCacheOnlyIfItForgetsItsOwnWrites(t *testing.T) {
	underRepair := func(sabotage func(*state.Hub, *budget.Ceiling)) int {
		s := newStory(t, "budget: {maxConcurrent: {total: 0}}")
		s.sabotage = sabotage
		s.killManager(0)
		for _, h := range s.workers {
			h.dead = true
		}
		s.wait(2 * time.Minute)
		s.clusters[1].hosts[0].dead = true
		s.wait(2 * time.Minute)

		s.stuckCache = reflect.TypeFor[*v1alpha1.Remediation]()
		s.editPolicy("budget: {maxConcurrent: {total: 1}}")
		s.tick(time.Second)
		// The incidents behind the breaker are older, and so are now first in turn.
		annotate[*clusterv1.Cluster](s.fleet, s.host.cluster.name, v1alpha1.ResumeAnnotation, s.now.Format(time.RFC3339))
		s.tick(time.Second)
		return len(s.holders(v1alpha1.SlotRepair))
	}
	g := NewWithT(t)
	g.Expect(underRepair(nil)).To(Equal(1))
	g.Expect(underRepair(believeTheCache)).To(Equal(2))
}
