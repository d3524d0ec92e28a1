package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// objects are hub objects of the kinds that users write, add-ons or not.
type objects map[v1alpha1.AddonReference]client.Object

func (o objects) sortedReferences() []v1alpha1.AddonReference {
	return slices.SortedFunc(maps.Keys(o), func(a, b v1alpha1.AddonReference) int {
		return cmp.Compare(a.String(), b.String())
	})
}

// hubState is a hub as it is, or as it would be with the files applied. It takes an add-on
// through the steps of rollout and delivery, with their code, and stops before the first write.
type hubState struct {
	specs   validation.Specs
	objects objects
	// fromFiles are the objects that the user has given.
	fromFiles objects
	inputs    inputGetter
	// encrypted are the Secrets that the files have, and that count as missing.
	encrypted sets.Set[inputs.Source]
	// hub is nil if there are only files, where no add-on has a revision yet.
	hub *hub
	// isPartial is true if the files stand for a hub, whose Secrets they may lack.
	isPartial bool
	// reportedSources come from the statuses of the hub's add-ons.
	reportedSources map[v1alpha1.AddonReference][]v1alpha1.SourceStatus
	// isNamespaced has the scope of each kind whose CRD is in the files.
	isNamespaced map[schema.GroupKind]bool
	notes        *notes
	charts       *charts
	localCharts  map[string]localChart

	mu        sync.Mutex
	snapshots map[v1alpha1.AddonReference]captured
}

// captured is a revision, or the reason why there is none. id is that of the hub's revision if both have the same content.
type captured struct {
	snapshot *revision.Snapshot
	id       string
	err      error
}

// target is a Cluster to preview.
type target struct {
	cluster   *clusterv1.Cluster
	namespace *corev1.Namespace
	// clusterAddons are by slot.
	clusterAddons map[string]*v1alpha1.ClusterAddon
	// gatherer says where the facts for a plan come from, apart from the Cluster and the Secrets.
	gatherer func(needs addon.Needs) facts.Gatherer
	// connect is nil if there are only files.
	connect func() (connection, error)
	// madeUpFor is the one add-on that a made-up Cluster gets, whatever its selectors.
	madeUpFor v1alpha1.AddonReference
}

func (t target) isMadeUp() bool { return t.madeUpFor.Name != "" }

// isNewToHub is true until the hub has seen a slot's objects applied in the cluster.
func (t target) isNewToHub(slot string) bool {
	given := t.clusterAddons[slot]
	return given == nil || given.Status.AppliedRevision == ""
}

// addon returns nil for an object that is missing, or is no add-on.
func (s *hubState) addon(ref v1alpha1.AddonReference) (addon.Kind, v1alpha1.Addon) {
	kind, _ := s.specs.AddonKind(ref.Kind)
	object, _ := s.objects[ref].(v1alpha1.Addon)
	return kind, object
}

// winner names the add-on that would have a slot in a cluster, or is the zero reference.
// following has the slots whose add-ons wait for this answer.
func (s *hubState) winner(ctx context.Context, slot string, t target, following ...string) (v1alpha1.AddonReference, error) {
	if t.isMadeUp() {
		if _, object := s.addon(t.madeUpFor); object == nil {
			return v1alpha1.AddonReference{}, nil
		}
		return t.madeUpFor, nil
	}

	contest := slots.NewContest(s.specs.ManagerNamespace)
	for _, ref := range s.objects.sortedReferences() {
		kind, object := s.addon(ref)
		if object == nil || kind.SlotOf(object) != slot {
			continue
		}
		if pause.Suspension(object) != "" {
			s.notes.add("%s would be held by a pause or by suspend. It is shown as it would be without", ref)
		}
		candidate := contest.Add(kind, object, false)

		if followed := slots.FollowedBy(object); followed != "" {
			accelerated, err := s.hasAcceleratedCompute(ctx, followed, t, append(following, slot))
			if err != nil {
				return v1alpha1.AddonReference{}, err
			}
			candidate.Declines = func(*clusterv1.Cluster, *corev1.Namespace) bool { return !accelerated }
		}
	}
	winner, _ := contest.Winner(t.clusterAddons[slot], t.cluster, t.namespace)
	return winner, nil
}

// hasAcceleratedCompute returns what rollout would write into the ClusterAddon of a followed slot.
func (s *hubState) hasAcceleratedCompute(ctx context.Context, slot string, t target, following []string) (bool, error) {
	if slices.Contains(following, slot) {
		return false, nil
	}
	winner, err := s.winner(ctx, slot, t, following...)
	if err != nil {
		return false, err
	}
	kind, object := s.addon(winner)
	if object == nil {
		// An add-on that is missing or hidden may keep the slot as it is.
		current := t.clusterAddons[slot]
		return current != nil && current.Spec.Addon == winner && current.Spec.AcceleratedCompute, nil
	}
	if !kind.CanBeFollowed {
		return false, nil
	}
	snapshot, err := s.snapshot(ctx, winner)
	if err != nil {
		return false, err
	}
	return render.AcceleratedCompute(snapshot, t.cluster), nil
}

// snapshot returns the revision that rollout would make of an add-on.
func (s *hubState) snapshot(ctx context.Context, ref v1alpha1.AddonReference) (*revision.Snapshot, error) {
	result := s.captureOnce(ctx, ref)
	return result.snapshot, result.err
}

func (s *hubState) captureOnce(ctx context.Context, ref v1alpha1.AddonReference) captured {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, isKnown := s.snapshots[ref]; isKnown {
		return known
	}

	snapshot, id, err := s.capture(ctx, ref)
	if err == nil {
		id, err = s.idAsReported(ref, snapshot, id)
	}
	if s.snapshots == nil {
		s.snapshots = map[v1alpha1.AddonReference]captured{}
	}
	s.snapshots[ref] = captured{snapshot: snapshot, id: id, err: errors.Wrap(s.explainCaptureError(err), ref.String())}
	return s.snapshots[ref]
}

const howToDecrypt = "pipe the output of sops decrypt FILE into -f -"

// explainCaptureError tells an input that is wrong from an input that is out of the user's reach.
func (s *hubState) explainCaptureError(err error) error {
	var missing source.MissingError
	isMissing := errors.As(err, &missing)
	input := inputs.NewSource(missing.Source.Kind, missing.Namespace, missing.Source.Name)
	switch {
	case apierrors.IsForbidden(err):
		return unknownf("%s", err)
	case !isMissing:
		return err
	case s.inputs.deleted.Has(input):
		return errors.Errorf("its source %s is gone from the files: put it back, or take it out of the spec", missing.Source)
	case s.encrypted.Has(input) && s.isPartial:
		return unknownf("its source %s is encrypted: %s", missing.Source, howToDecrypt)
	case s.encrypted.Has(input):
		return errors.Errorf("its source %s is encrypted: %s", missing.Source, howToDecrypt)
	case s.isPartial && missing.Source.Kind == v1alpha1.SourceSecret:
		return unknownf("its source %s is not in the files", missing.Source)
	}
	return errors.Errorf("%s is not in namespace %s: add its file with -f", missing.Source, missing.Namespace)
}

func (s *hubState) capture(ctx context.Context, ref v1alpha1.AddonReference) (*revision.Snapshot, string, error) {
	kind, object := s.addon(ref)
	spec, errs := render.Check(kind, object, s.specs.ManagerNamespace)
	if len(errs) > 0 {
		return nil, "", errs.ToAggregate()
	}
	var current *revision.Snapshot
	var err error
	if s.hub != nil {
		current, err = s.hub.currentRevision(ctx, ref)
		if err != nil {
			return nil, "", err
		}
	}
	fetched, err := s.fetchRemote(ctx, ref, spec, current)
	if err != nil {
		return nil, "", err
	}
	sources, err := source.Reader{Hub: s.inputs, Namespace: ref.Namespace, Spec: spec}.Read(ctx, fetched)
	if err != nil {
		return nil, "", err
	}

	profiles := source.AdmitProfiles(spec, s.profilesOf(ref), current)
	if err := s.reportRefused(ref, profiles); err != nil {
		return nil, "", err
	}
	snapshot, encoded, err := sources.Capture(profiles.Admitted, current)
	return snapshot, encoded.ID, err
}

func (s *hubState) profilesOf(ref v1alpha1.AddonReference) []*v1alpha1.AgentProfile {
	var profiles []*v1alpha1.AgentProfile
	for _, object := range s.objects {
		profile, isProfile := object.(*v1alpha1.AgentProfile)
		if isProfile && source.AgentOf(profile) == ref && profile.DeletionTimestamp == nil {
			profiles = append(profiles, profile)
		}
	}
	return profiles
}

// reportRefused makes an error of a bad profile in the files, and of a bad profile that would
// hold the revision. Any other bad profile is left out, as rollout leaves it out.
func (s *hubState) reportRefused(ref v1alpha1.AddonReference, profiles source.Profiles) error {
	for _, name := range slices.Sorted(maps.Keys(profiles.Refused)) {
		profile := v1alpha1.AddonReference{Kind: "AgentProfile", Namespace: ref.Namespace, Name: name}
		if s.fromFiles[profile] != nil {
			return errors.Errorf("AgentProfile %s: %s", name, profiles.Refused[name])
		}
		s.notes.add("%s is left out: %s", profile, profiles.Refused[name])
	}
	if profiles.Problem != nil {
		return errors.New(profiles.Problem.Message)
	}
	return nil
}
