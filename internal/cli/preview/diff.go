package preview

// This file has what a diff against a hub and a diff of two sets of files share.

import (
	"context"
	"slices"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// differ compares a hub as it is with the hub as it would be.
type differ struct {
	files *Files
	// hub is nil if before comes from files too.
	hub           *hub
	before, after *hubState
	notes         *notes
	serverDryRun  bool
	// managerNamespace is as it would be. Its freeze holds every cluster.
	managerNamespace *corev1.Namespace
	liftsFreeze      bool

	// changedInputs differ between before and after, or may.
	changedInputs sets.Set[inputs.Source]
	// changed are the add-ons of which the spec, a profile or an input differs, or may.
	changed sets.Set[v1alpha1.AddonReference]
	// touched are the add-ons to compare in every cluster. They include the changed add-ons.
	touched sets.Set[v1alpha1.AddonReference]
	// contentDigests has the digest of each *revision.Snapshot's content.
	contentDigests sync.Map

	diff Diff
}

func newDiffer(files *Files, h *hub) *differ {
	return &differ{
		files:         files,
		hub:           h,
		notes:         newNotes(),
		changedInputs: sets.New[inputs.Source](),
		changed:       sets.New[v1alpha1.AddonReference](),
		touched:       sets.New[v1alpha1.AddonReference](),
		diff:          Diff{Hub: []Change{}, Clusters: []SlotChange{}},
	}
}

// compareHubObjects lists the changes to Fleetwright's own kinds, and marks their add-ons as changed.
func (d *differ) compareHubObjects() error {
	all := objects{}
	for _, state := range []*hubState{d.before, d.after} {
		for ref, object := range state.objects {
			all[ref] = object
		}
	}

	now := metav1.Now()
	for _, ref := range all.sortedReferences() {
		old, object := d.before.objects[ref], d.after.objects[ref]
		switch {
		case old == object:
			continue
		case old == nil:
			object.SetCreationTimestamp(now)
		case object != nil:
			object.SetCreationTimestamp(old.GetCreationTimestamp())
		}

		_, oldAddon := d.before.addon(ref)
		_, newAddon := d.after.addon(ref)
		if oldAddon != nil && newAddon != nil && oldAddon.GetAddonSpec().Slot != newAddon.GetAddonSpec().Slot {
			return errors.Errorf("%s: spec.slot: slot is immutable", ref)
		}
		hasChanged, err := d.addHubChange(ref, old, object)
		if err != nil {
			return err
		}
		if hasChanged {
			d.changed.Insert(addonsOf(ref, old, object)...)
		}
	}
	return nil
}

// addHubChange reports whether the two versions differ. Either may be nil.
func (d *differ) addHubChange(ref v1alpha1.AddonReference, before, after client.Object) (bool, error) {
	change, err := compareSpecs(ref, before, after)
	change.key = apply.Key{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
	if change.Diff != "" {
		d.diff.Hub = append(d.diff.Hub, change)
	}
	if before != nil && after != nil {
		d.reportSteering(change.Object, before, after)
	}
	return change.Diff != "", err
}

// addonsOf returns a hub object's reference and, for the versions of a profile, their agents.
func addonsOf(ref v1alpha1.AddonReference, versions ...client.Object) []v1alpha1.AddonReference {
	refs := []v1alpha1.AddonReference{ref}
	for _, version := range versions {
		if profile, isProfile := version.(*v1alpha1.AgentProfile); isProfile {
			refs = append(refs, source.AgentOf(profile))
		}
	}
	return refs
}

// usersOf returns the add-ons that would use one of these ConfigMaps, Secrets or local charts.
func (d *differ) usersOf(given sets.Set[inputs.Source], charts sets.Set[string]) []v1alpha1.AddonReference {
	var users []v1alpha1.AddonReference
	for ref := range d.after.objects {
		kind, object := d.after.addon(ref)
		if object == nil {
			continue
		}
		spec, errs := render.Check(kind, object, d.after.specs.ManagerNamespace)
		if len(errs) > 0 {
			continue
		}
		usesChart := slices.ContainsFunc(spec.Remote, func(remote v1alpha1.Source) bool { return charts.Has(remote.Name) })
		namesInput := given.HasAny(source.Inputs(spec, ref.Namespace)...)
		if usesChart || namesInput || spec.LabelledSecrets && d.hasSensorCredential(given, ref.Namespace) {
			users = append(users, ref)
		}
	}
	return users
}

// hasSensorCredential reports whether a node may name one of these inputs.
func (d *differ) hasSensorCredential(given sets.Set[inputs.Source], namespace string) bool {
	for input := range given {
		isSecretBeside := input.Kind == v1alpha1.SourceSecret && input.Namespace == namespace
		isLabelled := facts.IsSensorCredential(d.after.inputs.files[input].labels) || facts.IsSensorCredential(d.before.inputs.files[input].labels)
		if isSecretBeside && isLabelled {
			return true
		}
	}
	return false
}

// checkTouched finds bad input, which is an error even where it would reach no cluster yet.
func (d *differ) checkTouched(ctx context.Context) error {
	for _, ref := range d.after.objects.sortedReferences() {
		kind, object := d.after.addon(ref)
		if object == nil || !d.touched.Has(ref) {
			continue
		}
		_, err := d.after.snapshot(ctx, ref)
		if err != nil && !isUnknown(err) {
			return err
		}
		if requested := object.GetAnnotations()[v1alpha1.UseRevisionAnnotation]; requested != "" {
			d.notes.add("%s %s is set back to revision %s. Its spec is shown as it would be without that", kind.Name, ref.Name, requested)
		}
	}
	return nil
}

func isUnknown(err error) bool { return errors.As(err, &unknownError{}) }

// finish compares the clusters, and returns the whole diff.
func (d *differ) finish(ctx context.Context, edits []clusterEdit) (*Diff, error) {
	d.touched = d.touched.Union(d.changed)
	if err := d.checkTouched(ctx); err != nil {
		return nil, err
	}
	results, err := d.diffClusters(ctx, edits)
	if err != nil {
		return nil, err
	}
	d.guardRemovals(ctx, edits, results)
	for _, result := range results {
		d.diff.add(result)
	}
	d.diff.Notes = d.notes.list()
	return &d.diff, nil
}
