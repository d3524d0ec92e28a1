package preview

// This file says what applying a file makes of an object that is on the hub. An apply removes
// only the fields that an earlier apply of the file has set.

import (
	"cmp"
	"context"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// asApplied reads the object that a file has, and returns it as it would be after the apply.
func (h *hub) asApplied(ctx context.Context, written *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(written.GroupVersionKind())
	if err := h.client.Get(ctx, client.ObjectKeyFromObject(written), live); err != nil {
		return nil, errors.WithStack(err)
	}
	return asApplied(written, live)
}

// asApplied does not know who will apply the file. It takes every server-side applier that owns a field of
// the file, or else kubectl's last apply, or else every writer that owns a field of the file.
func asApplied(written, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	managers, err := managersOf(live, written)
	if err != nil {
		return nil, err
	}
	isApplier := func(m manager) bool { return m.ownsFieldOfFile && m.usesApply }
	if !slices.ContainsFunc(managers, isApplier) {
		if lastApplied := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; lastApplied != "" {
			return asAppliedByKubectl(written, live, lastApplied)
		}
		isApplier = func(m manager) bool { return m.ownsFieldOfFile }
	}
	// The file of a Namespace may have nothing left but its name.
	if written.GetKind() == namespaceKind && !slices.ContainsFunc(managers, isApplier) {
		isApplier = func(m manager) bool { return m.usesApply }
	}

	applied := written.DeepCopy()
	if !slices.ContainsFunc(managers, isApplier) {
		// Nothing shows which fields were the file's, so it has the whole content, and adds to the metadata.
		applied.SetLabels(labels.Merge(live.GetLabels(), written.GetLabels()))
		applied.SetAnnotations(labels.Merge(live.GetAnnotations(), written.GetAnnotations()))
		return applied, nil
	}
	appliers, others := fieldpath.NewSet(), fieldpath.NewSet()
	for _, m := range managers {
		if isApplier(m) {
			appliers = appliers.Union(m.fields)
		} else {
			others = others.Union(m.fields)
		}
	}
	others.Iterate(func(path fieldpath.Path) {
		if !hasFieldBelow(appliers, path) {
			fieldref.Restore(applied.Object, live.Object, path)
		}
	})
	return applied, nil
}

// manager is one entry of an object's managedFields.
type manager struct {
	fields          *fieldpath.Set
	usesApply       bool
	ownsFieldOfFile bool
}

func managersOf(live, written *unstructured.Unstructured) ([]manager, error) {
	var managers []manager
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		m := manager{fields: fieldpath.NewSet(), usesApply: entry.Operation == metav1.ManagedFieldsOperationApply}
		if err := m.fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
			return nil, errors.Wrap(err, "metadata.managedFields")
		}
		m.fields.Leaves().Iterate(func(path fieldpath.Path) {
			m.ownsFieldOfFile = m.ownsFieldOfFile || fieldref.Has(written.Object, path)
		})
		managers = append(managers, m)
	}
	return managers, nil
}

func hasFieldBelow(fields *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path {
		fields = fields.WithPrefix(element)
	}
	return !fields.Empty()
}

// asAppliedByKubectl does what kubectl apply does without --server-side.
func asAppliedByKubectl(written, live *unstructured.Unstructured, lastApplied string) (*unstructured.Unstructured, error) {
	// With no annotations at all in the file, the patch would drop the annotations of others too.
	written = written.DeepCopy()
	written.SetAnnotations(labels.Merge(written.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: lastApplied}))
	writtenJSON, writtenErr := written.MarshalJSON()
	liveJSON, liveErr := live.MarshalJSON()
	if err := cmp.Or(writtenErr, liveErr); err != nil {
		return nil, errors.WithStack(err)
	}

	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(lastApplied), writtenJSON, liveJSON)
	if err != nil {
		return nil, errors.Wrap(err, "annotation "+corev1.LastAppliedConfigAnnotation)
	}
	merged, err := jsonpatch.MergePatch(liveJSON, patch)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	applied := &unstructured.Unstructured{}
	return applied, errors.WithStack(applied.UnmarshalJSON(merged))
}

func configMapContentOf(object *unstructured.Unstructured) (content, error) {
	var configMap corev1.ConfigMap
	err := convert(object, &configMap)
	return configMapContent(&configMap), err
}

// editCluster returns a live Cluster with what a file says of it. A Cluster without a spec only adds
// labels and annotations. A whole Cluster also takes away the labels and annotations that its last apply has set.
func editCluster(live, given *clusterv1.Cluster, written *unstructured.Unstructured) (*clusterv1.Cluster, error) {
	cluster := live.DeepCopy()
	cluster.Labels = labels.Merge(cluster.Labels, given.Labels)
	cluster.Annotations = labels.Merge(cluster.Annotations, given.Annotations)
	if written.Object["spec"] == nil {
		return cluster, nil
	}

	spec := &cluster.Spec
	spec.Topology.Variables = mergeVariables(spec.Topology.Variables, given.Spec.Topology.Variables)
	spec.Topology.Version = cmp.Or(given.Spec.Topology.Version, spec.Topology.Version)
	spec.ControlPlaneEndpoint = cmp.Or(given.Spec.ControlPlaneEndpoint, spec.ControlPlaneEndpoint)
	network := given.Spec.ClusterNetwork
	spec.ClusterNetwork.ServiceDomain = cmp.Or(network.ServiceDomain, spec.ClusterNetwork.ServiceDomain)
	if len(network.Pods.CIDRBlocks) > 0 {
		spec.ClusterNetwork.Pods = network.Pods
	}
	if len(network.Services.CIDRBlocks) > 0 {
		spec.ClusterNetwork.Services = network.Services
	}

	onHub, err := toUnstructured(live)
	if err != nil {
		return nil, err
	}
	applied, err := asApplied(written, onHub)
	if err != nil {
		return nil, err
	}
	isPaused, _, _ := unstructured.NestedBool(applied.Object, "spec", "paused")
	spec.Paused = &isPaused
	cluster.Labels = applied.GetLabels()
	cluster.Annotations = applied.GetAnnotations()
	return cluster, nil
}

// mergeVariables keeps the variables that the files lack, since the hub fills those in from the ClusterClass.
func mergeVariables(onHub, inFiles []clusterv1.ClusterVariable) []clusterv1.ClusterVariable {
	kept := slices.DeleteFunc(onHub, func(old clusterv1.ClusterVariable) bool {
		return slices.ContainsFunc(inFiles, func(given clusterv1.ClusterVariable) bool { return given.Name == old.Name })
	})
	return append(kept, inFiles...)
}
