package main

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// The parts that -only picks from.
const (
	realPart     = "real"
	fluxPart     = "flux"
	chartPart    = "chart"
	deliveryPart = "delivery"
	fleetPart    = "fleet"
	nodesPart    = "nodes"
	webPart      = "web"
	largestPart  = "largest"
)

// The steps that -skip leaves out of them.
const (
	resourceSetStep = "resourceset"
	hungStep        = "hung"
	updateStep      = "update"
	driftStep       = "drift"
	faultsStep      = "faults"
	tenthStep       = "tenth"
	restartStep     = "restart"
	replicasStep    = "replicas"
	tunedStep       = "tuned"
)

// options are the flags.
type options struct {
	only, skip choice
	// runs is 0 for each part's own number.
	runs int

	clusters         int
	nodesPerCluster  int
	largestCluster   int
	largestFleet     int
	roundTrip        time.Duration
	podTime          time.Duration
	settle           time.Duration
	idleTime         time.Duration
	resourceSetLimit time.Duration

	output     string
	profileDir string
	manager    string
	baseline   string
}

func (o *options) bind(flags *flag.FlagSet) {
	parts := []string{realPart, fluxPart, chartPart, deliveryPart, fleetPart, nodesPart, webPart, largestPart}
	o.only = choice{allowed: parts, chosen: parts}
	o.skip = choice{allowed: []string{resourceSetStep, hungStep, updateStep, driftStep, faultsStep, tenthStep, restartStep, replicasStep, tunedStep}}
	flags.Var(&o.only, "only", "the parts to run")
	flags.Var(&o.skip, "skip", "the steps to leave out, of "+strings.Join(o.skip.allowed, ","))
	flags.IntVar(&o.runs, "runs", 0, "timed runs of each delivery (default 7 on real clusters, 3 on simulated ones)")

	flags.IntVar(&o.clusters, "clusters", 1000, "simulated clusters; a tenth of them are measured too")
	flags.IntVar(&o.nodesPerCluster, "nodes", 20, "nodes in each")
	flags.IntVar(&o.largestCluster, "largest-cluster", 5000, "nodes in the single cluster of the part nodes; a tenth of them are measured too")
	flags.IntVar(&o.largestFleet, "largest-fleet", 5000, "simulated clusters in the part largest")
	flags.DurationVar(&o.roundTrip, "round-trip", 50*time.Millisecond, "latency of the simulated clusters")
	flags.DurationVar(&o.podTime, "pod-time", 500*time.Millisecond, "how long a simulated pod takes to become ready")
	flags.DurationVar(&o.settle, "settle", 0, "the rollout.settle of a timed update, whose default in an add-on is 90s")
	flags.DurationVar(&o.idleTime, "idle", 5*time.Minute, "how long the converged fleet is watched")
	flags.DurationVar(&o.resourceSetLimit, "cap", time.Minute, "how long ClusterResourceSet gets where it would need much longer")

	flags.StringVar(&o.output, "output", "bin/bench.json", "the file for the figures, which is written after each row")
	flags.StringVar(&o.profileDir, "profiles", "", "a directory for the manager's CPU and heap profiles of each timed run")
	flags.StringVar(&o.manager, "manager", "", "a build of fleetwright to measure in place of bin/fleetwright")
	flags.StringVar(&o.baseline, "baseline", "", "an older build of fleetwright, which the part fleet also measures and compares with")
}

func (o *options) check() error {
	if o.clusters < 10 || o.largestCluster < 10 || o.largestFleet < 10 || o.nodesPerCluster < 1 {
		return errors.New("-clusters, -largest-cluster and -largest-fleet must be 10 or more, and -nodes 1 or more")
	}
	if o.runs < 0 || o.podTime < 0 || o.settle < 0 || o.idleTime < 0 {
		return errors.New("-runs, -pod-time, -settle and -idle must not be negative")
	}
	if o.baseline != "" && !o.only.has(fleetPart) {
		return errors.New("-baseline needs the part fleet")
	}
	for _, program := range []string{o.manager, o.baseline} {
		if program == "" {
			continue
		}
		if _, err := exec.LookPath(program); err != nil {
			return errors.WithStack(err)
		}
	}
	return nil
}

// choice is a flag with some of the allowed names, separated by commas.
type choice struct {
	allowed, chosen []string
}

func (c *choice) has(name string) bool { return slices.Contains(c.chosen, name) }

func (c *choice) String() string { return strings.Join(c.chosen, ",") }

func (c *choice) Set(text string) error {
	c.chosen = strings.Split(text, ",")
	for _, name := range c.chosen {
		if !slices.Contains(c.allowed, name) {
			return errors.Errorf("%q is not one of %s", name, strings.Join(c.allowed, ", "))
		}
	}
	return nil
}
