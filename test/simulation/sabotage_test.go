package simulation

// This file breaks admission on purpose, to show that the simulation notices.

import (
	"context"
	"reflect"
	"testing"
	"time"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// misleadingClient changes what admission lists.
type misleadingClient struct {
	client.Client
	mislead func(client.ObjectList)
}

func (c misleadingClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	c.mislead(list)
	return err
}

// mislead changes every list that is read from the hub's cache.
func mislead(hub *state.Hub, change func(client.ObjectList)) {
	hub.Client = inputs.NewClient(misleadingClient{hub.Client, change}, hub.Live, hub.Clock)
}

// oneMore has admission see a cluster limit that is too high by one.
func oneMore(pick func(*v1alpha1.RepairBudget) *v1alpha1.ScopeLimits) func(*state.Hub, *budget.Ceiling) {
	return func(hub *state.Hub, _ *budget.Ceiling) {
		mislead(hub, func(list client.ObjectList) {
			policies, ok := list.(*v1alpha1.RemediationPolicyList)
			if ok && len(policies.Items) > 0 {
				limits := pick(&policies.Items[0].Spec.Budget)
				limits.Cluster = new(intstr.FromInt32(limits.Cluster.IntVal + 1))
			}
		})
	}
}

// believeTheCache makes the cached incidents seem newer than admission's own writes.
func believeTheCache(hub *state.Hub, _ *budget.Ceiling) {
	mislead(hub, func(list client.ObjectList) {
		if incidents, ok := list.(*v1alpha1.RemediationList); ok {
			for i := range incidents.Items {
				incidents.Items[i].Generation += 1000
			}
		}
	})
}

func TestTheSimulationFailsWhenTheBudgetCheckIsBroken(t *testing.T) {
	for name, broken := range map[string]struct {
		sabotage  func(*state.Hub, *budget.Ceiling)
		violation string
	}{
		"maxConcurrent is off by one":   {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxConcurrent }), "maxConcurrent"},
		"maxPerHour is off by one":      {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxPerHour }), "maxPerHour"},
		"maxOutOfService is off by one": {oneMore(func(b *v1alpha1.RepairBudget) *v1alpha1.ScopeLimits { return &b.MaxOutOfService }), "maxOutOfService"},
		"the ceiling is off by one":     {func(_ *state.Hub, ceiling *budget.Ceiling) { ceiling.Concurrent++ }, "maxConcurrent"},
	} {
		t.Run(name, func(t *testing.T) {
			var violations []string
			for seed := uint64(0); seed < 500 && len(violations) == 0; seed++ {
				violations = playHistory(seed, broken.sabotage).audit.violations
			}
			NewWithT(t).Expect(violations).To(ContainElement(ContainSubstring("exceeds " + broken.violation)))
		})
	}
}

func TestAdmissionOverspendsOnAStaleCacheOnlyIfItForgetsItsOwnWrites(t *testing.T) {
	underRepair := func(sabotage func(*state.Hub, *budget.Ceiling)) int {
		s := newStory(t, "budget: {maxConcurrent: {total: 0}}")
		s.sabotage = sabotage
		s.killManager(0)
		for _, h := range s.workers {
			h.dead = true
		}
		s.wait(2 * time.Minute)
		s.clusters[1].hosts[0].dead = true
		s.wait(2 * time.Minute)

		s.stuckCache = reflect.TypeFor[*v1alpha1.Remediation]()
		s.editPolicy("budget: {maxConcurrent: {total: 1}}")
		s.tick(time.Second)
		// The incidents behind the breaker are older, and so are now first in turn.
		annotate[*clusterv1.Cluster](s.fleet, s.host.cluster.name, v1alpha1.ResumeAnnotation, s.now.Format(time.RFC3339))
		s.tick(time.Second)
		return len(s.slotHolders(v1alpha1.SlotRepair))
	}
	g := NewWithT(t)
	g.Expect(underRepair(nil)).To(Equal(1))
	g.Expect(underRepair(believeTheCache)).To(Equal(2))
}
