package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// Target is the cluster to render for.
type Target struct {
	// Name picks a Cluster in the files or, if they have none, names a made-up one.
	Name string
	// Labels are added to the Cluster's.
	Labels map[string]string
	// Version is that of its API server.
	Version     string
	ShowSecrets bool
}

func (f *Files) world() *world {
	return &world{Specs: f.Specs, notes: newNotes(), own: f.own, read: func(_ context.Context, wanted inputs.Source) (*content, error) {
		if found, ok := f.data[wanted]; ok {
			return &found, nil
		}
		return nil, nil
	}}
}

// Render returns the objects that a cluster would get, and notes on what it had to assume.
// A Cluster in the files gets the add-ons that win it. A made-up one gets them all.
func (f *Files) Render(ctx context.Context, target Target) (objects []*unstructured.Unstructured, _ []string, _ error) {
	w, holders := f.world(), map[string]v1alpha1.AddonReference{}
	cluster, err := f.pick(target.Name)
	if err != nil {
		return nil, nil, err
	}
	for _, ref := range sortedReferences(f.own) {
		if profile, ok := f.own[ref].(*v1alpha1.AgentProfile); ok && f.own[agentOf(profile)] == nil {
			w.add("%s is left out: its %s is not in the files", ref, agentOf(profile))
		}
		kind, addon := w.addon(ref)
		if addon == nil {
			continue
		}
		snapshot, err := w.snapshot(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		at, slot := f.placeFor(w, cluster, ref, target), kind.SlotOf(addon)
		if winner, err := w.winner(ctx, slot, at); err != nil {
			return nil, nil, err
		} else if cluster != nil && winner != ref {
			w.add("%s is left out: it does not select Cluster %s, or does not win its slot there", ref, cluster.Name)
			continue
		}
		if rival, taken := holders[slot]; taken {
			w.add("%s and %s share slot %s. Both are shown, but a cluster gets only one", rival, ref, slot)
		}
		holders[slot] = ref
		result, err := w.render(ctx, ref, slot, snapshot, at)
		if err != nil {
			return nil, nil, errors.Wrapf(err, "%s in Cluster %s", ref, at.cluster.Name)
		}
		for _, object := range result.objects {
			if !target.ShowSecrets {
				mask(nil, object, result.confidential)
			}
			if object.GetKind() != "Namespace" || !slices.ContainsFunc(objects, func(other *unstructured.Unstructured) bool {
				return other.GetKind() == "Namespace" && other.GetName() == object.GetName()
			}) {
				objects = append(objects, object)
			}
		}
	}
	if len(f.own) == 0 {
		return nil, nil, errors.New("the files have no object of Fleetwright's")
	} else if len(objects) == 0 {
		w.add("The files are valid, and give the cluster no object")
	}
	return objects, sets.List(w.all), nil
}

// pick returns nil if the files have no Cluster.
func (f *Files) pick(name string) (*clusterv1.Cluster, error) {
	var names []string
	var found []*clusterv1.Cluster
	for key, cluster := range f.clusters {
		if names = append(names, key.String()); name == "" || name == key.Name || name == key.String() {
			found = append(found, cluster)
		}
	}
	if len(f.clusters) == 0 {
		return nil, nil
	} else if slices.Sort(names); len(found) != 1 {
		return nil, errors.Errorf("--cluster must name one of the Clusters in the files: %s", strings.Join(names, ", "))
	}
	return found[0], nil
}

func (f *Files) placeFor(w *world, cluster *clusterv1.Cluster, ref v1alpha1.AddonReference, target Target) place {
	if cluster == nil {
		cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: cmp.Or(target.Name, "example")}}
		cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "example.invalid", Port: 6443}
		cluster.Spec.ClusterNetwork.Pods.CIDRBlocks, cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.244.0.0/16"}, []string{"10.96.0.0/12"}
	}
	cluster = cluster.DeepCopy()
	cluster.Labels = labels.Merge(cluster.Labels, target.Labels)
	return place{
		cluster: cluster, namespace: cmp.Or(f.namespaces[cluster.Namespace], newNamespace(cluster.Namespace, nil)),
		site: func(_ context.Context, plan *render.Plan, clusterFacts *addon.Facts) error {
			if plan.Needs.Nodes && len(f.nodes) == 0 {
				w.add("The files have no Node, so nothing is shown that depends on one. To add some: kubectl get nodes -o yaml > nodes.yaml")
			}
			if missing := sets.New(plan.Needs.CRDs...).Difference(f.crds); len(missing) > 0 {
				w.add("The cluster is taken to lack these CRDs, since the files do: %s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
			}
			machines := slices.DeleteFunc(slices.Clone(f.machines), func(machine clusterv1.Machine) bool { return machine.Spec.ClusterName != cluster.Name })
			clusterFacts.View, clusterFacts.Nodes, clusterFacts.CRDs, clusterFacts.Machines = template.NewView(cluster, target.Version), f.nodes, f.crds, facts.MachinesByNode(machines)
			return nil
		},
	}
}
