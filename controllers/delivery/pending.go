package delivery

// A cluster is rendered from the inputs that it was given at its last turn. This file finds out
// whether the hub's present inputs would give other objects. Rollout then gives it another turn.

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// comparePlans compares the held plan, which is nil if it is invalid, with the plan for the
// Cluster as it is now.
func (p *pass) comparePlans(snapshot *revision.Snapshot, held *render.Plan) {
	inputs := p.clusterAddon.Spec.Inputs
	if inputs == nil || inputs.Equal(facts.InputsOf(p.cluster)) {
		return
	}
	live, err := p.newPlan(snapshot, p.cluster)
	switch {
	case err != nil:
		p.badLiveInput = err
	case held == nil || !held.HasSameSettings(live):
		p.pending.Cluster = true
	default:
		p.viewMayDiffer = held.Needs.View
	}
}

// compareChartInputs finds out whether the Cluster as it is now would give the chart other values.
// That is an upgrade, whether or not any object changes.
func (p *pass) compareChartInputs(engine *apply.Cluster, plan *render.Plan, held addon.Facts) error {
	if !p.viewMayDiffer {
		return nil
	}
	live, err := p.withLiveView(engine, held)
	if err != nil {
		return err
	}
	heldChart, heldErr := plan.Chart(held)
	liveChart, liveErr := plan.Chart(live)
	p.badLiveInput = liveErr
	p.pending.Cluster = liveErr == nil && (heldErr != nil || heldChart.Change != liveChart.Change)
	// A patch's template may still differ.
	p.viewMayDiffer = liveErr == nil && !p.pending.Cluster
	return nil
}

func (p *pass) withLiveView(engine *apply.Cluster, gathered addon.Facts) (addon.Facts, error) {
	version, err := engine.Version()
	gathered.View = template.NewView(p.cluster, version)
	return gathered, err
}

// compareRenderings renders again with each live input that differs from the held input.
func (p *pass) compareRenderings(ctx context.Context, engine *apply.Cluster, plan *render.Plan, live addon.Facts, holding facts.Holding, held *rendering) error {
	differs := func(gathered addon.Facts) (bool, error) {
		other, err := p.render(ctx, plan, gathered)
		if err != nil {
			return false, err
		}
		if other.err != nil {
			// Input that cannot be rendered gets no turn.
			p.badLiveInput = other.err
			return false, nil //nolint:nilerr // The status reports it.
		}
		return held.err != nil || !reflect.DeepEqual(held.objects, other.objects), nil //nolint:nilerr // The caller reports held.err.
	}

	if p.viewMayDiffer {
		withLiveView, err := p.withLiveView(engine, holding.Facts)
		if err != nil {
			return err
		}
		p.pending.Cluster, err = differs(withLiveView)
		if err != nil {
			return err
		}
	}

	var err error
	if holding.DiffersFromHub {
		p.pending.Credentials, err = differs(live)
	}
	return err
}

// readStored reads the slot's memory, less the credentials if it is its turn to get new ones.
func (p *pass) readStored(ctx context.Context, engine *apply.Cluster, live addon.Facts, plan *render.Plan) (apply.Stored, error) {
	spec := &p.clusterAddon.Spec
	hasCredentials := len(live.Secrets) > 0 || plan.Needs.LabelledSecrets || plan.Needs.Hosts
	if !hasCredentials && spec.Change == nil {
		return apply.Stored{}, nil
	}
	stored, err := engine.ReadStored(ctx, spec.Slot)
	if err != nil {
		return apply.Stored{}, err
	}

	hasTurn := spec.CredentialsAt != nil && spec.CredentialsAt.After(stored.Memory.CredentialsAt)
	if hasTurn && hasCredentials {
		stored.Memory.CredentialsAt = spec.CredentialsAt.UTC()
	}
	// What a first install finds in the cluster may be from an earlier ClusterAddon.
	isThisAssignment := func(at metav1.MicroTime) bool { return at.Time.Equal(stored.AssignedAt) }
	isInstalling := spec.FirstInstall && slices.ContainsFunc(spec.AssignedAt, isThisAssignment)
	if hasTurn || isInstalling {
		stored.Memory.Credentials = nil
	}
	return stored, nil
}
