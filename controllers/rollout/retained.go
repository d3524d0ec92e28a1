package rollout

import (
	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// noteRetained lists a place in the add-on's status if it keeps objects of the add-on.
func (p *pass) noteRetained(at place) {
	if at.current == nil || at.current.Spec.Addon != p.ref || len(at.current.Status.Retained) == 0 {
		return
	}
	state := condition.Unknown.Because(v1alpha1.RetainedReason, "%s. For more: fleetwright explain cluster %s", at.current.Status.DescribeRetained(), at.name)
	p.fleet.retaining = append(p.fleet.retaining, condition.ClusterState{Cluster: at.name, State: state})
}

// planRetained is for a cluster that the add-on has left. A person may still have what it retained deleted.
func (p *pass) planRetained(at place) {
	spec := at.current.Spec
	spec.DeletionScope = p.addon.GetAddonSpec().Removal.DeletionScope
	spec.Confirmations = p.confirmationsFor(at)
	p.planWrite(at, spec)
}

// confirmationsFor returns the words that a place's status asks for and the add-on's annotation has.
func (p *pass) confirmationsFor(at place) []string {
	if at.current == nil || p.addon.GetAnnotations()[v1alpha1.ConfirmAnnotation] == "" {
		return nil
	}
	var given []string
	consider := func(word string) {
		if word != "" && p.settings.Says(v1alpha1.ConfirmAnnotation, word) {
			given = append(given, word)
		}
	}
	consider(at.current.Status.AwaitedConfirmation)
	for _, object := range at.current.Status.Retained {
		consider(object.DeleteWord())
	}
	return given
}
