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
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Apply skips the held Machines, only then releases the health checks, and removes the
// standbys last. The client must read from the API server.
func (p *Plan) Apply(ctx context.Context, hub client.Client) error {
	if err := p.skipMachines(ctx, hub); err != nil {
		return errors.Wrapf(err, "Cluster %s/%s keeps its claims", p.Namespace, p.Cluster)
	}
	if err := p.releaseHealthChecks(ctx, hub); err != nil {
		return err
	}
	err := p.removeStandbys(ctx, hub)
	return errors.Wrapf(err, "removing the standbys of Cluster %s/%s", p.Namespace, p.Cluster)
}

func (p *Plan) skipMachines(ctx context.Context, hub client.Client) error {
	for _, forecast := range p.Machines {
		if forecast.Fate != Skipped {
			continue
		}
		machine := &clusterv1.Machine{}
		err := p.readAndWrite(ctx, hub, forecast.Machine, machine, func() error {
			return skipMachine(ctx, hub, machine)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// skipMachine also removes Fleetwright's verdict, since no health check would correct it.
func skipMachine(ctx context.Context, hub client.Client, machine *clusterv1.Machine) error {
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

func (p *Plan) releaseHealthChecks(ctx context.Context, hub client.Client) error {
	for _, name := range p.HealthChecks {
		check := &clusterv1.MachineHealthCheck{}
		err := p.readAndWrite(ctx, hub, name, check, func() error {
			_, err := Release(ctx, hub, check)
			return err
		})
		if err != nil {
			return errors.Wrapf(err, "releasing MachineHealthCheck %s/%s", p.Namespace, name)
		}
	}
	return nil
}

// removeStandbys deletes the standbys, and then the labels that kept them off Machines.
func (p *Plan) removeStandbys(ctx context.Context, hub client.Client) error {
	inNamespace := client.InNamespace(p.Namespace)
	ofCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: p.Cluster}

	var checks clusterv1.MachineHealthCheckList
	if err := hub.List(ctx, &checks, inNamespace, ofCluster); err != nil {
		return err
	}
	for _, check := range state.Pointers(checks.Items) {
		if !standby.Is(check) {
			continue
		}
		err := hub.Delete(ctx, check)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}

	var labelled clusterv1.MachineList
	if err := hub.List(ctx, &labelled, inNamespace, ofCluster, client.HasLabels{v1alpha1.IncidentLabel}); err != nil {
		return err
	}
	for _, listed := range labelled.Items {
		machine := &clusterv1.Machine{}
		err := p.readAndWrite(ctx, hub, listed.Name, machine, func() error {
			_, err := standby.WriteIncidentLabel(ctx, hub, machine, false)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readAndWrite reads an object, and then calls write. It starts again after a conflict, and ignores an object that is gone.
func (p *Plan) readAndWrite(ctx context.Context, hub client.Client, name string, object client.Object, write func() error) error {
	key := client.ObjectKey{Namespace: p.Namespace, Name: name}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := hub.Get(ctx, key, object); err != nil {
			return err
		}
		return write()
	})
	return client.IgnoreNotFound(err)
}
