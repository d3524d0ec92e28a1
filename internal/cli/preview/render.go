package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/source"
)

// Target is the cluster to render for.
type Target struct {
	// Name picks a Cluster in the files. If the files have none, it names a made-up Cluster.
	Name string
	// Labels are added to the Cluster's labels.
	Labels map[string]string
	// Version is the version of the cluster's API server.
	Version     string
	ShowSecrets bool
}

// offlineState is a hub that has only what the files have.
func (f *Files) offlineState() *hubState {
	return &hubState{
		specs:        f.specs,
		objects:      f.objects,
		fromFiles:    f.objects,
		inputs:       inputGetter{files: f.inputs},
		encrypted:    sets.KeySet(f.encrypted),
		notes:        newNotes(),
		charts:       newCharts(),
		localCharts:  f.localCharts,
		isNamespaced: f.isNamespaced,
	}
}

// Render returns the objects that a cluster would get, and notes on what it had to assume.
// A Cluster in the files gets the add-ons that win it. A made-up Cluster gets them all.
func (f *Files) Render(ctx context.Context, options Target) ([]*unstructured.Unstructured, []string, error) {
	cluster, err := f.pickCluster(options.Name)
	if err != nil {
		return nil, nil, err
	}
	if err := f.addAddonsForCharts(ctx); err != nil {
		return nil, nil, err
	}
	if len(f.objects) == 0 {
		return nil, nil, errors.New("the files have no object of Fleetwright's")
	}

	s := f.offlineState()
	f.noteProfilesWithoutAgent(s.notes)
	var all []*unstructured.Unstructured
	shownInSlot := map[string]v1alpha1.AddonReference{}
	for _, ref := range f.objects.sortedReferences() {
		kind, object := s.addon(ref)
		if object == nil {
			continue
		}
		snapshot, err := s.snapshot(ctx, ref)
		if err != nil {
			return nil, nil, err
		}

		t := f.offlineTarget(cluster, ref.Namespace, options, s.notes)
		slot := kind.SlotOf(object)
		winner, err := s.winner(ctx, slot, t)
		if err != nil {
			return nil, nil, err
		}
		if cluster != nil && winner != ref {
			s.notes.add("%s is left out: it does not select Cluster %s, or does not win its slot there", ref, cluster.Name)
			continue
		}
		if rival, taken := shownInSlot[slot]; taken {
			s.notes.add("%s and %s share slot %s. Both are shown, but a cluster gets only one", rival, ref, slot)
		}
		shownInSlot[slot] = ref

		result, err := s.render(ctx, ref, slot, snapshot, t)
		if err != nil {
			return nil, nil, errors.Wrapf(err, "%s in Cluster %s", ref, t.cluster.Name)
		}
		for _, guessed := range sets.List(result.scopes.guessed) {
			s.notes.add("Whether kind %s has namespaces is a guess: add its CRD with -f", guessed)
		}
		all = appendRendered(all, result, options.ShowSecrets)
	}
	if len(all) == 0 {
		s.notes.add("The files are valid, and give the cluster no object")
	}
	return all, s.notes.list(), nil
}

func (f *Files) noteProfilesWithoutAgent(n *notes) {
	for ref, object := range f.objects {
		profile, isProfile := object.(*v1alpha1.AgentProfile)
		if isProfile && f.objects[source.AgentOf(profile)] == nil {
			n.add("%s is left out: its %s is not in the files", ref, source.AgentOf(profile))
		}
	}
}

// appendRendered adds a slot's objects. A Namespace that several slots need is listed once.
func appendRendered(all []*unstructured.Unstructured, slot rendered, showSecrets bool) []*unstructured.Unstructured {
	for _, object := range slices.Concat(slot.objects, slot.hooks) {
		if !showSecrets {
			maskVersions(rendered{}, slot, nil, object)
		}
		isSameNamespace := func(other *unstructured.Unstructured) bool {
			return other.GetKind() == "Namespace" && other.GetName() == object.GetName()
		}
		if object.GetKind() != "Namespace" || !slices.ContainsFunc(all, isSameNamespace) {
			all = append(all, object)
		}
	}
	return all
}

// pickCluster returns the Cluster of this name in the files, or nil if the files have no Cluster.
func (f *Files) pickCluster(name string) (*clusterv1.Cluster, error) {
	if len(f.clusters) == 0 {
		return nil, nil
	}
	var choices []string
	var matching []*clusterv1.Cluster
	for key, cluster := range f.clusters {
		choices = append(choices, key.String())
		if name == "" || name == key.Name || name == key.String() {
			matching = append(matching, cluster)
		}
	}
	if len(matching) != 1 {
		slices.Sort(choices)
		return nil, errors.Errorf("--cluster must name one of the Clusters in the files: %s", strings.Join(choices, ", "))
	}
	return matching[0], nil
}

func madeUpCluster(namespace, name string) *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cmp.Or(name, "example")}}
	cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "example.invalid", Port: 6443}
	cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"10.244.0.0/16"}
	cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.96.0.0/12"}
	return cluster
}

// offlineTarget takes a cluster's facts from the files. If cluster is nil, it makes one up in addonNamespace.
func (f *Files) offlineTarget(cluster *clusterv1.Cluster, addonNamespace string, options Target, n *notes) target {
	if cluster == nil {
		cluster = madeUpCluster(addonNamespace, options.Name)
	}
	cluster = cluster.DeepCopy()
	cluster.Labels = labels.Merge(cluster.Labels, options.Labels)

	isOfAnotherCluster := func(machine clusterv1.Machine) bool { return machine.Spec.ClusterName != cluster.Name }
	machines := slices.DeleteFunc(slices.Clone(f.machines), isOfAnotherCluster)
	gatherer := func(needs addon.Needs) facts.Gatherer {
		f.noteMissingFacts(needs, n)
		return facts.Gatherer{
			Workload:       offlineWorkload{version: options.Version, crds: f.crds, apis: sets.List(f.apis), hasNodes: len(f.nodes) > 0},
			Nodes:          func() []*corev1.Node { return f.nodes },
			Machines:       func(context.Context) ([]clusterv1.Machine, error) { return machines, nil },
			BareMetalHosts: func(context.Context) (facts.BareMetalHosts, error) { return nil, nil },
		}
	}
	return target{
		cluster:   cluster,
		namespace: cmp.Or(f.namespaces[cluster.Namespace], newNamespace(cluster.Namespace, nil)),
		gatherer:  gatherer,
	}
}

func (f *Files) noteMissingFacts(needs addon.Needs, n *notes) {
	if needs.Nodes && len(f.nodes) == 0 {
		n.add("The files have no Node, so nothing is shown that depends on one. To add some: kubectl get nodes -o yaml > nodes.yaml")
	}
	if needs.Chart {
		n.add("A chart is rendered as a first install. Its lookups find nothing, and its random values are not those that a cluster gets")
	}
	if missing := sets.New(needs.CRDs...).Difference(f.crds); len(missing) > 0 {
		n.add("The cluster is taken to lack these CRDs, since the files do: %s", strings.Join(sets.List(missing), ", "))
	}
}
