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
	spec := p.clusterAddon.Spec
	kind, _ := p.Directory.Kind(spec.Addon.Kind)
	switch source := p.contest.Find(spec.Addon); {
	case source == nil:
		return waiting(condition.Unknown.Because(v1alpha1.AddonMissingReason,
			"%s is missing, so its objects are left as they are: restore it, or delete this ClusterAddon to stop tracking them", spec.Addon)), nil
	case !source.Reaches(p.namespace):
		return waiting(condition.Stalled.Because(v1alpha1.AddonNotAllowedReason, "%s does not reach namespace %s: check its namespaceSelector, and the namespace's labels, which a move does not carry", spec.Addon, p.namespace.Name)), nil
	}

	snapshot, err := p.Revisions.Load(ctx, spec.Addon, spec.Revision)
	if unusable := (store.UnusableError{}); errors.As(err, &unusable) {
		p.inputs.Track(p.request, inputs.Secret(spec.Addon.Namespace, names.RevisionPart(spec.Addon, spec.Revision, 0)))
		return outcome{Retry: true, State: condition.Progressing.Because(v1alpha1.RevisionMissingReason,
			"Waiting for revision %s: %s. It is stored again once the add-on is valid and any damaged Secret is deleted", spec.Revision, err)}, nil
	} else if err != nil {
		return outcome{}, err
	}
	plan, err := render.NewPlan(kind, snapshot, p.cluster, spec.Addon.Namespace, p.Directory.ManagerNamespace)
	if err != nil {
		return renderFailed(err), nil
	}

	secrets := facts.CredentialSecrets(plan, spec.Addon.Namespace)
	p.inputs.Track(p.request, secrets...)
	credentials, missing, err := facts.ReadCredentials(ctx, p.Data, secrets)
	if err != nil {
		return outcome{}, err
	}
	if len(missing) > 0 {
		return waiting(condition.Stalled.Because(v1alpha1.CredentialsMissingReason, "Secret %s does not exist: create it in namespace %s", missing[0], spec.Addon.Namespace)), nil
	}
	wanted := facts.Request{Plan: plan, Slot: spec.Slot, AddonNamespace: spec.Addon.Namespace, Credentials: credentials}
	return p.inCluster(func(cluster *apply.Cluster) (outcome, error) { return p.sync(ctx, cluster, wanted) })
}

func (p *pass) sync(ctx context.Context, cluster *apply.Cluster, wanted facts.Request) (outcome, error) {
	plan := wanted.Plan
	p.links.follow(p.request, plan.Needs)
	spec := p.clusterAddon.Spec
	needsNodes := plan.Needs.Nodes || spec.Change != nil || len(p.clusterAddon.Status.ExcusedNodes) > 0 || p.isOnHub(ctx, client.ObjectKeyFromObject(p.cluster))
	if needsNodes {
		if result, waits := p.awaitNodes(); waits {
			return result, nil
		}
	}
	gathered, err := p.gatherer(cluster).Gather(ctx, wanted)
	if err != nil {
		return outcome{}, err
	}
	release, err := p.renders.Acquire(ctx, spec.Addon.Namespace, 1)
	if err != nil {
		return outcome{}, err
	}
	defer release()
	objects, extras, err := plan.Render(gathered)
	release()
	if err != nil {
		return renderFailed(err), nil
	}
	p.agent = extras.Agent
	slot, err := p.slot(ctx, cluster, p.proceed)
	if err != nil {
		return outcome{}, err
	}
	slot.Origin.Overrides = plan.Overrides
	request := apply.Request{
		Slot: slot, Settings: plan.Settings, Objects: objects, Extras: extras, Nodes: gathered.Nodes, Confidential: plan.Confidential(),
		Grace: p.contest.Find(spec.Addon).Object.GetAddonSpec().Removal.Grace(), FollowsNodes: plan.Needs.Nodes,
		PruneConfirmed: spec.PruneConfirmed, Rollback: spec.Rollback,
	}
	if len(plan.Needs.Sources) > 0 {
		request.EditGrace = min(request.Grace, handoverWait)
	}
	if nodes := p.link.Connection.Nodes; nodes.Fresh() {
		request.DownNodes = waves.AlreadyDown(nodes.List(), spec.Change)
	}
	defer p.reportNodes(extras.NodeCondition)
	return cluster.Sync(ctx, request)
}

// reportNodes comes after the objects have been judged, so that it is no older than their readiness.
func (p *pass) reportNodes(own corev1.NodeConditionType) {
	if change := p.clusterAddon.Spec.Change; change != nil {
		p.nodes, p.sickness = waves.ReportNodes(p.link.Connection.Nodes.List(), change, own, p.clusterAddon.Status.Sickness)
	}
}

func renderFailed(err error) outcome {
	reason := v1alpha1.RenderFailedReason
	if errors.As(err, &addon.CredentialsError{}) {
		reason = v1alpha1.CredentialsMissingReason
	}
	return waiting(condition.Stalled.Because(reason, "Nothing was changed: %s", err))
}
