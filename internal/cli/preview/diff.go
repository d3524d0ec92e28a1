package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// Diff is what applying some files would change.
type Diff struct {
	// Hub has the changes to the specs of Fleetwright's own kinds.
	Hub []Change `json:"hub"`
	// Clusters has each change of a slot once, with all the clusters that get it.
	Clusters []SlotChange `json:"clusters"`
	Notes    []string     `json:"notes,omitempty"`
}

// SlotChange is the same change in one slot of some clusters.
type SlotChange struct {
	Clusters []string `json:"clusters"`
	Slot     string   `json:"slot"`
	// From and To name the add-on that has the slot, and are empty for none.
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty"`
	Objects []Change `json:"objects"`
}

type differ struct {
	*Files
	hub           *hub
	before, after *world
	// touched are the add-ons of which the files have the spec, a profile or an input.
	touched sets.Set[v1alpha1.AddonReference]
}

// Diff compares the revision that each cluster has been given with what it would get. It writes nothing.
func (f *Files) Diff(ctx context.Context, c client.Client) (*Diff, error) {
	h, n := &hub{Client: c, revisions: store.New(c, c)}, newNotes()
	d := &differ{Files: f, hub: h, before: &world{Specs: f.Specs, notes: newNotes(), own: map[v1alpha1.AddonReference]client.Object{}, read: h.read}}
	places, err := d.load(ctx, n)
	if err != nil {
		return nil, err
	}
	d.after = &world{Specs: f.Specs, notes: n, own: maps.Clone(d.before.own), current: h.currentRevision, read: func(ctx context.Context, wanted inputs.Source) (*content, error) {
		if found, ok := f.data[wanted]; ok {
			return &found, nil
		}
		return h.read(ctx, wanted)
	}}
	diff := &Diff{Clusters: []SlotChange{}}
	if diff.Hub, err = d.overlay(); err != nil {
		return nil, err
	}
	if err := d.findTouched(ctx); err != nil {
		return nil, err
	}
	changes := make([][]SlotChange, len(places))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i, at := range places {
		group.Go(func() (err error) {
			changes[i], err = d.inCluster(groupCtx, at)
			return errors.Wrapf(err, "Cluster %s", client.ObjectKeyFromObject(at.cluster))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, change := range slices.Concat(changes...) {
		diff.add(change)
	}
	diff.Notes = sets.List(n.all)
	return diff, nil
}

func (d *Diff) add(change SlotChange) {
	for i := range d.Clusters {
		if known := &d.Clusters[i]; known.Slot == change.Slot && known.From == change.From && known.To == change.To && slices.Equal(known.Objects, change.Objects) {
			known.Clusters = append(known.Clusters, change.Clusters...)
			return
		}
	}
	d.Clusters = append(d.Clusters, change)
}

// load reads the namespaces that the files can reach.
func (d *differ) load(ctx context.Context, n *notes) (places []place, _ error) {
	namespaces := sets.New[string]()
	for ref := range d.own {
		namespaces.Insert(ref.Namespace)
	}
	for data := range d.data {
		namespaces.Insert(data.Namespace)
	}
	for key := range d.clusters {
		namespaces.Insert(key.Namespace)
	}
	if len(namespaces) == 0 {
		return nil, errors.New("the files have no object of Fleetwright's, and no ConfigMap, Secret or Cluster")
	} else if namespaces.Has(d.ManagerNamespace) {
		namespaces = sets.New(metav1.NamespaceAll)
	} else if err := d.hub.listOwn(ctx, d.before, d.ManagerNamespace); apierrors.IsForbidden(err) {
		n.add("You may not read the add-ons in namespace %s, so the slots that they have are left out, and they may win others", d.ManagerNamespace)
	} else if err != nil {
		return nil, err
	}
	for _, namespace := range sets.List(namespaces) {
		found, err := d.hub.places(ctx, namespace)
		if places = append(places, found...); err == nil {
			err = d.hub.listOwn(ctx, d.before, namespace)
		}
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

// overlay puts the files' objects in place of the hub's.
func (d *differ) overlay() ([]Change, error) {
	changes := []Change{}
	for _, ref := range sortedReferences(d.own) {
		object, old := d.own[ref], d.before.own[ref]
		if object.SetCreationTimestamp(metav1.Now()); old != nil {
			object.SetCreationTimestamp(old.GetCreationTimestamp())
			object.SetAnnotations(labels.Merge(old.GetAnnotations(), object.GetAnnotations()))
		}
		d.after.own[ref] = object
		_, was := d.before.addon(ref)
		if _, addon := d.after.addon(ref); was != nil && was.GetAddonSpec().Slot != addon.GetAddonSpec().Slot {
			return nil, errors.Errorf("%s: spec.slot: slot is immutable", ref)
		}
		change, err := compareSpecs(ref, old, object)
		if err != nil {
			return nil, err
		} else if change.Diff != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (d *differ) findTouched(ctx context.Context) error {
	d.touched = sets.New[v1alpha1.AddonReference]()
	for ref := range d.own {
		for _, version := range []client.Object{d.before.own[ref], d.own[ref]} {
			if profile, ok := version.(*v1alpha1.AgentProfile); ok {
				d.touched.Insert(agentOf(profile))
			}
		}
	}
	for _, ref := range sortedReferences(d.after.own) {
		kind, addon := d.after.addon(ref)
		if addon == nil || d.own[ref] == nil && !d.touched.Has(ref) && !d.hasInputOf(ref) {
			continue
		}
		d.touched.Insert(ref)
		// Bad input is an error even where it would reach no cluster yet.
		if _, err := d.after.snapshot(ctx, ref); err != nil {
			return err
		}
		if wanted := addon.GetAnnotations()[v1alpha1.UseRevisionAnnotation]; wanted != "" {
			d.after.add("%s %s is set back to revision %s. Its spec is shown as it would be without that", kind.Name, ref.Name, wanted)
		}
	}
	return nil
}

func (d *differ) hasInputOf(ref v1alpha1.AddonReference) bool {
	kind, addon := d.after.addon(ref)
	spec, _ := render.Check(kind, addon, d.ManagerNamespace)
	for data, given := range d.data {
		if spec != nil && data.Namespace == ref.Namespace && (slices.Contains(spec.Sources, v1alpha1.SourceReference{Kind: data.Kind, Name: data.Name}) ||
			data.Kind == v1alpha1.SourceSecret && (slices.Contains(spec.Secrets, data.Name) || spec.LabelledSecrets && given.labels[v1alpha1.SensorCredentialsLabel] == "true")) {
			return true
		}
	}
	return false
}

func (d *differ) inCluster(ctx context.Context, was place) (changes []SlotChange, _ error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	was.site = d.hub.liveSite(ctx, was.cluster, d.after.notes)
	at, edited := was, d.clusters[client.ObjectKeyFromObject(was.cluster)]
	if edited != nil {
		at.cluster = was.cluster.DeepCopy()
		at.cluster.Labels, at.cluster.Annotations = labels.Merge(at.cluster.Labels, edited.Labels), labels.Merge(at.cluster.Annotations, edited.Annotations)
		at.site = d.hub.liveSite(ctx, at.cluster, d.after.notes)
	}
	all := sets.New[string]()
	for ref := range d.after.own {
		if kind, addon := d.after.addon(ref); addon != nil && (edited != nil || d.touched.Has(ref) || slots.FollowedBy(addon) != "") {
			all.Insert(kind.SlotOf(addon))
		}
	}
	for _, slot := range sets.List(all) {
		change := SlotChange{Clusters: []string{client.ObjectKeyFromObject(at.cluster).String()}, Slot: slot}
		if err := d.inSlot(ctx, &change, was, at); err != nil {
			return nil, errors.Wrapf(err, "slot %s", slot)
		} else if len(change.Objects) > 0 || change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (d *differ) inSlot(ctx context.Context, change *SlotChange, was, at place) error {
	current := at.incumbents[change.Slot]
	winner, err := d.after.winner(ctx, change.Slot, at)
	switch {
	// An add-on that is missing or hidden keeps its slot.
	case err != nil, current != nil && d.after.own[current.Spec.Addon] == nil:
		return err
	case current != nil && current.Spec.Addon == winner && !d.touched.Has(winner) && was.cluster == at.cluster:
		return nil
	}
	var before, after rendered
	var removal v1alpha1.Removal
	if current != nil {
		kind, addon := d.after.addon(current.Spec.Addon)
		change.From, removal = current.Spec.Addon.String(), addon.GetAddonSpec().Removal
		removal.Policy = cmp.Or(removal.Policy, kind.Removal)
		snapshot, err := d.hub.revisions.Load(ctx, current.Spec.Addon, current.Spec.Revision)
		if err != nil {
			return err
		}
		if before, err = d.before.render(ctx, current.Spec.Addon, change.Slot, snapshot, was); err != nil {
			d.after.add("What %s has in Cluster %s cannot be rendered, so all of it is shown as new: %s", current.Spec.Addon, at.cluster.Name, err)
			before = rendered{}
		}
	}
	if winner.Name != "" {
		_, addon := d.after.addon(winner)
		change.To, removal = winner.String(), v1alpha1.Removal{Policy: v1alpha1.RemovalDelete, DeletionScope: addon.GetAddonSpec().Removal.DeletionScope}
		snapshot, err := d.after.snapshot(ctx, winner)
		if err != nil {
			return err
		}
		if after, err = d.after.render(ctx, winner, change.Slot, snapshot, at); err != nil {
			return errors.Wrap(err, change.To)
		}
	}
	if _, pinned := at.cluster.Annotations[v1alpha1.PinAnnotationPrefix+change.Slot]; pinned {
		d.after.add("Slot %s is pinned in Cluster %s. It is shown as it would be without the pin", change.Slot, at.cluster.Name)
	}
	change.Objects, err = compare(before, after, removal)
	if current != nil && removal.DeleteData {
		change.Objects = append(change.Objects, deletionsOfRetained(current, after)...)
	}
	return err
}
