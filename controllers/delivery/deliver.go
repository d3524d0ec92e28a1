package delivery

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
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
	kind, _ := r.Directory.Kind(spec.Addon.Kind)
	plan, err := render.NewPlan(kind, snapshot, p.cluster, spec.Addon.Namespace, r.Directory.ManagerNamespace)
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
	spec := p.clusterAddon.Spec
	nodes := p.link.Connection.Nodes
	p.reconciler.engines.setNeeds(p.request, plan.Needs)
	if p.needsNodes(ctx, plan) && !nodes.Fresh() {
		return p.waitForNodes(), nil
	}

	gathered, err := p.gatherer(engine).Gather(ctx, wanted)
	if err != nil {
		return outcome{}, err
	}
	release, err := p.reconciler.renderLimit.Acquire(ctx, spec.Addon.Namespace, 1)
	if err != nil {
		return outcome{}, err
	}
	defer release() // In case the render panics.
	objects, extras, err := plan.Render(gathered)
	release()
	if err != nil {
		return renderFailed(err), nil
	}
	p.agent = extras.Agent

	slot, err := p.describeSlot(ctx, engine, p.checkNotPaused)
	if err != nil {
		return outcome{}, err
	}
	slot.Origin.Overrides = plan.Overrides
	request := apply.Request{
		Slot:           slot,
		Settings:       plan.Settings,
		Objects:        objects,
		Extras:         extras,
		Nodes:          gathered.Nodes,
		Confidential:   plan.Confidential(),
		Grace:          p.contest.Find(spec.Addon).Object.GetAddonSpec().Removal.Grace(),
		FollowsNodes:   plan.Needs.Nodes,
		PruneConfirmed: spec.PruneConfirmed,
		Rollback:       spec.Rollback,
	}
	if len(plan.Needs.Sources) > 0 {
		request.EditGrace = min(request.Grace, handoverWait)
	}
	if nodes.Fresh() {
		request.DownNodes = waves.AlreadyDown(nodes.List(), spec.Change)
	}

	result, err := engine.Sync(ctx, request)
	p.reportNodes(extras.NodeCondition)
	return result, err
}

// needsNodes reports whether the pass must know the cluster's Nodes.
func (p *pass) needsNodes(ctx context.Context, plan *render.Plan) bool {
	judgesNodes := p.clusterAddon.Spec.Change != nil || len(p.clusterAddon.Status.ExcusedNodes) > 0
	return plan.Needs.Nodes || judgesNodes || p.reconciler.isOnHub(ctx, client.ObjectKeyFromObject(p.cluster))
}

// reportNodes is called after the objects have been judged, so that the report is no older than their readiness.
func (p *pass) reportNodes(ownCondition corev1.NodeConditionType) {
	change := p.clusterAddon.Spec.Change
	if change == nil {
		return
	}
	nodes := p.link.Connection.Nodes.List()
	p.nodes, p.sickness = waves.ReportNodes(nodes, change, ownCondition, p.clusterAddon.Status.Sickness)
}

func renderFailed(err error) outcome {
	reason := v1alpha1.RenderFailedReason
	if errors.As(err, &addon.CredentialsError{}) {
		reason = v1alpha1.CredentialsMissingReason
	}
	return waiting(condition.Stalled.Because(reason, "Nothing was changed: %s", err))
}
