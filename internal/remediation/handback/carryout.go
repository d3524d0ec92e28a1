package handback

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// CarryOut skips Machines, only then releases the health checks, and takes the standbys away last. Its client must read live.
func (p *Plan) CarryOut(ctx context.Context, hub client.Client) error {
	for _, forecast := range p.Machines {
		if forecast.Fate != Skipped {
			continue
		}
		machine := &clusterv1.Machine{}
		if err := p.change(ctx, hub, forecast.Machine, machine, func() error { return skip(ctx, hub, machine) }); err != nil {
			return errors.Wrapf(err, "Cluster %s/%s keeps its claims", p.Namespace, p.Cluster)
		}
	}
	for _, name := range p.HealthChecks {
		check := &clusterv1.MachineHealthCheck{}
		err := p.change(ctx, hub, name, check, func() error {
			_, err := Release(ctx, hub, check)
			return err
		})
		if err != nil {
			return errors.Wrapf(err, "releasing MachineHealthCheck %s/%s", p.Namespace, name)
		}
	}
	return errors.Wrapf(p.removeStandbys(ctx, hub), "removing the standbys of Cluster %s/%s", p.Namespace, p.Cluster)
}

// change reads an object, and then writes it. It starts again after a conflict.
func (p *Plan) change(ctx context.Context, hub client.Client, name string, object client.Object, write func() error) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := hub.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: name}, object); err != nil {
			return err
		}
		return write()
	}))
}

// skip also takes our verdict off, which no health check would correct.
func skip(ctx context.Context, hub client.Client, machine *clusterv1.Machine) error {
	if !mhc.IsExempt(machine) {
		if err := SetSkip(ctx, hub, machine, true); err != nil {
			return err
		}
	}
	if !HasOurSkip(machine) {
		return nil
	}
	_, err := capi.PatchMachine(ctx, hub, machine, capi.ClearOwnerRemediation, capi.ClearUnhealthy)
	return err
}

// removeStandbys deletes them, and then the labels that kept them off Machines.
func (p *Plan) removeStandbys(ctx context.Context, hub client.Client) error {
	inNamespace, ofCluster := client.InNamespace(p.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.Cluster}
	var checks clusterv1.MachineHealthCheckList
	if err := hub.List(ctx, &checks, inNamespace, ofCluster); err != nil {
		return err
	}
	for i := range checks.Items {
		if !standby.Is(&checks.Items[i]) {
			continue
		}
		if err := hub.Delete(ctx, &checks.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	var labelled clusterv1.MachineList
	if err := hub.List(ctx, &labelled, inNamespace, ofCluster, client.HasLabels{v1alpha1.IncidentLabel}); err != nil {
		return err
	}
	for _, listed := range labelled.Items {
		machine := &clusterv1.Machine{}
		err := p.change(ctx, hub, listed.Name, machine, func() error {
			_, err := standby.WriteIncidentLabel(ctx, hub, machine, false)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
