package preview

// This file reads what a diff needs of the hub, and of the workload clusters.

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/remote"
)

const workloadTimeout = 10 * time.Second

// hub is only ever read.
type hub struct {
	client.Client
	revisions *store.Store
	// contents has a func() (*content, error) for each tracker.Input.
	contents sync.Map
}

func (h *hub) read(ctx context.Context, wanted inputs.Source) (*content, error) {
	stored, _ := h.contents.LoadOrStore(wanted, sync.OnceValues(func() (*content, error) {
		var secret corev1.Secret
		var configMap corev1.ConfigMap
		object := map[v1alpha1.SourceKind]client.Object{v1alpha1.SourceSecret: &secret, v1alpha1.SourceConfigMap: &configMap}[wanted.Kind]
		if err := h.Get(ctx, wanted.ObjectKey, object); err != nil {
			return nil, errors.WithStack(client.IgnoreNotFound(err))
		} else if wanted.Kind == v1alpha1.SourceSecret {
			return new(contentOf(secret.Labels, secret.Data, nil)), nil
		}
		return new(contentOf(configMap.Labels, configMap.BinaryData, configMap.Data)), nil
	}))
	read, _ := stored.(func() (*content, error))
	return read()
}

func (h *hub) currentRevision(ctx context.Context, ref v1alpha1.AddonReference) (*revision.Snapshot, error) {
	var record v1alpha1.AddonRollout
	if err := h.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: names.AddonRollout(ref)}, &record); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	snapshot, err := h.revisions.Load(ctx, ref, record.Spec.CurrentRevision)
	if errors.As(err, &store.UnusableError{}) {
		return nil, nil
	}
	return snapshot, err
}

// listOwn adds a namespace's objects of the kinds that users write.
func (h *hub) listOwn(ctx context.Context, w *world, namespace string) error {
	kinds := []string{"AgentProfile", "RemediationPolicy", "BMCSet"}
	for _, kind := range w.Kinds {
		kinds = append(kinds, kind.Name)
	}
	for _, kind := range kinds {
		empty, err := h.Scheme().New(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err != nil {
			return errors.WithStack(err)
		}
		list, _ := empty.(client.ObjectList)
		if err := h.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return errors.WithStack(err)
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error { // It is a list.
			object, _ := item.(client.Object)
			w.own[v1alpha1.AddonReference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = object
			return nil
		})
	}
	return nil
}

// places returns a namespace's living Clusters, without their sites.
func (h *hub) places(ctx context.Context, namespace string) (places []place, _ error) {
	var clusters clusterv1.ClusterList
	var clusterAddons v1alpha1.ClusterAddonList
	for _, list := range []client.ObjectList{&clusters, &clusterAddons} {
		if err := h.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, errors.WithStack(err)
		}
	}
	incumbents, namespaces := map[client.ObjectKey]map[string]*v1alpha1.ClusterAddon{}, map[string]*corev1.Namespace{}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if namespaces[cluster.Namespace] == nil {
			namespaces[cluster.Namespace] = newNamespace(cluster.Namespace, nil)
			if err := h.Get(ctx, client.ObjectKey{Name: cluster.Namespace}, namespaces[cluster.Namespace]); err != nil && !apierrors.IsForbidden(err) {
				return nil, errors.WithStack(err)
			}
		}
		at := place{cluster: cluster, namespace: namespaces[cluster.Namespace], incumbents: map[string]*v1alpha1.ClusterAddon{}}
		if incumbents[client.ObjectKeyFromObject(cluster)] = at.incumbents; cluster.DeletionTimestamp == nil {
			places = append(places, at)
		}
	}
	for i := range clusterAddons.Items {
		current := &clusterAddons.Items[i]
		if slots := incumbents[client.ObjectKey{Namespace: current.Namespace, Name: current.Spec.ClusterName}]; slots != nil && !current.IsRemoved() {
			slots[current.Spec.Slot] = current
		}
	}
	return places, nil
}

// liveSite asks a workload cluster only if a plan needs something of it. Its watches last as long as ctx.
func (h *hub) liveSite(ctx context.Context, cluster *clusterv1.Cluster, n *notes) site {
	key := client.ObjectKeyFromObject(cluster)
	var workload *apply.Cluster
	var nodes []*corev1.Node
	connect := sync.OnceValue(func() error {
		direct, err := remote.NewDirect(ctx, h, key, workloadTimeout)
		if err == nil {
			nodes, err = direct.Nodes(ctx)
		}
		if err == nil {
			workload, err = apply.NewCluster(ctx, direct.Config, direct.HTTPClient, time.Hour, func(string) {})
		}
		return err
	})
	return func(ctx context.Context, plan *render.Plan, facts *addon.Facts) error {
		facts.View = template.NewView(cluster, "")
		if needs := plan.Needs; needs.View || needs.Nodes || needs.Memo || len(needs.CRDs)+len(needs.APIServices) > 0 {
			if err := connect(); err != nil {
				n.add("Cluster %s is compared without its Nodes, its version and its APIs, so there may be more: %s", key, err)
			} else if err := askWorkload(ctx, workload, cluster, needs, facts); err != nil {
				return err
			}
			facts.Nodes = nodes
		}
		return h.addMachines(ctx, cluster, plan.Needs, facts)
	}
}

func askWorkload(ctx context.Context, workload *apply.Cluster, cluster *clusterv1.Cluster, needs addon.Needs, facts *addon.Facts) error {
	version, err := workload.Version()
	if facts.View = template.NewView(cluster, version); err == nil {
		facts.CRDs, err = workload.ServedCRDs(ctx, facts.Slot, needs.CRDs)
	}
	if err == nil {
		facts.TakenAPIServices, err = workload.TakenAPIServices(ctx, facts.Slot, needs.APIServices)
	}
	if err == nil && needs.Memo {
		facts.Memo, err = workload.Memo(ctx, facts.Slot)
	}
	return err
}

func (h *hub) addMachines(ctx context.Context, cluster *clusterv1.Cluster, needs addon.Needs, clusterFacts *addon.Facts) error {
	if !needs.Machines {
		return nil
	}
	var list clusterv1.MachineList
	if err := h.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return errors.WithStack(err)
	}
	if clusterFacts.Machines = facts.MachinesByNode(list.Items); !needs.Hosts {
		return nil
	}
	hosts, err := facts.ListBareMetalHosts(ctx, h, cluster.Namespace)
	clusterFacts.Hosts = hosts.ByNode(clusterFacts.Machines)
	return err
}
