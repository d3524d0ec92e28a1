package delivery

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// deliver renders the revision for this cluster and applies it. While any input
// is missing or bad, it leaves the cluster as it is.
func (p *pass) deliver(ctx context.Context) (outcome, error) {
	r := p.reconciler
	spec := p.clusterAddon.Spec
	source := p.contest.Find(spec.Addon)
	if source == nil {
		return waiting(condition.Unknown.Because(v1alpha1.AddonMissingReason,
			"%s is missing, so its objects are left as they are: restore it, or delete this ClusterAddon to stop tracking them",
			spec.Addon)), nil
	}
	if !source.Reaches(p.namespace) {
		return waiting(condition.Stalled.Because(v1alpha1.AddonNotAllowedReason,
			"%s does not reach namespace %s: check its namespaceSelector, and the namespace's labels, which a move does not carry",
			spec.Addon, p.namespace.Name)), nil
	}

	snapshot, err := r.Revisions.Load(ctx, spec.Addon, spec.Revision)
	if errors.As(err, &store.UnusableError{}) {
		return p.waitForRevision(err), nil
	}
	if err != nil {
		return outcome{}, err
	}
	plan, err := p.newPlan(snapshot, p.heldCluster())
	p.comparePlans(snapshot, plan)
	if err != nil {
		return renderFailed(err), nil
	}

	secrets := facts.CredentialSecrets(plan, spec.Addon.Namespace)
	r.revisionSecrets.Track(p.request, secrets...)
	credentials, missing, err := facts.ReadCredentials(ctx, r.Data, secrets)
	if err != nil {
		return outcome{}, err
	}
	if len(missing) > 0 {
		return waiting(condition.Stalled.Because(v1alpha1.CredentialsMissingReason,
			"Secret %s does not exist: create it in namespace %s", missing[0], spec.Addon.Namespace)), nil
	}

	wanted := facts.Request{Plan: plan, Slot: spec.Slot, AddonNamespace: spec.Addon.Namespace, Credentials: credentials}
	return p.inCluster(func(engine *apply.Cluster) (outcome, error) {
		return p.renderAndApply(ctx, engine, wanted)
	})
}

// heldCluster returns the Cluster as it was at its last turn.
func (p *pass) heldCluster() *clusterv1.Cluster {
	return facts.WithInputs(p.cluster, p.clusterAddon.Spec.Inputs)
}

func (p *pass) newPlan(snapshot *revision.Snapshot, cluster *clusterv1.Cluster) (*render.Plan, error) {
	directory := p.reconciler.Directory
	ref := p.clusterAddon.Spec.Addon
	kind, _ := directory.Kind(ref.Kind)
	return render.NewPlan(kind, snapshot, cluster, ref.Namespace, directory.ManagerNamespace)
}

// waitForRevision has the pass repeated when the revision's first Secret changes.
func (p *pass) waitForRevision(cause error) outcome {
	spec := p.clusterAddon.Spec
	firstPart := inputs.Secret(spec.Addon.Namespace, names.RevisionPart(spec.Addon, spec.Revision, 0))
	p.reconciler.revisionSecrets.Track(p.request, firstPart)

	state := condition.Progressing.Because(v1alpha1.RevisionMissingReason,
		"Waiting for revision %s: %s. It is stored again once the add-on is valid and any damaged Secret is deleted",
		spec.Revision, cause)
	return outcome{State: state, Retry: true}
}

func (p *pass) renderAndApply(ctx context.Context, engine *apply.Cluster, wanted facts.Request) (outcome, error) {
	plan := wanted.Plan
	p.reconciler.engines.setNeeds(p.request, plan.Needs)
	if p.needsNodes(ctx, plan) && !p.link.Connection.Nodes.Fresh() {
		return p.waitForNodes(), nil
	}

	live, err := p.gatherer(engine).Gather(ctx, wanted)
	if err != nil {
		return outcome{}, err
	}
	stored, err := p.readStored(ctx, engine, live, plan)
	if err != nil {
		return outcome{}, err
	}
	memory := stored.Memory
	var prepared *release.Release
	if plan.Needs.Chart {
		if err := p.compareChartInputs(engine, plan, live); err != nil {
			return outcome{}, err
		}
		prepared, err = p.prepareChart(ctx, engine, plan, live, p.clusterAddon)
		if err != nil {
			return outcome{}, err
		}
		live.Chart = prepared.Rendered
	}
	holding := facts.Hold(plan, live, memory.Credentials)
	rendered, err := p.render(ctx, plan, holding.Facts)
	if err != nil {
		return outcome{}, err
	}
	if err := p.compareRenderings(ctx, engine, plan, live, holding, rendered); err != nil {
		return outcome{}, err
	}
	if rendered.err != nil {
		return renderFailed(rendered.err), nil //nolint:nilerr // The status reports it.
	}
	p.agent = rendered.extras.Agent.DeepCopy()
	p.runsPods = new(rendered.runsPods)

	request, err := p.newRequest(ctx, engine, plan, rendered)
	if err != nil {
		return outcome{}, err
	}
	request.Nodes = live.Nodes
	request.Memory = apply.Memory{Credentials: holding.Credentials, CredentialsAt: memory.CredentialsAt, Baseline: p.takeBaseline(memory.Baseline)}
	var result outcome
	if prepared != nil {
		result, err = p.applyChart(ctx, engine, request, prepared)
	} else {
		// A chart may take long to render, so only other kinds use the inventory that was read before.
		request.Stored = stored
		result, err = p.apply(ctx, engine, request)
	}
	p.dropOwnRendering(plan, rendered, result)
	return result, err
}

func hasPodSpec(object *unstructured.Unstructured) bool {
	pod, _ := fieldref.PodSpec(object)
	return pod != nil
}

func (p *pass) newRequest(ctx context.Context, engine *apply.Cluster, plan *render.Plan, rendered *rendering) (apply.Request, error) {
	slot, err := p.describeSlot(ctx, engine, p.checkNotPaused)
	if err != nil {
		return apply.Request{}, err
	}
	slot.Origin.Overrides = plan.Overrides

	spec := &p.clusterAddon.Spec
	hasNoEarlierContent := spec.Change != nil && spec.Change.From == nil && !spec.Change.OnlyCredentials
	request := apply.Request{
		Slot:           slot,
		Settings:       plan.Settings,
		Objects:        rendered.objects,
		Prepared:       rendered.prepared,
		Extras:         rendered.extras,
		Confidential:   plan.Confidential(),
		Grace:          p.addon().GetAddonSpec().Removal.Grace(),
		FollowsNodes:   plan.Needs.Nodes,
		PruneConfirmed: spec.PruneConfirmed,
		Rollback:       spec.Rollback,
		FirstInstall:   spec.FirstInstall,
		IsNewCluster:   p.isNewCluster(),
		Resumes:        !spec.FirstInstall && hasNoEarlierContent && p.clusterAddon.Status.AppliedRevision == "",
	}
	if len(plan.Needs.Sources) > 0 {
		request.EditGrace = min(request.Grace, handoverWait)
	}
	return request, nil
}

// isNewCluster reports whether the cluster has come up since the add-on was created.
func (p *pass) isNewCluster() bool {
	initializedAt := conditions.GetLastTransitionTime(p.cluster, clusterv1.ClusterControlPlaneInitializedCondition)
	return initializedAt != nil && initializedAt.After(p.addon().GetCreationTimestamp().Time)
}

func (p *pass) apply(ctx context.Context, engine *apply.Cluster, request apply.Request) (outcome, error) {
	if nodes := p.link.Connection.Nodes; nodes.Fresh() {
		request.DownNodes = gate.AlreadyDown(nodes.List(), request.Memory.Baseline)
	}
	result, err := engine.Sync(ctx, request)
	if reportErr := p.reportNodes(ctx, request.Memory.Baseline, request.NodeCondition); err == nil {
		err = reportErr
	}
	if p.badLiveInput != nil && result.Phase == condition.Ready {
		result.State = renderFailed(p.badLiveInput).State
		result.WaitingFor = v1alpha1.WaitingForValidInputs
	}
	return result, err
}

func renderFailed(err error) outcome {
	reason := v1alpha1.RenderFailedReason
	if errors.As(err, &addon.CredentialsError{}) {
		reason = v1alpha1.CredentialsMissingReason
	}
	return waiting(condition.Stalled.Because(reason, "Nothing was changed: %s", err))
}
