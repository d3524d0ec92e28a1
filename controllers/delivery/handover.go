package delivery

// An object can move from one bundle to another in a single change, and the two
// revisions still reach a cluster hours apart. This file looks ahead, so that the
// first does not delete what the second is about to take.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// handoverWait lets the other half of such a change reach the hub.
const handoverWait = 10 * time.Second

// upcomingObjects returns the objects of the revisions that the Cluster's slots have yet to apply.
func (p *pass) upcomingObjects(ctx context.Context, cluster *apply.Cluster) (map[apply.Key]string, error) {
	others := sets.New[string]()
	for namespace := range sets.New(p.cluster.Namespace, p.Directory.ManagerNamespace) {
		err := p.Directory.Each(ctx, func(kind addon.Kind, addon v1alpha1.Addon) { others.Insert(kind.SlotOf(addon)) }, client.InNamespace(namespace))
		if err != nil {
			return nil, err
		}
	}
	upcoming := map[apply.Key]string{}
	own := p.clusterAddon.Spec.Slot
	// Another slot's want overrides this slot's.
	for _, slot := range slices.Insert(sets.List(others.Delete(own)), 0, own) {
		plan, err := p.upcomingPlan(ctx, slot)
		if err != nil {
			return nil, err
		}
		if plan == nil {
			continue
		}
		objects, err := p.renderForNames(ctx, cluster, slot, plan)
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

// upcomingPlan returns nil unless the slot is to get a revision of users' manifests that it has not applied.
func (p *pass) upcomingPlan(ctx context.Context, slot string) (*render.Plan, error) {
	contest, err := p.Directory.Contest(ctx, slot)
	if err != nil {
		return nil, err
	}
	current := &v1alpha1.ClusterAddon{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: names.ClusterAddon(p.cluster.Name, slot)}, current); err != nil {
		current = nil
	}
	winner, wanted := contest.Winner(current, p.cluster, p.namespace)
	if !wanted {
		return nil, nil
	}
	var record v1alpha1.AddonRollout
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: winner.Namespace, Name: names.AddonRollout(winner)}, &record); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	id := record.Spec.CurrentRevision
	isApplied := current != nil && current.Spec.Addon == winner && current.Status.AppliedRevision == id
	isBeingApplied := slot == p.clusterAddon.Spec.Slot && p.clusterAddon.Spec.Addon == winner && p.clusterAddon.Spec.Revision == id
	if isApplied || isBeingApplied {
		return nil, nil
	}
	snapshot, err := p.Revisions.Load(ctx, winner, id)
	if errors.As(err, &store.UnusableError{}) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	kind, _ := p.Directory.Kind(winner.Kind)
	plan, err := render.NewPlan(kind, snapshot, p.cluster, winner.Namespace, p.Directory.ManagerNamespace)
	if err != nil || len(plan.Needs.Sources) == 0 {
		return nil, nil //nolint:nilerr // That slot reports it, and takes nothing meanwhile.
	}
	return plan, nil
}

// renderForNames renders another slot's plan without its credentials.
func (p *pass) renderForNames(ctx context.Context, cluster *apply.Cluster, slot string, plan *render.Plan) ([]*unstructured.Unstructured, error) {
	version, err := cluster.Version()
	if err != nil {
		return nil, err
	}
	facts := addon.Facts{Slot: slot, View: template.NewView(p.cluster, version), Secrets: map[string]addon.SecretData{}}
	for _, name := range plan.Needs.PullSecrets {
		facts.Secrets[name] = addon.SecretData{corev1.DockerConfigJsonKey: []byte("{}")}
	}
	release, err := p.renders.Acquire(ctx, p.clusterAddon.Spec.Addon.Namespace, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	objects, _, _ := plan.Render(facts) // That slot reports a failure, and takes nothing meanwhile.
	return objects, nil
}
