package controllers

import (
	"context"
	"net/netip"

	budgetcontroller "github.com/fleetwright/fleetwright/controllers/budget"
	"github.com/fleetwright/fleetwright/controllers/health"
	"github.com/fleetwright/fleetwright/controllers/policy"
	"github.com/fleetwright/fleetwright/controllers/repair"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// RepairOptions configures the controllers that repair machines.
type RepairOptions struct {
	// Workers is how many clusters health and repair each work on at a time.
	Workers int
	// Ceiling limits the repairs of all policies together.
	Ceiling budget.Ceiling
	// BMCNetworks are the only networks in which a BMC is dialled.
	BMCNetworks []netip.Prefix
	// NodeName is the Node on which the manager runs, if any.
	NodeName string
	// Resign stops the manager, so that another replica can repair that Node.
	Resign func()
}

// AddRepairControllers adds health, policy, budget and repair.
func (s *Set) AddRepairControllers(ctx context.Context) error {
	options := s.options.Repair
	hub, err := state.NewHub(ctx, s.mgr, s.client, s.pool, s.options.Clock, s.options.Namespace)
	if err != nil {
		return err
	}
	hub.Shards = s.options.Shards

	healthChecks := &health.Reconciler{Hub: hub, Events: s.events, Workers: options.Workers, Ceiling: options.Ceiling}
	if err := healthChecks.SetupWithManager(s.mgr); err != nil {
		return err
	}

	policies := &policy.Reconciler{Hub: hub, Inputs: s.inputs, Events: s.events}
	if err := policies.SetupWithManager(s.mgr); err != nil {
		return err
	}

	admission := budgetcontroller.New(hub, s.events, s.counters, options.Ceiling)
	if err := admission.SetupWithManager(s.mgr); err != nil {
		return err
	}

	repairs := &repair.Reconciler{
		Hub:      hub,
		Events:   s.events,
		Counters: s.counters,
		Workers:  options.Workers,
		BMCs:     repair.NewRedfishBMCs(hub, s.inputs, options.BMCNetworks),
		NodeName: options.NodeName,
		Resign:   options.Resign,
	}
	return repairs.SetupWithManager(s.mgr)
}
