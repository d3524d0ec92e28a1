package preview

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// hub reads what a diff needs of the management cluster. It never writes.
type hub struct {
	client    client.Client
	revisions *store.Store
	// contents has a func() (content, error) for each inputs.Source, so that each is read once.
	contents sync.Map
	// unreadable has the error of each revisionKey that the user may not read.
	unreadable sync.Map
}

type revisionKey struct {
	addon v1alpha1.AddonReference
	id    string
}

// revision asks only once for a revision that the user may not read, however many clusters run it.
func (h *hub) revision(ctx context.Context, ref v1alpha1.AddonReference, id string) (*revision.Snapshot, error) {
	stored, _ := h.unreadable.Load(revisionKey{ref, id})
	if err, isUnreadable := stored.(error); isUnreadable {
		return nil, err
	}
	snapshot, err := h.revisions.Load(ctx, ref, id)
	if apierrors.IsForbidden(err) {
		h.unreadable.Store(revisionKey{ref, id}, err)
	}
	return snapshot, err
}

func (h *hub) input(ctx context.Context, input inputs.Source) (content, error) {
	stored, _ := h.contents.LoadOrStore(input, sync.OnceValues(func() (content, error) {
		return h.readInput(ctx, input)
	}))
	read, _ := stored.(func() (content, error))
	return read()
}

func (h *hub) readInput(ctx context.Context, input inputs.Source) (content, error) {
	if input.Kind == v1alpha1.SourceSecret {
		var secret corev1.Secret
		err := h.client.Get(ctx, input.ObjectKey, &secret)
		return secretContent(&secret), errors.WithStack(err)
	}
	var configMap corev1.ConfigMap
	err := h.client.Get(ctx, input.ObjectKey, &configMap)
	return configMapContent(&configMap), errors.WithStack(err)
}

// currentRevision returns the revision that an add-on has now. It returns nil if there is none, or the user may not read it.
func (h *hub) currentRevision(ctx context.Context, ref v1alpha1.AddonReference) (*revision.Snapshot, error) {
	var record v1alpha1.AddonRollout
	if err := h.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: names.AddonRollout(ref)}, &record); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	snapshot, err := h.revisions.LoadIfUsable(ctx, ref, record.Spec.CurrentRevision)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return snapshot, err
}

// listObjects adds a namespace's objects of the kinds that users write.
func (h *hub) listObjects(ctx context.Context, specs validation.Specs, namespace string, into objects) error {
	for _, kind := range specs.KindNames() {
		empty, err := h.client.Scheme().New(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err != nil {
			return errors.WithStack(err)
		}
		list, _ := empty.(client.ObjectList)
		if err := h.client.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return errors.WithStack(err)
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return errors.WithStack(err)
		}
		for _, item := range items {
			object, _ := item.(client.Object)
			into[v1alpha1.AddonReference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = object
		}
	}
	return nil
}

// listTargets returns a namespace's Clusters that are not being deleted, without their gatherers.
func (h *hub) listTargets(ctx context.Context, namespace string) ([]target, error) {
	var clusters clusterv1.ClusterList
	if err := h.client.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
		return nil, errors.WithStack(err)
	}
	clusterAddons, err := h.listClusterAddons(ctx, namespace)
	if err != nil {
		return nil, err
	}

	var targets []target
	namespaces := map[string]*corev1.Namespace{}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if cluster.DeletionTimestamp != nil {
			continue
		}
		if namespaces[cluster.Namespace] == nil {
			namespaces[cluster.Namespace], err = h.namespace(ctx, cluster.Namespace)
			if err != nil {
				return nil, err
			}
		}

		t := target{cluster: cluster, namespace: namespaces[cluster.Namespace], clusterAddons: map[string]*v1alpha1.ClusterAddon{}}
		for _, clusterAddon := range clusterAddons[client.ObjectKeyFromObject(cluster)] {
			t.clusterAddons[clusterAddon.Spec.Slot] = clusterAddon
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// listClusterAddons returns them by Cluster. It leaves out those that only list retained objects.
func (h *hub) listClusterAddons(ctx context.Context, namespace string) (map[client.ObjectKey][]*v1alpha1.ClusterAddon, error) {
	var list v1alpha1.ClusterAddonList
	if err := h.client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, errors.WithStack(err)
	}
	byCluster := map[client.ObjectKey][]*v1alpha1.ClusterAddon{}
	for i := range list.Items {
		clusterAddon := &list.Items[i]
		if !clusterAddon.IsRemoved() {
			cluster := clusterAddon.ClusterKey()
			byCluster[cluster] = append(byCluster[cluster], clusterAddon)
		}
	}
	return byCluster, nil
}

// namespace returns a Namespace with only its name if the user may not read it.
func (h *hub) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace, err := reconcile.GetNamespace(ctx, h.client, name)
	if apierrors.IsForbidden(err) {
		return newNamespace(name, nil), nil
	}
	return namespace, err
}

func (h *hub) machines(ctx context.Context, cluster client.ObjectKey) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := h.client.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	return list.Items, errors.WithStack(err)
}
