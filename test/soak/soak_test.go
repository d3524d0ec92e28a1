// Package soak breaks a fleet at random, and then checks that Fleetwright has kept its promises. The
// hub and one cluster are real, and the others are simulated. make test runs a short form.
package soak

import (
	"flag"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

var (
	duration = flag.Duration("duration", 0, "how long faults come; each comes at least once whatever this is")
	seed     = flag.Uint64("seed", 1, "picks the faults and their victims")
	program  = flag.String("program", "", "the manager to run in place of bin/fleetwright")
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(5 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	m.Run()
}

func TestAFleetComesThroughFaults(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.injectFaults(*duration/2, slices.Concat(f.clusterFaults(), f.hubFaults(), f.replicaFaults(), f.gateFaults()))
	f.pauses.Wait()
	f.awaitConvergence()
	f.awaitEachClusterConnectedOnce()
	f.expectPromisesKept()
}

func TestOneManagerComesThroughFaultsWithoutLeaks(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.publishRelease()
	f.upgradeChart()
	f.awaitConvergence()
	f.expectGatesConsulted()

	manager := f.sandbox.Manager.Process
	before := f.footprint()
	f.injectFaults(*duration/2, f.clusterFaults())
	f.awaitConvergence()

	f.Expect(f.sandbox.Manager.Process).To(BeIdenticalTo(manager))
	f.Eventually(f.footprint, time.Minute, 2*time.Second).Should(And(
		HaveField("Goroutines", BeNumerically("<=", before.Goroutines+10)),
		HaveField("HeapMiB", BeNumerically("<=", before.HeapMiB*1.25+2)),
	), "it began at %+v", before)
	t.Logf("The manager began at %+v, and ended at %+v", before, f.footprint())

	f.awaitEachClusterConnectedOnce()
	f.expectPromisesKept()
}

type footprint struct {
	Goroutines float64
	HeapMiB    float64
}

// footprint measures the manager. The heap is measured after a garbage collection.
func (f *fleet) footprint() footprint {
	return footprint{
		Goroutines: f.readProfile("goroutine?debug=1", `total (\d+)`),
		HeapMiB:    f.readProfile("heap?debug=1&gc=1", `# HeapAlloc = (\d+)`) / (1 << 20),
	}
}

// readProfile returns the number that a pattern captures in one of the manager's profiles.
func (f *fleet) readProfile(path, pattern string) float64 {
	text, err := testenv.Get(f.ctx, &rest.Config{Host: f.sandbox.Manager.ProfileURL}, "/debug/pprof/"+path)
	f.must(err)

	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	value, err := strconv.ParseFloat(match[1], 64)
	f.must(err)
	return value
}
