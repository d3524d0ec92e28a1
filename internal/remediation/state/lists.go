package state

// This file lists a Cluster's objects through indexes of the cache. The objects are shared
// with the cache: copy an object before changing it.

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

const (
	clusterIndex    = "cluster"
	openIndex       = "open"
	quarantineIndex = "quarantined"
	changingIndex   = "changing"
)

// AddIndexes adds the indexes by which a Hub lists objects to a cache.
func AddIndexes(ctx context.Context, cache client.FieldIndexer) error {
	type index struct {
		kind    client.Object
		name    string
		valueOf func(client.Object) string
	}
	indexes := []index{
		{&v1alpha1.Remediation{}, openIndex, clusterNameIfOpen},
		{&v1alpha1.HostRecord{}, quarantineIndex, trueIfQuarantined},
		{&v1alpha1.ClusterAddon{}, changingIndex, clusterNameIfChanging},
	}
	for _, kind := range kindsWithClusterName() {
		indexes = append(indexes, index{kind, clusterIndex, clusterNameOf})
	}

	for _, index := range indexes {
		values := func(object client.Object) []string { return []string{index.valueOf(object)} }
		if err := cache.IndexField(ctx, index.kind, index.name, values); err != nil {
			return errors.Wrapf(err, "indexing %T", index.kind)
		}
	}
	return nil
}

// kindsWithClusterName returns the kinds that clusterNameOf understands.
func kindsWithClusterName() []client.Object {
	return []client.Object{&clusterv1.MachineHealthCheck{}, &clusterv1.Machine{}, &clusterv1.MachinePool{}, &v1alpha1.Remediation{}}
}

func clusterNameOf(object client.Object) string {
	switch object := object.(type) {
	case *clusterv1.MachineHealthCheck:
		return object.Spec.ClusterName
	case *clusterv1.Machine:
		return object.Spec.ClusterName
	case *clusterv1.MachinePool:
		return object.Spec.ClusterName
	case *v1alpha1.Remediation:
		return object.Spec.ClusterName
	}
	return ""
}

func clusterNameIfOpen(object client.Object) string {
	incident, _ := object.(*v1alpha1.Remediation)
	if incident.Spec.EndedAt != nil {
		return ""
	}
	return incident.Spec.ClusterName
}

func trueIfQuarantined(object client.Object) string {
	record, _ := object.(*v1alpha1.HostRecord)
	if record.Spec.QuarantinedAt == nil {
		return ""
	}
	return "true"
}

func clusterNameIfChanging(object client.Object) string {
	clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
	if clusterAddon.Spec.Change == nil {
		return ""
	}
	return clusterAddon.Spec.ClusterName
}

// Machines returns a Cluster's Machines.
func (h *Hub) Machines(ctx context.Context, cluster client.ObjectKey) ([]*clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := h.listByIndex(ctx, cluster.Namespace, clusterIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

// Subjects returns a Cluster's Machines, and the nodes of its pools that have no Machine.
// getNode is nil if no Node is known.
func (h *Hub) Subjects(ctx context.Context, cluster client.ObjectKey, getNode func(name string) *corev1.Node) ([]diagnosis.Subject, error) {
	machines, err := h.Machines(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var pools clusterv1.MachinePoolList
	if err := h.listByIndex(ctx, cluster.Namespace, clusterIndex, cluster.Name, &pools); err != nil {
		return nil, err
	}
	return diagnosis.SubjectsOf(machines, Pointers(pools.Items), getNode), nil
}

// Incidents returns the open and the ended Remediations that name a Cluster.
func (h *Hub) Incidents(ctx context.Context, cluster client.ObjectKey) ([]*v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	err := h.listByIndex(ctx, cluster.Namespace, clusterIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

// OpenIncidents returns the open Remediations that name a Cluster. The Cluster need not exist.
func (h *Hub) OpenIncidents(ctx context.Context, cluster client.ObjectKey) ([]*v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	err := h.listByIndex(ctx, cluster.Namespace, openIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

// ChangingAddons returns a Cluster's ClusterAddons that are in the middle of a change.
func (h *Hub) ChangingAddons(ctx context.Context, cluster client.ObjectKey) ([]*v1alpha1.ClusterAddon, error) {
	var list v1alpha1.ClusterAddonList
	err := h.listByIndex(ctx, cluster.Namespace, changingIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

func (h *Hub) healthChecks(ctx context.Context, cluster client.ObjectKey) ([]*clusterv1.MachineHealthCheck, error) {
	var list clusterv1.MachineHealthCheckList
	err := h.listByIndex(ctx, cluster.Namespace, clusterIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

// quarantinedHosts returns the IDs of the hosts that are in quarantine in a namespace.
func (h *Hub) quarantinedHosts(ctx context.Context, namespace string) (sets.Set[string], error) {
	var list v1alpha1.HostRecordList
	if err := h.listByIndex(ctx, namespace, quarantineIndex, "true", &list); err != nil {
		return nil, err
	}
	hostIDs := sets.New[string]()
	for _, record := range list.Items {
		hostIDs.Insert(record.Spec.HostID)
	}
	return hostIDs, nil
}

func (h *Hub) listByIndex(ctx context.Context, namespace, index, value string, list client.ObjectList) error {
	options := &client.ListOptions{Namespace: namespace, FieldSelector: fields.OneTermEqualSelector(index, value)}
	err := h.Client.List(ctx, list, options, client.UnsafeDisableDeepCopy)
	return errors.Wrapf(err, "listing %T", list)
}
