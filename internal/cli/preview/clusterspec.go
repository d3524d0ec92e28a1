package preview

// This file finds the changes to a Cluster's spec.

import (
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// shownSpecOf returns the fields that add-ons depend on, apart from the variables, which may hold anything.
func shownSpecOf(cluster *clusterv1.Cluster) (map[string]any, error) {
	shown := clusterv1.ClusterSpec{ClusterNetwork: cluster.Spec.ClusterNetwork, ControlPlaneEndpoint: cluster.Spec.ControlPlaneEndpoint}
	shown.Topology.Version = cluster.Spec.Topology.Version
	shown.ClusterNetwork.APIServerPort = 0
	if ptr.Deref(cluster.Spec.Paused, false) {
		shown.Paused = cluster.Spec.Paused
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&shown)
	return fields, errors.WithStack(err)
}

// writtenSpec returns a Cluster's spec as the files have it, or nil.
func (f *Files) writtenSpec(key client.ObjectKey) any {
	written := f.written[referenceTo(clusterv1.ClusterKind, key)]
	if written == nil {
		return nil
	}
	return written.Object["spec"]
}

// specFieldsToApply names the fields of a live Cluster's spec that its file would set or take away.
func specFieldsToApply(live, given *clusterv1.Cluster, written *unstructured.Unstructured) ([]string, error) {
	if written.Object["spec"] == nil {
		return nil, nil
	}
	onHub, err := toUnstructured(live)
	if err != nil {
		return nil, err
	}
	// This has only the fields that the hub's API version knows.
	known, err := toUnstructured(given)
	if err != nil {
		return nil, err
	}
	paths := unmetFields("spec", known.Object["spec"], onHub.Object["spec"])
	if written.GetAPIVersion() != clusterv1.GroupVersion.String() {
		return paths, nil
	}

	applied, err := asApplied(written, onHub)
	if err != nil {
		return nil, err
	}
	managers, err := managersOf(onHub, written)
	for _, m := range managers {
		m.fields.Leaves().Iterate(func(path fieldpath.Path) {
			name := strings.Join(fieldref.Names(path), ".")
			isLost := fieldref.Has(onHub.Object, path) && !fieldref.Has(applied.Object, path)
			if isLost && strings.HasPrefix(name, "spec.") {
				paths = append(paths, name)
			}
		})
	}
	return paths, err
}

func toUnstructured(object client.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return &unstructured.Unstructured{Object: fields}, errors.WithStack(err)
}

// reportSpecFields names the changed fields that Cluster API acts on. A pause is among the changes on the hub.
func (d *differ) reportSpecFields(key client.ObjectKey, paths []string) {
	paths = slices.DeleteFunc(sets.List(sets.New(paths...)), func(path string) bool { return path == "spec.paused" })
	if len(paths) > 0 {
		d.addUnknown("Cluster %s changes in %s. What Cluster API then does to the cluster and its Nodes is not shown", key, strings.Join(paths, ", "))
	}
}
