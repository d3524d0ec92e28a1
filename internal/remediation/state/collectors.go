package state

import (
	"context"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/remote"
)

const (
	// leaseLasts is a collector's own minute, and half as much again for clocks that differ.
	leaseLasts    = 90 * time.Second
	recheckLeases = 15 * time.Second
)

// collectors reads their Leases at most once in a pass, and only if a signal of theirs matters.
type collectors struct {
	workload Workload
	now      time.Time
	read     bool
	leases   []coordinationv1.Lease
	err      error
}

// doubt says why a condition that a collector keeps is not to be believed: a collector
// that has died leaves its last word on every Node. Other people's are believed.
func (c *collectors) doubt(ctx context.Context, node *corev1.Node, kind corev1.NodeConditionType) string {
	if kind != v1alpha1.GPUFaultCondition && kind != v1alpha1.InletOverheatCondition {
		return ""
	}
	for key := range node.Annotations {
		slot, ours := strings.CutPrefix(key, v1alpha1.ConditionMemoryPrefix)
		if !ours {
			continue
		}
		if c.readLeases(ctx); c.err != nil {
			return "the collectors' Leases cannot be read: " + remote.Explain(c.err)
		}
		// One that has no Lease is gone, and may have kept either condition.
		if !slices.ContainsFunc(c.leases, func(lease coordinationv1.Lease) bool {
			return lease.Labels[v1alpha1.SlotLabel] == slot && (lease.Labels[v1alpha1.ConditionLabel] != string(kind) || c.isFresh(lease))
		}) {
			return "its collector has not renewed its Lease. Check the collector's pod, and its node's clock"
		}
	}
	return ""
}

func (c *collectors) isFresh(lease coordinationv1.Lease) bool {
	return lease.Spec.RenewTime != nil && c.now.Sub(lease.Spec.RenewTime.Time).Abs() < leaseLasts
}

func (c *collectors) readLeases(ctx context.Context) {
	if c.read {
		return
	}
	c.read = true
	workload, err := c.workload.Client()
	var list coordinationv1.LeaseList
	if err == nil {
		err = workload.List(ctx, &list, client.HasLabels{v1alpha1.ConditionLabel})
	}
	c.leases, c.err = list.Items, err
}
