// Package simulation runs the real health, admission and repair controllers through
// histories of a small fleet, on an injected clock. The API servers, Cluster API's
// controllers, the hosts and their BMCs are stand-ins in memory.
package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

var (
	histories = flag.Uint64("histories", 1000, "how many random histories to play")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history")
)

// playHistory runs one random history, and returns its fleet.
func playHistory(seed uint64, sabotage func(*state.Hub, *budget.Ceiling)) *fleet {
	f := newFleet(seed, clusterSize{workers: 3, controlPlane: 3}, clusterSize{workers: 3})
	f.sabotage = sabotage
	f.ceiling = budget.Ceiling{Concurrent: 1 + f.random.IntN(4), PerHour: 5 + f.random.IntN(20)}
	if f.chance(15) {
		f.useRemediator(f.clusters[0])
	}
	f.noGlitches = true
	f.enforce(f.randomPolicy())
	f.tick(time.Second)
	f.tick(time.Second)
	f.noGlitches = false
	for range 24 {
		f.disturb()
		f.tick(time.Duration(5+f.random.IntN(200)) * time.Second)
	}
	f.endGlitchesAndHolds()
	f.runForHours()
	f.checkEveryFaultHasAnIncident()
	f.cureAll()
	f.runUntilQuiet()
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

// playHistories plays the histories that the flags ask for, on all processors. It returns the first
// violation of each history that failed, and in how many histories each event happened.
func playHistories() ([]string, map[string]uint64) {
	var mu sync.Mutex
	var failed []string
	covered := map[string]uint64{}
	record := func(seed uint64, result *audit) {
		mu.Lock()
		defer mu.Unlock()
		if len(result.violations) > 0 {
			failed = append(failed, fmt.Sprintf("seed %d: %s", seed, result.violations[0]))
		}
		for event := range result.events {
			covered[event]++
		}
	}

	var workers sync.WaitGroup
	workerCount := uint64(runtime.GOMAXPROCS(0)) //nolint:gosec // It is positive.
	for worker := range workerCount {
		workers.Go(func() {
			for n := worker; n < *histories; n += workerCount {
				seed := *firstSeed + n
				record(seed, playHistory(seed, nil).audit)
			}
		})
	}
	workers.Wait()
	return failed, covered
}

func TestRandomHistoriesBreakNoPromise(t *testing.T) {
	// The heap is tiny, and would be collected all the time.
	previousGCPercent := debug.SetGCPercent(1000)
	defer debug.SetGCPercent(previousGCPercent)

	failed, covered := playHistories()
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
		NewWithT(t).Expect(playHistory(seed, nil).audit.violations).To(BeEmpty(), "seed %d", seed)
	}
}
