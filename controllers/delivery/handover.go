package delivery

// An object can move from one bundle to another in a single change, and the two
// revisions still reach a cluster hours apart. This file looks ahead, so that the
// first does not delete what the second is about to take.

import (
	"cmp"
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/remote"
)

// handoverWait gives the other half of such a change time to reach the hub.
const handoverWait = 10 * time.Second

// upcomingObjects returns the objects of the revisions that the Cluster's slots have yet
// to apply, each with its slot.
func (p *pass) upcomingObjects(ctx context.Context, engine *apply.Cluster) (map[apply.Key]string, error) {
	otherSlots, err := p.otherSlots(ctx)
	if err != nil {
		return nil, err
	}
	// This slot comes first, so that another slot that wants the same object overrides it.
	allSlots := append([]string{p.clusterAddon.Spec.Slot}, otherSlots...)

	upcoming := map[apply.Key]string{}
	for _, slot := range allSlots {
		plan, given, err := p.upcomingPlan(ctx, slot)
		if err != nil {
			return nil, err
		}
		if plan == nil {
			continue
		}
		objects, err := p.renderForNames(ctx, engine, given, plan)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			// Only the cluster knows whether the kind has namespaces, so both keys are listed.
			key := apply.KeyOf(object)
			key.Namespace = cmp.Or(key.Namespace, plan.Settings.TargetNamespace)
			upcoming[key] = slot
			key.Namespace = ""
			upcoming[key] = slot
		}
	}
	return upcoming, nil
}

// otherSlots returns the slots of all add-ons that could select the Cluster, except this slot.
func (p *pass) otherSlots(ctx context.Context) ([]string, error) {
	directory := p.reconciler.Directory
	found := sets.New[string]()
	addSlot := func(kind addon.Kind, candidate v1alpha1.Addon) { found.Insert(kind.SlotOf(candidate)) }
	for namespace := range sets.New(p.cluster.Namespace, directory.ManagerNamespace) {
		if err := directory.Each(ctx, addSlot, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
	}
	found.Delete(p.clusterAddon.Spec.Slot)
	return sets.List(found), nil
}

// upcomingPlan returns nil unless the slot is to get a revision of users' manifests that it has not applied.
// It also returns the ClusterAddon that the slot is to have.
func (p *pass) upcomingPlan(ctx context.Context, slot string) (*render.Plan, *v1alpha1.ClusterAddon, error) {
	r := p.reconciler
	contest, err := r.Directory.Contest(ctx, slot)
	if err != nil {
		return nil, nil, err
	}
	current := &v1alpha1.ClusterAddon{}
	currentKey := client.ObjectKey{Namespace: p.cluster.Namespace, Name: names.ClusterAddon(p.cluster.Name, slot)}
	if err := r.Client.Get(ctx, currentKey, current); err != nil {
		current = nil
	}
	winner, hasWinner := contest.Winner(current, p.cluster, p.namespace)
	if !hasWinner {
		return nil, nil, nil
	}

	var rollout v1alpha1.AddonRollout
	rolloutKey := client.ObjectKey{Namespace: winner.Namespace, Name: names.AddonRollout(winner)}
	if err := r.Client.Get(ctx, rolloutKey, &rollout); err != nil {
		return nil, nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	revision := rollout.Spec.CurrentRevision
	own := p.clusterAddon.Spec
	isApplied := current != nil && current.Spec.Addon == winner && current.Status.AppliedRevision == revision
	isBeingApplied := slot == own.Slot && own.Addon == winner && own.Revision == revision
	awaitsTurn := slot != own.Slot && current != nil && current.Status.PendingInputs.Cluster
	if (isApplied && !awaitsTurn) || isBeingApplied {
		return nil, nil, nil
	}

	snapshot, err := r.Revisions.Load(ctx, winner, revision)
	if errors.As(err, &store.UnusableError{}) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	kind, _ := r.Directory.Kind(winner.Kind)
	plan, err := render.NewPlan(kind, snapshot, p.cluster, winner.Namespace, r.Directory.ManagerNamespace)
	if err != nil || len(plan.Needs.Sources) == 0 {
		return nil, nil, nil //nolint:nilerr // That slot reports the error, and takes nothing meanwhile.
	}
	given := &v1alpha1.ClusterAddon{Spec: v1alpha1.ClusterAddonSpec{Slot: slot, Addon: winner, Revision: revision}}
	return plan, given, nil
}

// renderForNames renders another slot's plan without its credentials.
func (p *pass) renderForNames(ctx context.Context, engine *apply.Cluster, given *v1alpha1.ClusterAddon, plan *render.Plan) ([]*unstructured.Unstructured, error) {
	version, err := engine.Version()
	if err != nil {
		return nil, err
	}
	facts := addon.Facts{Slot: given.Spec.Slot, View: template.NewView(p.cluster, version), Secrets: map[string]addon.SecretData{}}
	for _, name := range plan.Needs.PullSecrets {
		facts.Secrets[name] = addon.SecretData{corev1.DockerConfigJsonKey: []byte("{}")}
	}

	// That slot reports a failure, and takes nothing meanwhile.
	if plan.Needs.Chart {
		prepared, err := p.prepareChart(ctx, engine, plan, facts, given)
		if remote.IsLinkError(err) {
			return nil, err
		}
		if err != nil {
			return nil, errors.WithStack(ctx.Err())
		}
		facts.Chart = prepared.Rendered
	}
	rendered, err := p.render(ctx, plan, facts)
	if err != nil {
		return nil, err
	}
	objects := rendered.objects
	if plan.Needs.Chart {
		objects, _ = release.SplitHooks(objects)
	}
	return objects, nil
}
