package policy

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// recountInterval is how often the nodes behind an open breaker are counted again, since its limit may be a percentage.
const recountInterval = 30 * time.Second

// findBreakers finds the policy's open breakers. The incidents' status cannot tell, since a breaker may hold none of them yet.
func (s *summary) findBreakers(ctx context.Context) error {
	var incidents v1alpha1.RemediationList
	reach := reconcile.ClusterScope(s.reference.Namespace, s.hub.ManagerNamespace)
	if err := s.hub.Client.List(ctx, &incidents, reach, client.UnsafeDisableDeepCopy); err != nil {
		return errors.Wrap(err, "listing Remediations")
	}
	reader := state.NewBudgetReader(s.hub)
	fleet, err := reader.Fleet(ctx, state.Pointers(incidents.Items))
	if err != nil {
		return err
	}

	breakers, changesAt := budget.OpenBreakers(fleet, s.reference)
	s.breakers = breakers
	s.wakeAt = mhc.Earliest(s.wakeAt, changesAt)
	if len(breakers) > 0 {
		s.wakeAt = mhc.Earliest(s.wakeAt, fleet.Now.Add(recountInterval))
	}
	return reader.Err()
}

// breakerState describes the widest open breaker. There must be one.
func (s *summary) breakerState() condition.State {
	widest := s.breakers[0].Message
	if len(s.breakers) == 1 {
		return condition.Ready.Because(v1alpha1.BreakerOpenReason, "%s", widest)
	}
	return condition.Ready.Because(v1alpha1.BreakerOpenReason, "%d breakers are open: see status.openBreakers. %s", len(s.breakers), widest)
}
