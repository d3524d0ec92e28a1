// Package status reads a hub once, and reports the state of its fleet with the reasons for it.
// It is what the commands status and explain print, and it works without a running manager.
package status

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Fleet is what a Source held at one time.
type Fleet struct {
	Source
	Now     time.Time
	Manager Manager
	// Hub is the manager's Namespace, whose annotation freezes the whole hub.
	Hub      *corev1.Namespace
	Clusters []*Cluster
	// Addons and Policies include the objects in the manager's namespace, unless PlatformHidden is true.
	Addons   []Addon
	Policies []*state.Candidate
	// PlatformHidden is true if the user may not read the manager's namespace.
	PlatformHidden bool
	// Incidents has the open and the ended incidents, oldest first.
	Incidents []*v1alpha1.Remediation
}

// Addon is an add-on of any kind.
type Addon struct {
	v1alpha1.Addon
	Kind addon.Kind
}

// Reference returns the add-on's kind, namespace and name.
func (a Addon) Reference() v1alpha1.AddonReference { return a.Kind.Reference(a.Addon) }

// Slot returns the slot that the add-on fills in a cluster.
func (a Addon) Slot() string { return a.Kind.SlotOf(a.Addon) }

// reportedState returns the add-on's Ready condition.
func (a Addon) reportedState() condition.State {
	return reportedState(a.GetAddonStatus().Conditions, a.GetGeneration())
}

// Cluster is a Cluster with all the objects that belong to it.
type Cluster struct {
	*state.ClusterPolicy
	Slots    []*v1alpha1.ClusterAddon
	Machines []*clusterv1.Machine
	pools    []*clusterv1.MachinePool
}

// Key returns the Cluster's namespace and name.
func (c *Cluster) Key() client.ObjectKey { return client.ObjectKeyFromObject(c.Cluster) }

// Machine returns the Machine with this name, or nil.
func (c *Cluster) Machine(name string) *clusterv1.Machine {
	for _, machine := range c.Machines {
		if machine.Name == name {
			return machine
		}
	}
	return nil
}

// slot returns the ClusterAddon of the slot with this name, or nil.
func (c *Cluster) slot(name string) *v1alpha1.ClusterAddon {
	for _, slot := range c.Slots {
		if slot.Spec.Slot == name {
			return slot
		}
	}
	return nil
}

// noteIn returns the first of a status's notes that is about this Cluster, or nil.
func (c *Cluster) noteIn(notes []v1alpha1.ClusterNote) *v1alpha1.ClusterNote {
	key := c.Key().String()
	for i := range notes {
		if notes[i].Cluster == key {
			return &notes[i]
		}
	}
	return nil
}

// nodeCount counts the Machines, and the nodes of MachinePools that have no Machines.
func (c *Cluster) nodeCount() int { return len(diagnosis.SubjectsOf(c.Machines, c.pools, nil)) }

// unhealthyNodes names, in order, the Machines that fail a health check, are not Ready or have an open incident.
// A node that has no Machine goes by its Node's name.
func (c *Cluster) unhealthyNodes() []string {
	var names []string
	for _, machine := range c.Machines {
		if machine.DeletionTimestamp != nil {
			continue
		}
		failsCheck := conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
		isNotReady := machine.Status.NodeRef.IsDefined() && conditions.IsFalse(machine, clusterv1.MachineNodeReadyCondition)
		if failsCheck || isNotReady {
			names = append(names, machine.Name)
		}
	}

	for _, incident := range c.OpenIncidents {
		// An incident that awaits a replacement has no Machine any more.
		if incident.Spec.Replacement == nil {
			names = append(names, nodeNameOf(incident))
		}
	}

	slices.Sort(names)
	return slices.Compact(names)
}

// nodeNameOf returns the name of an incident's Machine, or else of its Node.
func nodeNameOf(incident *v1alpha1.Remediation) string {
	return cmp.Or(incident.Spec.MachineName, incident.Spec.NodeName)
}
