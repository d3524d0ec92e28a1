// Package status reads a hub once, and says how its fleet stands and why. It needs no manager.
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
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// leaseLapse is twice a Lease's duration, to allow for this machine's clock.
const leaseLapse = 30 * time.Second

// Source is a hub, or one namespace of it.
type Source struct {
	Reader client.Reader
	Kinds  []addon.Kind
	// Namespace is "" for all.
	Namespace, ManagerNamespace string
}

// Fleet is what a Source held at one time.
type Fleet struct {
	Source
	Now     time.Time
	Manager Manager
	// Hub is the manager's Namespace.
	Hub      *corev1.Namespace
	Clusters []*Cluster
	// Addons and Policies include those in the manager's namespace, unless PlatformHidden.
	Addons         []Addon
	Policies       []*state.Candidate
	PlatformHidden bool
	Incidents      []*v1alpha1.Remediation
}

// Addon is one of any kind.
type Addon struct {
	v1alpha1.Addon
	Kind addon.Kind
}

// Reference names it.
func (a Addon) Reference() v1alpha1.AddonReference { return a.Kind.Reference(a.Addon) }

// Slot returns its slot.
func (a Addon) Slot() string { return a.Kind.SlotOf(a.Addon) }

// Cluster is one with all that belongs to it.
type Cluster struct {
	*state.ClusterPolicy
	Slots    []*v1alpha1.ClusterAddon
	Machines []*clusterv1.Machine
	pools    []*clusterv1.MachinePool
}

// Key names it.
func (c *Cluster) Key() client.ObjectKey { return client.ObjectKeyFromObject(c.Cluster) }

func (c *Cluster) nodes() int { return len(diagnosis.SubjectsOf(c.Machines, c.pools, nil)) }

// ManagerState says whether statuses are being kept.
type ManagerState string

// The states. It is Unknown to whoever may not read the Lease.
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

// Manager reads the Lease.
func (s Source) Manager(ctx context.Context) (Manager, error) {
	var lease coordinationv1.Lease
	err := s.Reader.Get(ctx, client.ObjectKey{Namespace: s.ManagerNamespace, Name: v1alpha1.LeaseName}, &lease)
	m := Manager{State: NotRunning, Leader: ptr.Deref(lease.Spec.HolderIdentity, "")}
	if apierrors.IsForbidden(err) {
		return Manager{State: Unknown}, nil
	} else if renewed := lease.Spec.RenewTime; renewed != nil {
		if m.LastSeen = new(metav1.NewTime(renewed.Time)); m.Leader != "" && time.Since(renewed.Time) < leaseLapse {
			m.State = Running
		}
	}
	return m, errors.WithStack(client.IgnoreNotFound(err))
}

// Addons lists those of every kind in a namespace, or in all for "".
func (s Source) Addons(ctx context.Context, namespace string) (found []Addon, _ error) {
	for _, kind := range s.Kinds {
		list, _ := kind.NewList().(client.ObjectList)
		if err := s.Reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, errors.WithStack(err)
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error { // It is a list.
			addon, _ := item.(v1alpha1.Addon)
			found = append(found, Addon{addon, kind})
			return nil
		})
	}
	return found, nil
}

// Load reads the fleet.
func (s Source) Load(ctx context.Context) (_ *Fleet, err error) {
	f := &Fleet{Source: s, Now: time.Now()}
	if err := f.loadSpecs(ctx, s.Namespace); err != nil {
		return nil, err
	}
	if s.Namespace != "" && s.Namespace != s.ManagerNamespace {
		if err := f.loadSpecs(ctx, s.ManagerNamespace); apierrors.IsForbidden(err) {
			f.PlatformHidden = true
		} else if err != nil {
			return nil, err
		}
	}
	if f.Manager, err = s.Manager(ctx); err != nil {
		return nil, err
	}
	if f.Hub, err = s.namespace(ctx, s.ManagerNamespace); err != nil {
		return nil, err
	}
	return f, f.loadClusters(ctx)
}

func (f *Fleet) loadSpecs(ctx context.Context, namespace string) error {
	found, err := f.Source.Addons(ctx, namespace)
	if f.Addons = append(f.Addons, found...); err != nil {
		return err
	}
	var policies v1alpha1.RemediationPolicyList
	err = f.Reader.List(ctx, &policies, client.InNamespace(namespace))
	for _, policy := range state.Pointers(policies.Items) {
		f.Policies = append(f.Policies, selection.NewCandidate(policy, false, f.ManagerNamespace))
	}
	return errors.WithStack(err)
}

// namespace returns one with only its name to whoever may not read it.
func (s Source) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
	if err := s.Reader.Get(ctx, client.ObjectKey{Name: name}, namespace); client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return nil, errors.WithStack(err)
	}
	return namespace, nil
}

func (f *Fleet) loadClusters(ctx context.Context) (err error) {
	var (
		clusters  clusterv1.ClusterList
		machines  clusterv1.MachineList
		pools     clusterv1.MachinePoolList
		checks    clusterv1.MachineHealthCheckList
		slots     v1alpha1.ClusterAddonList
		incidents v1alpha1.RemediationList
		group     errgroup.Group
	)
	for _, list := range []client.ObjectList{&clusters, &machines, &pools, &checks, &slots, &incidents} {
		group.Go(func() error { return errors.WithStack(f.Reader.List(ctx, list, client.InNamespace(f.Namespace))) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	byKey, namespaces := map[client.ObjectKey]*Cluster{}, map[string]*corev1.Namespace{}
	for _, cluster := range state.Pointers(clusters.Items) {
		if namespaces[cluster.Namespace] == nil {
			if namespaces[cluster.Namespace], err = f.namespace(ctx, cluster.Namespace); err != nil {
				return err
			}
		}
		c := &Cluster{ClusterPolicy: &state.ClusterPolicy{Cluster: cluster, Namespace: namespaces[cluster.Namespace]}}
		f.Clusters, byKey[c.Key()] = append(f.Clusters, c), c
	}
	strays := &Cluster{ClusterPolicy: &state.ClusterPolicy{}}
	of := func(object client.Object, cluster string) *Cluster {
		return cmp.Or(byKey[client.ObjectKey{Namespace: object.GetNamespace(), Name: cluster}], strays)
	}
	for _, machine := range state.Pointers(machines.Items) {
		c := of(machine, machine.Spec.ClusterName)
		c.Machines = append(c.Machines, machine)
	}
	for _, pool := range state.Pointers(pools.Items) {
		c := of(pool, pool.Spec.ClusterName)
		c.pools = append(c.pools, pool)
	}
	for _, check := range state.Pointers(checks.Items) {
		c := of(check, check.Spec.ClusterName)
		c.Checks = append(c.Checks, check)
	}
	for _, slot := range state.Pointers(slots.Items) {
		c := of(slot, slot.Spec.ClusterName)
		c.Slots = append(c.Slots, slot)
	}
	f.Incidents = state.Pointers(incidents.Items)
	slices.SortStableFunc(f.Incidents, func(a, b *v1alpha1.Remediation) int { return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time) })
	for _, incident := range f.Incidents {
		if c := of(incident, incident.Spec.ClusterName); incident.Spec.EndedAt == nil {
			c.Open = append(c.Open, incident)
		}
	}
	for _, c := range f.Clusters {
		c.Settle(f.Policies, f.Hub)
	}
	return nil
}
