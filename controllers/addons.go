package controllers

import (
	"context"

	"github.com/fleetwright/fleetwright/controllers/delivery"
	"github.com/fleetwright/fleetwright/controllers/gate"
	"github.com/fleetwright/fleetwright/controllers/nodeagent"
	"github.com/fleetwright/fleetwright/controllers/rollout"
	"github.com/fleetwright/fleetwright/internal/addon/chart"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
)

// AddAddonControllers adds rollout, gate and delivery.
func (s *Set) AddAddonControllers(ctx context.Context) error {
	revisions := store.New(s.client, s.mgr.GetAPIReader())
	rollouts := &rollout.Reconciler{
		Client:    s.client,
		Live:      s.mgr.GetAPIReader(),
		Clock:     s.options.Clock,
		Directory: s.directory,
		Data:      s.inputs,
		Revisions: revisions,
		Events:    s.events,
		Fetcher:   fetch.Runner{Program: s.options.Program, Guard: s.egress},
		Extensions: map[string]extension.Extension{
			agent.KindName: &nodeagent.Extension{Client: s.client, Live: s.mgr.GetAPIReader(), Clock: s.options.Clock, Events: s.events},
		},
	}
	if err := rollouts.SetupWithManager(ctx, s.mgr); err != nil {
		return err
	}
	gates := &gate.Reconciler{
		Client:    s.client,
		Live:      s.mgr.GetAPIReader(),
		Clock:     s.options.Clock,
		Directory: s.directory,
		Data:      s.inputs,
		Revisions: revisions,
		Pool:      s.pool,
		Egress:    s.egress,
		Shards:    s.options.Shards,
		Events:    s.events,
	}
	if err := gates.SetupWithManager(s.mgr); err != nil {
		return err
	}
	charts := chart.NewRunner(s.options.Program)
	charts.OnRender = s.counters.ChartRenders.Inc
	deliveries := &delivery.Reconciler{
		Client:    s.client,
		Live:      s.mgr.GetAPIReader(),
		Clock:     s.options.Clock,
		Directory: s.directory,
		Data:      s.inputs,
		Revisions: revisions,
		Releases:  release.NewManager(charts),
		Pool:      s.pool,
		Events:    s.events,
		Counters:  s.counters,
		Shards:    s.options.Shards,
		Workers:   s.options.DeliveryWorkers,
	}
	return deliveries.SetupWithManager(ctx, s.mgr)
}
