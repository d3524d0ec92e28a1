package state

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/remote"
)

const (
	// leaseDuration is a collector's own minute, and half as much again for clocks that differ.
	leaseDuration = 90 * time.Second
	// leasePollInterval is how often the Leases are read while they matter. Nothing watches them.
	leasePollInterval = 15 * time.Second
)

// collectorLeases tells whether the collectors in a workload cluster are alive. It reads their
// Leases at most once, and only if one of their Node conditions matters.
type collectorLeases struct {
	workload Workload
	now      time.Time

	wasRead bool
	leases  []coordinationv1.Lease
	readErr error
}

// whyUntrusted says why a Node condition is not to be believed, or is empty. A collector that
// has died leaves its last value on every Node. Conditions that no collector writes are believed.
func (c *collectorLeases) whyUntrusted(ctx context.Context, node *corev1.Node, conditionType corev1.NodeConditionType) string {
	if conditionType != v1alpha1.GPUFaultCondition && conditionType != v1alpha1.InletOverheatCondition {
		return ""
	}
	for annotation := range node.Annotations {
		slot, isCollector := strings.CutPrefix(annotation, v1alpha1.ConditionMemoryPrefix)
		if !isCollector {
			continue
		}
		if !c.wasRead {
			c.wasRead = true
			c.leases, c.readErr = listCollectorLeases(ctx, c.workload)
		}
		if c.readErr != nil {
			return "the collectors' Leases cannot be read: " + remote.Explain(c.readErr)
		}
		if c.mayBeStale(slot, conditionType) {
			return "its collector has not renewed its Lease. Check the collector's pod, and its node's clock"
		}
	}
	return ""
}

// mayBeStale reports whether the collector in a slot may have left an old value of a condition.
// A collector that has no Lease is gone, and may have written either condition.
func (c *collectorLeases) mayBeStale(slot string, conditionType corev1.NodeConditionType) bool {
	for _, lease := range c.leases {
		if lease.Labels[v1alpha1.SlotLabel] != slot {
			continue
		}
		writesAnotherCondition := lease.Labels[v1alpha1.ConditionLabel] != string(conditionType)
		isRenewed := lease.Spec.RenewTime != nil && c.now.Sub(lease.Spec.RenewTime.Time).Abs() < leaseDuration
		if writesAnotherCondition || isRenewed {
			return false
		}
	}
	return true
}

func listCollectorLeases(ctx context.Context, workload Workload) ([]coordinationv1.Lease, error) {
	workloadClient, err := workload.Client()
	if err != nil {
		return nil, err
	}
	var list coordinationv1.LeaseList
	err = workloadClient.List(ctx, &list, client.HasLabels{v1alpha1.ConditionLabel})
	return list.Items, err
}
