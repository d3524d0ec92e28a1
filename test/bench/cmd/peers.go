package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
	"github.com/fleetwright/fleetwright/test/tools"
)

// This file compares Fleetwright with other controllers, on the real API servers.

// setting is one way to configure the peers.
type setting struct {
	name string
	// isTuned is set if it goes beyond raising the workers. The targets leave it out.
	isTuned bool
}

var (
	defaults      = setting{name: "their defaults"}
	raisedWorkers = setting{name: "workers raised"}
	tuned         = setting{name: "workers raised and no delay", isTuned: true}
)

// peer is a contender with a program of its own.
type peer struct {
	contender
	run   func(ctx context.Context, flags ...string) (*testenv.Process, error)
	flags map[setting][]string
}

// buildPeers builds those that the chosen parts need.
func (b *bench) buildPeers(ctx context.Context) error {
	root, err := checkout.Root()
	if err != nil {
		return err
	}
	installer := tools.Installer{Root: root, Progress: os.Stdout}

	var builds []func(context.Context) error
	if b.only.has(fluxPart) {
		builds = append(builds, installer.Flux)
	}
	if b.only.has(chartPart) {
		builds = append(builds, installer.HelmController, installer.HelmProvider)
	}
	for _, build := range builds {
		if err := build(ctx); err != nil {
			return err
		}
	}
	return nil
}

// comparison is one piece of work for Fleetwright and its peers.
type comparison struct {
	work  string
	ours  contender
	peers []peer
	// timesUpdate also times Fleetwright's update.
	timesUpdate bool
	// target is how many times as fast as the fastest peer Fleetwright should be.
	target float64
}

// heat has the results of the turns that were taken with one setting.
type heat struct {
	ours, fastestPeer *entrant
}

func (h heat) lead() figure {
	return ratio("Faster than "+h.fastestPeer.name+", until arrival", h.fastestPeer.arrival(), h.ours.arrival())
}

func compareArrivals(a, b *entrant) int { return cmp.Compare(a.arrival().Value, b.arrival().Value) }

// compare runs a heat for each setting, and holds Fleetwright to the one with the fastest peer.
func (b *bench) compare(ctx context.Context, f *realFleet, c comparison) error {
	settings := []setting{defaults, raisedWorkers}
	if !b.skip.has(tunedStep) {
		settings = append(settings, tuned)
	}

	var heats []heat
	for _, with := range settings {
		result, err := b.runHeat(ctx, f, c, with)
		if err != nil {
			return err
		}
		if !with.isTuned {
			heats = append(heats, result)
		}
	}

	hardest := slices.MinFunc(heats, func(a, b heat) int { return compareArrivals(a.fastestPeer, b.fastestPeer) })
	b.report.addReal(c.work+", beside the faster of the peers' defaults and raised workers", hardest.lead().atLeast(c.target))
	return nil
}

func (b *bench) runHeat(ctx context.Context, f *realFleet, c comparison, with setting) (heat, error) {
	work := fmt.Sprintf("%s, beside peers with %s", c.work, with.name)
	logProgress("%s", work)

	// Fleetwright's own costs do not depend on the peers' setting, so one heat reports them.
	isFirst := with == defaults
	var peers []*entrant
	for _, p := range c.peers {
		process, err := p.run(ctx, p.flags[with]...)
		if err != nil {
			return heat{}, err
		}
		defer process.Kill()
		p.meters = []meter{usageMeter(p.name, process.Usage)}
		peers = append(peers, &entrant{contender: p.contender, skipsWrites: !isFirst})
	}
	ours := &entrant{contender: c.ours, timesUpdate: c.timesUpdate && isFirst, skipsWrites: !isFirst}
	entrants := append([]*entrant{ours}, peers...)
	if err := b.takeTurns(ctx, &f.fleet, f.names, entrants...); err != nil {
		return heat{}, err
	}

	result := heat{ours: ours, fastestPeer: slices.MinFunc(peers, compareArrivals)}
	var figures []figure
	for _, e := range entrants {
		figures = append(figures, e.arrival(), e.ready())
	}
	b.report.addReal(work, append(figures, result.lead())...)
	if isFirst {
		for _, e := range append(peers, ours) {
			b.reportCosts(b.report.addReal, e)
		}
	}
	return result, nil
}
