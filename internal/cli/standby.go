package cli

// This file has a freeze reach the standbys, which Cluster API's controller runs whether a manager does or not.

import (
	"context"
	stderrors "errors"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// settleStandbys follows the freeze, or its end, of some Clusters or of the hub's Namespace.
func (s *session) settleStandbys(ctx context.Context, objects []client.Object, freeze bool) error {
	source, clusters := s.Source, sets.New[client.ObjectKey]()
	_, isHub := objects[0].(*corev1.Namespace)
	source.Namespace = objects[0].GetNamespace()
	for _, object := range objects {
		clusters.Insert(client.ObjectKeyFromObject(object))
		if object.GetNamespace() != source.Namespace {
			source.Namespace = ""
		}
	}
	isMeant := func(check *clusterv1.MachineHealthCheck) bool {
		return isHub || clusters.Has(client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.ClusterName})
	}
	find := s.standbysToUnpause
	if freeze {
		find = s.standbysToPause
	}
	standbys, err := find(ctx, source)
	errs := make([]error, len(standbys))
	var group errgroup.Group
	group.SetLimit(16)
	for i, check := range standbys {
		if isMeant(check) {
			group.Go(func() error {
				errs[i] = s.pauseStandby(ctx, check, freeze)
				if freeze {
					errs[i] = stderrors.Join(errs[i], s.withdrawRequests(ctx, check))
				}
				return nil
			})
		}
	}
	err = stderrors.Join(err, group.Wait(), stderrors.Join(errs...))
	if err == nil {
		return nil
	}
	// A manager that runs does the same, so a user need not have the right to.
	if manager, _ := s.Source.Manager(ctx); manager.State != status.NotRunning {
		s.warn("The standbys are left to the manager: %s", err)
		return nil
	}
	return errors.Wrap(err, "no manager runs, and the standbys are as they were")
}

func (s *session) standbysToPause(ctx context.Context, source status.Source) (standbys []*clusterv1.MachineHealthCheck, _ error) {
	var checks clusterv1.MachineHealthCheckList
	err := s.hub.List(ctx, &checks, client.InNamespace(source.Namespace))
	for i := range checks.Items {
		if standby.Is(&checks.Items[i]) {
			standbys = append(standbys, &checks.Items[i])
		}
	}
	return standbys, errors.WithStack(err)
}

// standbysToUnpause leaves out those that another hold keeps paused, as a missing policy may.
func (s *session) standbysToUnpause(ctx context.Context, source status.Source) (standbys []*clusterv1.MachineHealthCheck, _ error) {
	fleet, err := source.Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, cluster := range fleet.Clusters {
		if !cluster.PausesStandbys() && cluster.Awaited == "" {
			standbys = append(standbys, cluster.Standbys...)
		}
	}
	return standbys, nil
}

func (s *session) pauseStandby(ctx context.Context, listed *clusterv1.MachineHealthCheck, paused bool) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var check clusterv1.MachineHealthCheck
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(listed), &check); err != nil {
			return client.IgnoreNotFound(err)
		}
		return standby.WritePaused(ctx, s.hub, &check, paused)
	})
}

// withdrawRequests takes back what a standby, or a manager before it, has asked of owners and they have not begun.
func (s *session) withdrawRequests(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var machines clusterv1.MachineList
		if err := s.hub.List(ctx, &machines, client.InNamespace(check.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: check.Spec.ClusterName}); err != nil {
			return err
		}
		for i := range machines.Items {
			machine := &machines.Items[i]
			isOurs := standby.HasIncidentLabel(machine) || mhc.Selects(check, machine)
			if !isOurs || machine.DeletionTimestamp != nil {
				continue
			}
			if _, err := capi.PatchMachine(ctx, s.hub, machine, capi.ClearOwnerRemediation); err != nil {
				return err
			}
		}
		return nil
	})
}
