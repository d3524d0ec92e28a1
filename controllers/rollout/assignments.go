package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// A ClusterAddon remembers its Cluster's UIDs, when it was given its revisions, and when a
// removal was called off. A move keeps these, and a restore turns them back, so delivery can
// tell a move from a restore.

// recordAssignment fills those fields in, in the spec that a target is to have.
func (p *pass) recordAssignment(spec *v1alpha1.ClusterAddonSpec, t target) {
	before := t.current
	if before == nil || reconcile.IsLeftOver(before, t.cluster) {
		before = &v1alpha1.ClusterAddon{}
	}
	now := p.Clock.Now().Truncate(time.Microsecond)

	spec.ClusterUIDs = before.Spec.ClusterUIDs
	if !slices.Contains(spec.ClusterUIDs, t.cluster.UID) {
		spec.ClusterUIDs = appendBounded(spec.ClusterUIDs, t.cluster.UID, v1alpha1.MaxClusterUIDs)
	}

	spec.RemovalCalledOffAt = before.Spec.RemovalCalledOffAt
	if before.Spec.Removal != nil && spec.Removal == nil {
		spec.RemovalCalledOffAt = new(metav1.NewMicroTime(now))
	}

	spec.AssignedAt = before.Spec.AssignedAt
	if spec.Addon == before.Spec.Addon && spec.Revision == before.Spec.Revision {
		return
	}
	earlier := p.earlierAssignments(before)
	assignedAt := now
	if last := earlier[len(earlier)-1]; !assignedAt.After(last.Time) {
		assignedAt = last.Add(time.Microsecond)
	}
	spec.AssignedAt = appendBounded(earlier, metav1.NewMicroTime(assignedAt), v1alpha1.MaxAssignments)
}

// earlierAssignments returns the times that the workload cluster may still have on record.
// The list is never empty, and delivery accepts any time before its first.
func (p *pass) earlierAssignments(before *v1alpha1.ClusterAddon) []metav1.MicroTime {
	times := before.Spec.AssignedAt
	lastHasArrived := before.Status.AppliedRevision == before.Spec.Revision && before.Status.ContestedAt == nil
	switch {
	case len(times) > 0 && lastHasArrived:
		return times[len(times)-1:]
	case len(times) > 0:
		return times
	case before.Spec.Revision != "":
		return []metav1.MicroTime{metav1.NewMicroTime(time.Unix(1, 0))}
	}

	// The hub knows of nothing since it made the current revision. Stored times are cut to seconds.
	history := p.record.Spec.History
	activatedAt := history[len(history)-1].ActivatedAt
	return []metav1.MicroTime{metav1.NewMicroTime(activatedAt.Truncate(time.Second).Add(time.Second))}
}

// appendBounded appends to a copy of list. A full list loses its second item, since the first matters most.
func appendBounded[T any](list []T, item T, limit int) []T {
	list = append(slices.Clone(list), item)
	if len(list) > limit {
		return slices.Delete(list, 1, 2)
	}
	return list
}
