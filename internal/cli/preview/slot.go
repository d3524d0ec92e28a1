package preview

// This file renders one slot of one cluster.

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

// rendered is what one slot holds in one cluster.
type rendered struct {
	objects []*unstructured.Unstructured
	// confidential is true if any object may hold what came from a Secret.
	confidential    bool
	targetNamespace string

	// The objects come from these. plan is nil if the slot is empty, or is still Helm's.
	snapshot *revision.Snapshot
	plan     *render.Plan
	facts    addon.Facts
	extras   addon.Extras
	scopes   *scopes
	// missingFacts names what the cluster could not be asked, and missingSecrets the credentials that were out of reach.
	missingFacts, missingSecrets []string
	// fates says what becomes of objects that leave the slot, where more is known than their manifests show.
	fates map[apply.Key]apply.Fate

	// The fields below are a chart's. disguised has the objects and the hooks as they are with other secrets, or is nil.
	disguised       objectsByKey
	chartChange     string
	hasChartSecrets bool
	// isAssumed is true if the cluster was not asked for its release. lookups then has what the chart asked for.
	isAssumed       bool
	lookups         []chart.Lookup
	hooks, dueHooks []*unstructured.Unstructured
	inherited       *apply.Inheritance
}

// render returns the objects that delivery would apply.
func (s *hubState) render(ctx context.Context, ref v1alpha1.AddonReference, slot string, snapshot *revision.Snapshot, t target) (rendered, error) {
	kind, _ := s.specs.AddonKind(ref.Kind)
	plan, err := render.NewPlan(kind, snapshot, t.cluster, ref.Namespace, s.specs.ManagerNamespace)
	if err != nil {
		return rendered{}, err
	}
	credentials, missingSecrets, err := s.credentials(ctx, ref, plan)
	if err != nil {
		return rendered{}, err
	}

	gatherer := t.gatherer(plan.Needs)
	gatherer.Cluster = t.cluster
	gatherer.Secrets = s.inputs
	gathered, err := gatherer.Gather(ctx, facts.Request{Plan: plan, Slot: slot, AddonNamespace: ref.Namespace, Credentials: credentials})
	if err != nil {
		return rendered{}, err
	}

	var result rendered
	if plan.Needs.Chart {
		result, err = s.renderChart(ctx, ref, plan, gathered, gatherer.Workload, t)
	} else {
		result, err = s.renderFacts(ref, plan, gathered, t)
	}
	if err != nil {
		return rendered{}, err
	}

	result.snapshot = snapshot
	result.missingSecrets = missingSecrets
	if offline, isOffline := gatherer.Workload.(offlineWorkload); isOffline {
		isInFiles := func(fact string) bool { return fact == nodesFact && offline.hasNodes }
		result.missingFacts = slices.DeleteFunc(factsOfWorkload(plan.Needs, t.cluster), isInFiles)
	}
	return result, nil
}

func (s *hubState) renderFacts(ref v1alpha1.AddonReference, plan *render.Plan, gathered addon.Facts, t target) (rendered, error) {
	desired, extras, err := plan.Render(gathered)
	if err != nil {
		return rendered{}, err
	}
	for _, problem := range extras.Problems {
		s.notes.add("%s in Cluster %s: %s", ref, t.cluster.Name, problem.Message)
	}
	result := rendered{
		confidential:    plan.Confidential(),
		targetNamespace: plan.Settings.TargetNamespace,
		plan:            plan,
		facts:           gathered,
		extras:          extras,
		scopes:          newScopes(s.isNamespaced, t),
	}
	if plan.Needs.Chart {
		desired, result.hooks = release.SplitHooks(desired)
	}
	result.objects = apply.Normalize(gathered.Slot, result.targetNamespace, desired, result.scopes.hasNamespace)
	return result, nil
}

// credentials reads a plan's Secrets, and names the Secrets that are out of reach. Made-up credentials
// stand in for a Secret that it does not get.
func (s *hubState) credentials(ctx context.Context, ref v1alpha1.AddonReference, plan *render.Plan) (map[string]addon.SecretData, []string, error) {
	credentials := map[string]addon.SecretData{}
	var outOfReach []string
	for _, secret := range facts.CredentialSecrets(plan, ref.Namespace) {
		data, err := s.inputs.Data(ctx, secret.Kind, secret.ObjectKey)
		isMissing := apierrors.IsNotFound(err)
		switch {
		case s.inputs.isForbidden(ctx, secret), isMissing && s.isPartial:
			outOfReach = append(outOfReach, secret.Name)
		case isMissing && s.encrypted.Has(secret):
			s.notes.add("Secret %s is encrypted, so made-up credentials stand in for it. To use it, %s", secret.ObjectKey, howToDecrypt)
		case isMissing:
			s.notes.add("Secret %s was not found, so made-up credentials stand in for it. Nothing is delivered without it", secret.ObjectKey)
		}

		if isMissing || apierrors.IsForbidden(err) {
			data, err = standInCredentials(plan.Needs)
		}
		if err != nil {
			return nil, nil, err
		}
		credentials[secret.Name] = data
	}
	return credentials, outOfReach, nil
}

// request returns what delivery would ask of the apply engine. It renders again, since r.objects are normalized.
func (r rendered) request(slot apply.Slot) (apply.Request, error) {
	if r.plan == nil {
		return apply.Request{Slot: slot}, nil
	}
	desired, _, err := r.plan.Render(r.facts)
	if r.plan.Needs.Chart {
		desired, _ = release.SplitHooks(desired)
	}
	return apply.Request{
		Slot:         slot,
		Settings:     r.plan.Settings,
		Objects:      desired,
		HookObjects:  r.dueHooks,
		Inherited:    r.inherited,
		Extras:       r.extras,
		Confidential: r.plan.Confidential() || r.hasChartSecrets,
	}, err
}
