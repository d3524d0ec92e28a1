package rollout

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// noteRetained lists a cluster in the add-on's status if it keeps objects of the add-on.
func (p *pass) noteRetained(t target) {
	if !t.isGiven(p.ref) || len(t.current.Status.Retained) == 0 {
		return
	}
	explain := command.Cluster("explain cluster", client.ObjectKeyFromObject(t.cluster))
	state := condition.Unknown.Because(v1alpha1.RetainedReason, "%s. For more: %s", t.current.Status.DescribeRetained(), explain)
	p.fleet.retaining = append(p.fleet.retaining, t.with(state))
}

// planRetained is for a cluster that the add-on has left. A person may still have its retained objects deleted.
func (p *pass) planRetained(t target) {
	spec := t.current.Spec
	spec.DeletionScope = p.addon.GetAddonSpec().Removal.DeletionScope
	spec.Confirmations = p.confirmationsFor(t)
	p.planWrite(t, spec)
}

// confirmationsFor returns the tokens that a ClusterAddon's status asks for, and that the add-on's annotation has.
func (p *pass) confirmationsFor(t target) []string {
	if t.current == nil || p.addon.GetAnnotations()[v1alpha1.ConfirmAnnotation] == "" {
		return nil
	}
	asked := []string{t.current.Status.AwaitedConfirmation}
	for _, object := range t.current.Status.Retained {
		asked = append(asked, object.DeleteWord())
	}

	var given []string
	for _, token := range asked {
		if token != "" && p.settings.HasToken(v1alpha1.ConfirmAnnotation, token) {
			given = append(given, token)
		}
	}
	return given
}
