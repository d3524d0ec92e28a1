package preview

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// notes are what a reader should know of a preview's limits.
type notes struct {
	mu  sync.Mutex
	all sets.Set[string]
}

func newNotes() *notes { return &notes{all: sets.New[string]()} }

func (n *notes) add(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.all.Insert(fmt.Sprintf(format, args...))
}

// reader returns a Secret or a ConfigMap, or nil if there is none.
type reader func(context.Context, inputs.Source) (*content, error)

// world is a hub as it is, or as it would be.
type world struct {
	validation.Specs
	*notes
	own  map[v1alpha1.AddonReference]client.Object
	read reader
	// current, if set, returns the revision that an add-on has now, or nil.
	current func(context.Context, v1alpha1.AddonReference) (*revision.Snapshot, error)

	mu        sync.Mutex
	snapshots map[v1alpha1.AddonReference]*revision.Snapshot
}

// place is a Cluster in its namespace.
type place struct {
	cluster   *clusterv1.Cluster
	namespace *corev1.Namespace
	// incumbents is by slot.
	incumbents map[string]*v1alpha1.ClusterAddon
	site       site
}

// site adds the facts that a plan needs of a cluster.
type site func(context.Context, *render.Plan, *addon.Facts) error

// addon returns nil for an object of another kind.
func (w *world) addon(ref v1alpha1.AddonReference) (addon.Kind, v1alpha1.Addon) {
	kind, _ := w.AddonKind(ref.Kind)
	addon, _ := w.own[ref].(v1alpha1.Addon)
	return kind, addon
}

// winner names the add-on that would have a slot, or is the zero reference.
func (w *world) winner(ctx context.Context, slot string, at place) (v1alpha1.AddonReference, error) {
	var candidates []*slots.Candidate
	var refs []v1alpha1.AddonReference
	var incumbent *slots.Candidate
	for _, ref := range sortedReferences(w.own) {
		kind, addon := w.addon(ref)
		if addon == nil || kind.SlotOf(addon) != slot {
			continue
		}
		if pause.Suspension(addon) != "" {
			w.add("%s would be held by a pause or by suspend. It is shown as it would be without", ref)
		}
		candidate := selection.NewCandidate(addon, false, w.ManagerNamespace)
		if followed := slots.FollowedBy(addon); followed != "" && followed != slot {
			wanted, err := w.isAccelerated(ctx, followed, at)
			if err != nil {
				return ref, err
			}
			candidate.Declines = func(*clusterv1.Cluster, *corev1.Namespace) bool { return !wanted }
		}
		candidates, refs = append(candidates, candidate), append(refs, ref)
		if current := at.incumbents[slot]; current != nil && current.Spec.Addon == ref {
			incumbent = candidate
		}
	}
	if winner := selection.Winner(candidates, incumbent, at.cluster, at.namespace); winner != nil {
		return refs[slices.Index(candidates, winner)], nil
	}
	return v1alpha1.AddonReference{}, nil
}

func (w *world) isAccelerated(ctx context.Context, slot string, at place) (bool, error) {
	// Only an agent can be, and none follows another add-on, so this goes no deeper.
	agents := &world{Specs: w.Specs, notes: w.notes, own: map[v1alpha1.AddonReference]client.Object{}}
	for ref, object := range w.own {
		if ref.Kind == agent.KindName {
			agents.own[ref] = object
		}
	}
	ref, err := agents.winner(ctx, slot, at)
	if err != nil || ref.Name == "" {
		return false, err
	}
	snapshot, err := w.snapshot(ctx, ref)
	return err == nil && render.AcceleratedCompute(snapshot, at.cluster), err
}

// snapshot returns the revision that rollout would make of an add-on.
func (w *world) snapshot(ctx context.Context, ref v1alpha1.AddonReference) (_ *revision.Snapshot, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.snapshots == nil {
		w.snapshots = map[v1alpha1.AddonReference]*revision.Snapshot{}
	}
	if w.snapshots[ref] == nil {
		w.snapshots[ref], err = w.capture(ctx, ref)
	}
	return w.snapshots[ref], errors.Wrap(err, ref.String())
}

func (w *world) capture(ctx context.Context, ref v1alpha1.AddonReference) (_ *revision.Snapshot, err error) {
	kind, object := w.addon(ref)
	spec, errs := render.Check(kind, object, w.ManagerNamespace)
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	sources := map[v1alpha1.SourceReference]render.SourceData{}
	for _, source := range spec.Sources {
		found, err := w.read(ctx, input(source.Kind, ref.Namespace, source.Name))
		if err != nil {
			return nil, err
		} else if found == nil {
			return nil, errors.Errorf("spec.sources: %s is not in namespace %s: add its file with -f", source, ref.Namespace)
		}
		sources[source] = found.values
	}
	var profiles []addon.Profile
	for _, profile := range w.profilesOf(ref) {
		if errs := spec.CheckProfile(profile); len(errs) > 0 {
			return nil, errors.Wrapf(errs.ToAggregate(), "AgentProfile %s", profile.Name)
		}
		profiles = append(profiles, addon.Profile{Name: profile.Name, ProfileSettings: profile.Spec.ProfileSettings})
	}
	if len(profiles) > v1alpha1.MaxProfiles {
		return nil, errors.Errorf("it has %d profiles, and may have %d", len(profiles), v1alpha1.MaxProfiles)
	}
	var current *revision.Snapshot
	if w.current != nil {
		if current, err = w.current(ctx, ref); err != nil {
			return nil, err
		}
	}
	return spec.Capture(sources, profiles, current)
}

func (w *world) profilesOf(ref v1alpha1.AddonReference) (profiles []*v1alpha1.AgentProfile) {
	for _, object := range w.own {
		if profile, ok := object.(*v1alpha1.AgentProfile); ok && agentOf(profile) == ref && profile.DeletionTimestamp == nil {
			profiles = append(profiles, profile)
		}
	}
	slices.SortFunc(profiles, agent.OldestFirst)
	return profiles
}

func agentOf(profile *v1alpha1.AgentProfile) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: agent.KindName, Namespace: profile.Namespace, Name: profile.Spec.Agent}
}

func input(kind v1alpha1.SourceKind, namespace, name string) inputs.Source {
	return inputs.Source{Kind: kind, ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
}

// rendered is what one slot holds in one cluster.
type rendered struct {
	objects      []*unstructured.Unstructured
	confidential bool
}

// render does what delivery does before it applies.
func (w *world) render(ctx context.Context, ref v1alpha1.AddonReference, slot string, snapshot *revision.Snapshot, at place) (rendered, error) {
	kind, _ := w.AddonKind(ref.Kind)
	plan, err := render.NewPlan(kind, snapshot, at.cluster, ref.Namespace, w.ManagerNamespace)
	if err != nil {
		return rendered{}, err
	}
	facts := addon.Facts{Slot: slot, Token: standInValue, Secrets: map[string]addon.SecretData{}, NodeSecrets: map[addon.NodeSecret]addon.SecretData{}}
	for _, name := range plan.Needs.Secrets {
		if facts.Secrets[name], err = w.credentials(ctx, ref, name); err != nil {
			return rendered{}, err
		}
	}
	if err := at.site(ctx, plan, &facts); err != nil {
		return rendered{}, err
	}
	for _, secret := range plan.NodeSecrets(facts) {
		wanted := input(v1alpha1.SourceSecret, ref.Namespace, secret.Name)
		if secret.OfHost {
			wanted.Namespace = at.cluster.Namespace
		}
		if found, err := w.read(ctx, wanted); err != nil {
			return rendered{}, err
		} else if found != nil && (secret.OfHost || found.labels[v1alpha1.SensorCredentialsLabel] == "true") {
			facts.NodeSecrets[secret] = found.values
		}
	}
	objects, extras, err := plan.Render(facts)
	for _, problem := range extras.Problems {
		w.add("%s in Cluster %s: %s", ref, at.cluster.Name, problem.Message)
	}
	return rendered{apply.Normalize(slot, plan.Settings.TargetNamespace, objects), plan.Confidential()}, err
}

func (w *world) credentials(ctx context.Context, ref v1alpha1.AddonReference, name string) (addon.SecretData, error) {
	switch found, err := w.read(ctx, input(v1alpha1.SourceSecret, ref.Namespace, name)); {
	case err != nil:
		return nil, err
	case found != nil:
		return found.values, nil
	}
	w.add("Secret %s/%s was not found, so made-up credentials stand in for it. Nothing is delivered without it", ref.Namespace, name)
	return standIn(w.own[ref])
}
