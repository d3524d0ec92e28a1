package rollout

// A ClusterAddon remembers its Cluster's UIDs, when it was given its revisions, and when a
// removal was called off. All survive a move and are turned back by a restore, so delivery can tell the two apart.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// recordHistory fills that in, in the spec that a place is to have.
func (p *pass) recordHistory(spec *v1alpha1.ClusterAddonSpec, at place) {
	before := at.current
	if before == nil || reconcile.IsLeftOver(before, at.cluster) {
		before = &v1alpha1.ClusterAddon{}
	}
	spec.ClusterUIDs, spec.AssignedAt = before.Spec.ClusterUIDs, before.Spec.AssignedAt
	if !slices.Contains(spec.ClusterUIDs, at.cluster.UID) {
		spec.ClusterUIDs = appendBounded(spec.ClusterUIDs, at.cluster.UID, v1alpha1.MaxClusterUIDs)
	}
	spec.RemovalCalledOffAt = before.Spec.RemovalCalledOffAt
	if before.Spec.Removal != nil && spec.Removal == nil {
		spec.RemovalCalledOffAt = new(metav1.NewMicroTime(time.Now().Truncate(time.Microsecond)))
	}
	if spec.Addon == before.Spec.Addon && spec.Revision == before.Spec.Revision {
		return
	}
	earlier := p.earlierAssignments(before)
	next := time.Now().Truncate(time.Microsecond)
	if last := earlier[len(earlier)-1]; !next.After(last.Time) {
		next = last.Add(time.Microsecond)
	}
	spec.AssignedAt = appendBounded(earlier, metav1.NewMicroTime(next), v1alpha1.MaxAssignments)
}

// earlierAssignments returns the times that the cluster may still have on record.
// Any time before the first counts as known, and there is always a first.
func (p *pass) earlierAssignments(before *v1alpha1.ClusterAddon) []metav1.MicroTime {
	times := before.Spec.AssignedAt
	hasArrived := before.Status.AppliedRevision == before.Spec.Revision && before.Status.ContestedAt == nil
	switch {
	case len(times) > 0 && hasArrived:
		return times[len(times)-1:]
	case len(times) > 0:
		return times
	case before.Spec.Revision != "":
		return []metav1.MicroTime{metav1.NewMicroTime(time.Unix(1, 0))}
	}
	// The hub knows of nothing since it made the current revision. Stored times are cut to seconds.
	history := p.record.Spec.History
	return []metav1.MicroTime{metav1.NewMicroTime(history[len(history)-1].ActivatedAt.Truncate(time.Second).Add(time.Second))}
}

// appendBounded copies the list. A full one loses its second item, since the first matters most.
func appendBounded[T any](list []T, item T, limit int) []T {
	list = append(slices.Clone(list), item)
	if len(list) > limit {
		return slices.Delete(list, 1, 2)
	}
	return list
}
