package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// leaseLapse is how old the manager's Lease may be. It is twice the Lease's duration, to allow for the local clock.
const leaseLapse = 30 * time.Second

// Source is a hub, or one namespace of it.
type Source struct {
	Reader client.Reader
	Kinds  []addon.Kind
	// Namespace is the namespace to read, or "" for all.
	Namespace        string
	ManagerNamespace string
}

// ManagerState says whether a manager keeps the statuses up to date.
type ManagerState string

// The states of the manager. It is Unknown to a user who may not read the Lease.
const (
	Running    ManagerState = "Running"
	NotRunning ManagerState = "NotRunning"
	Unknown    ManagerState = "Unknown"
)

// Manager is what the leader's Lease says.
type Manager struct {
	State    ManagerState `json:"state"`
	Leader   string       `json:"leader,omitempty"`
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
}

// Manager reads the leader's Lease. After an error the state is NotRunning.
func (s Source) Manager(ctx context.Context) (Manager, error) {
	var lease coordinationv1.Lease
	err := s.Reader.Get(ctx, client.ObjectKey{Namespace: s.ManagerNamespace, Name: v1alpha1.LeaseName}, &lease)
	if apierrors.IsForbidden(err) {
		return Manager{State: Unknown}, nil
	}
	if err != nil {
		return Manager{State: NotRunning}, errors.WithStack(client.IgnoreNotFound(err))
	}

	manager := Manager{State: NotRunning, Leader: ptr.Deref(lease.Spec.HolderIdentity, "")}
	if manager.Leader == shard.VacantLeader {
		manager.Leader = ""
	}
	renewedAt := lease.Spec.RenewTime
	if renewedAt == nil {
		return manager, nil
	}
	manager.LastSeen = new(metav1.NewTime(renewedAt.Time))
	if manager.Leader != "" && time.Since(renewedAt.Time) < leaseLapse {
		manager.State = Running
	}
	return manager, nil
}

// Addons lists the add-ons of every kind in a namespace, or in all namespaces for "".
func (s Source) Addons(ctx context.Context, namespace string) ([]Addon, error) {
	var addons []Addon
	for _, kind := range s.Kinds {
		list, _ := kind.NewList().(client.ObjectList)
		if err := s.Reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, errors.WithStack(err)
		}

		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		for _, item := range items {
			object, _ := item.(v1alpha1.Addon)
			addons = append(addons, Addon{Addon: object, Kind: kind})
		}
	}
	return addons, nil
}

// Load reads the fleet.
func (s Source) Load(ctx context.Context) (*Fleet, error) {
	f := &Fleet{Source: s, Now: time.Now()}
	if err := f.loadAddonsAndPolicies(ctx, s.Namespace); err != nil {
		return nil, err
	}

	// The add-ons and the policies in the manager's namespace reach every other namespace.
	if s.Namespace != "" && s.Namespace != s.ManagerNamespace {
		err := f.loadAddonsAndPolicies(ctx, s.ManagerNamespace)
		if apierrors.IsForbidden(err) {
			f.PlatformHidden = true
		} else if err != nil {
			return nil, err
		}
	}

	var err error
	f.Manager, err = s.Manager(ctx)
	if err != nil {
		return nil, err
	}
	f.Hub, err = s.getNamespace(ctx, s.ManagerNamespace)
	if err != nil {
		return nil, err
	}
	if err := f.loadClusters(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Fleet) loadAddonsAndPolicies(ctx context.Context, namespace string) error {
	addons, err := f.Source.Addons(ctx, namespace)
	if err != nil {
		return err
	}
	f.Addons = append(f.Addons, addons...)

	var policies v1alpha1.RemediationPolicyList
	if err := f.Reader.List(ctx, &policies, client.InNamespace(namespace)); err != nil {
		return errors.WithStack(err)
	}
	for i := range policies.Items {
		f.Policies = append(f.Policies, selection.NewCandidate(&policies.Items[i], false, f.ManagerNamespace))
	}
	return nil
}

// getNamespace reads a Namespace. If it is missing or the user may not read it, the result has only its name.
func (s Source) getNamespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   name,
		Labels: map[string]string{corev1.LabelMetadataName: name},
	}}
	err := s.Reader.Get(ctx, client.ObjectKey{Name: name}, namespace)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return nil, errors.WithStack(err)
	}
	return namespace, nil
}

// clusterObjects has the Clusters of a Source, and the objects that belong to Clusters.
type clusterObjects struct {
	clusters  clusterv1.ClusterList
	machines  clusterv1.MachineList
	pools     clusterv1.MachinePoolList
	checks    clusterv1.MachineHealthCheckList
	slots     v1alpha1.ClusterAddonList
	incidents v1alpha1.RemediationList
}

func (s Source) listClusterObjects(ctx context.Context) (*clusterObjects, error) {
	all := &clusterObjects{}
	lists := []client.ObjectList{&all.clusters, &all.machines, &all.pools, &all.checks, &all.slots, &all.incidents}

	var group errgroup.Group
	for _, list := range lists {
		group.Go(func() error {
			return s.Reader.List(ctx, list, client.InNamespace(s.Namespace))
		})
	}
	return all, errors.WithStack(group.Wait())
}

func (f *Fleet) loadClusters(ctx context.Context) error {
	all, err := f.listClusterObjects(ctx)
	if err != nil {
		return err
	}

	namespaces := map[string]*corev1.Namespace{}
	for i := range all.clusters.Items {
		cluster := &all.clusters.Items[i]
		if namespaces[cluster.Namespace] == nil {
			namespace, err := f.getNamespace(ctx, cluster.Namespace)
			if err != nil {
				return err
			}
			namespaces[cluster.Namespace] = namespace
		}
		policy := &state.ClusterPolicy{Cluster: cluster, Namespace: namespaces[cluster.Namespace]}
		f.Clusters = append(f.Clusters, &Cluster{ClusterPolicy: policy})
	}

	f.Incidents = state.Pointers(all.incidents.Items)
	slices.SortStableFunc(f.Incidents, func(a, b *v1alpha1.Remediation) int {
		return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time)
	})

	f.assignToClusters(all)
	for _, c := range f.Clusters {
		c.Resolve(f.Policies, f.Hub)
	}
	return nil
}

// assignToClusters gives each Cluster its objects. Objects whose Cluster is gone are dropped.
func (f *Fleet) assignToClusters(all *clusterObjects) {
	byKey := map[client.ObjectKey]*Cluster{}
	for _, c := range f.Clusters {
		byKey[c.Key()] = c
	}
	dropped := &Cluster{ClusterPolicy: &state.ClusterPolicy{}}
	find := func(namespace, name string) *Cluster {
		return cmp.Or(byKey[client.ObjectKey{Namespace: namespace, Name: name}], dropped)
	}

	for _, machine := range state.Pointers(all.machines.Items) {
		c := find(machine.Namespace, machine.Spec.ClusterName)
		c.Machines = append(c.Machines, machine)
	}
	for _, pool := range state.Pointers(all.pools.Items) {
		c := find(pool.Namespace, pool.Spec.ClusterName)
		c.pools = append(c.pools, pool)
	}
	for _, check := range state.Pointers(all.checks.Items) {
		c := find(check.Namespace, check.Spec.ClusterName)
		c.Checks = append(c.Checks, check)
	}
	for _, slot := range state.Pointers(all.slots.Items) {
		c := find(slot.Namespace, slot.Spec.ClusterName)
		c.Slots = append(c.Slots, slot)
	}
	for _, incident := range f.Incidents {
		if incident.Spec.EndedAt == nil {
			c := find(incident.Namespace, incident.Spec.ClusterName)
			c.OpenIncidents = append(c.OpenIncidents, incident)
		}
	}
}
