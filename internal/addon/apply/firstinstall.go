package apply

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// checkIsFirstInstall stops a first install that would change or delete what the cluster has
// already, as after an add-on was deleted and applied again. That is an update, and needs a turn.
func (p *pass) checkIsFirstInstall() error {
	hasBegun := p.slot.Installed || slices.ContainsFunc(p.slot.Owner.AssignedAt, p.inventory.AssignedAt.Equal)
	if !p.request.FirstInstall || hasBegun {
		return nil
	}

	var existing []Key
	for _, i := range p.items {
		changesExisting := i.isChange() && i.observed != nil && !i.key.isNamespace()
		if changesExisting && (i.observed.slot == p.slot.Name || !p.request.IsNewCluster) {
			existing = append(existing, i.key)
		}
	}
	for _, l := range p.leftovers() {
		existing = append(existing, l.Key)
	}
	if len(existing) == 0 {
		return nil
	}
	state := condition.Progressing.Because(v1alpha1.WaitingForTurnReason,
		"The cluster has objects already, such as %s, so this is an update, and waits for its turn", existing[0])
	return stopError{state: state, waitingFor: v1alpha1.WaitingForTurn}
}
