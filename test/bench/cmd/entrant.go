package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// This file repeats deliveries, and sums them up.

// entrant is a contender with the results of its runs.
type entrant struct {
	contender
	// timesUpdate has an update follow each install.
	timesUpdate bool
	// skipsWrites is set if its writes to the hub are not reported.
	skipsWrites bool
	// fault turns a fault in some clusters on or off, around each install. It may be nil.
	fault func(on bool) error

	installs, updates outcomes
}

// takeTurns gives each entrant one run to warm up, and then the timed runs in turn.
func (b *bench) takeTurns(ctx context.Context, f *fleet, healthy []string, entrants ...*entrant) error {
	for _, e := range entrants {
		if err := b.warmUp(ctx, f, e); err != nil {
			return err
		}
	}
	for range cmp.Or(b.runs, realRuns) {
		for _, e := range entrants {
			if err := b.timeRun(ctx, f, e, healthy); err != nil {
				return err
			}
		}
	}
	return nil
}

// warmUp opens the contender's connections and fills its caches.
func (b *bench) warmUp(ctx context.Context, f *fleet, e *entrant) error {
	ctx, cancel := context.WithTimeout(ctx, f.runLimit)
	defer cancel()

	a := b.newAddon()
	if _, err := b.timeStep(ctx, f, f.install(e.contender, a)); err != nil {
		return err
	}
	return f.remove(ctx, e.contender, a)
}

// timeRun installs a new add-on, perhaps updates it, and removes it.
func (b *bench) timeRun(ctx context.Context, f *fleet, e *entrant, healthy []string) error {
	ctx, cancel := context.WithTimeout(ctx, f.runLimit)
	defer cancel()

	s := f.install(e.contender, b.newAddon())
	s.healthy = healthy
	s.hasFault = e.fault != nil
	s.isProfiled = e.isFleetwright && !s.hasFault
	s.countsWrites = !e.skipsWrites
	if err := b.timeInto(ctx, f, e, s, &e.installs); err != nil {
		return err
	}

	if e.timesUpdate {
		s.version = secondVersion
		if err := b.timeInto(ctx, f, e, s, &e.updates); err != nil {
			return err
		}
	}
	return f.remove(ctx, e.contender, s.addon)
}

func (b *bench) timeInto(ctx context.Context, f *fleet, e *entrant, s step, results *outcomes) error {
	if s.hasFault {
		if err := e.fault(true); err != nil {
			return err
		}
	}
	result, err := b.timeStep(ctx, f, s)
	if s.hasFault {
		err = cmp.Or(err, e.fault(false))
	}
	if err != nil {
		return err
	}

	logProgress("  %s, %s of %s: %.2fs", e.name, s.title(), s.addon, result.arrival)
	*results = append(*results, result)
	return nil
}

func (e *entrant) arrival() figure { return e.installs.arrival(e.name) }

func (e *entrant) ready() figure { return e.installs.ready(e.name) }

// reportCosts adds a row for the entrant's installs, and one for its updates.
func (b *bench) reportCosts(add func(string, ...figure), e *entrant) {
	add(e.name+": what that install costs for each cluster", e.installs.costs()...)
	if len(e.updates) == 0 {
		return
	}
	add(fmt.Sprintf("An update of it through the default waves, settling for %s", b.settle), e.updates.arrival(e.name), e.updates.ready(e.name))
	add(e.name+": what that update costs for each cluster", e.updates.costs()...)
}

func compareWithFault(withFault, without *entrant) []figure {
	healthyArrival := func(o outcome) float64 { return o.healthyArrival }
	others := withFault.installs.pick(healthyArrival).median("The others")
	usual := without.installs.pick(healthyArrival).median("The others, usually")
	return []figure{others, usual, ratio("Over their usual time", others, usual).atMost(1.2)}
}

type outcomes []outcome

func (all outcomes) pick(value func(outcome) float64) samples {
	var values samples
	for _, o := range all {
		values = append(values, value(o))
	}
	return values
}

func (all outcomes) arrival(name string) figure {
	return all.pick(func(o outcome) float64 { return o.arrival }).median(name + ", until arrival")
}

func (all outcomes) ready(name string) figure {
	return all.pick(func(o outcome) float64 { return o.ready }).median(name + ", until Ready")
}

// costs are means, so that they add up, and so that the kernel's ticks of 10 ms even out.
func (all outcomes) costs() []figure {
	var means []figure
	for _, o := range all {
		for _, spent := range o.costs {
			i := slices.IndexFunc(means, func(mean figure) bool { return mean.Name == spent.Name })
			if i < 0 {
				i = len(means)
				means = append(means, figure{Name: spent.Name, Unit: spent.Unit})
			}
			means[i].Value += spent.Value / float64(len(all))
		}
	}
	return means
}
