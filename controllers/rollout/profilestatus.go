package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

func (p *pass) writeProfileStatuses(ctx context.Context) error {
	var errs []error
	for _, profile := range p.profiles {
		if !reconcile.IsMoving(profile) {
			errs = append(errs, p.writeProfileStatus(ctx, profile))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) writeProfileStatus(ctx context.Context, profile *v1alpha1.AgentProfile) error {
	before := profile.Status
	status, clusters := p.sumUpProfile(profile)
	state := p.profileState(profile, status, clusters)
	status.ObservedGeneration, status.Conditions = profile.Generation, slices.Clone(before.Conditions)
	state.Set(&status.Conditions, profile.Generation)
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	profile.Status = status
	if err := p.Client.Status().Update(ctx, profile); err != nil {
		return errors.Wrapf(client.IgnoreNotFound(err), "writing the status of AgentProfile %s", profile.Name)
	}
	if previous, _ := condition.Get(before.Conditions, before.ObservedGeneration); state.Phase == condition.Stalled && previous.Reason != state.Reason {
		p.Events.Eventf(profile, nil, corev1.EventTypeWarning, state.Reason, "RollOut", "%s", state.Message)
	}
	return nil
}

// sumUpProfile also returns the agent's state in each of the profile's clusters.
func (p *pass) sumUpProfile(profile *v1alpha1.AgentProfile) (status v1alpha1.AgentProfileStatus, clusters condition.Clusters) {
	selector := selection.Compile(&profile.Spec.ClusterSelector)
	for _, in := range p.fleet.installs {
		if !selector.Matches(in.labels) {
			continue
		}
		clusters = append(clusters, in.ClusterState)
		report := in.profileReport(profile.Name)
		if report == nil {
			continue
		}
		if report.Overlap != nil {
			status.Overlaps = append(status.Overlaps, v1alpha1.ClusterOverlap{Cluster: in.Cluster, Overlap: *report.Overlap})
		}
		if report.Rejected() {
			status.Clusters.Rejected++
			continue
		}
		status.Clusters.Applied++
		status.Nodes += report.Nodes
		for _, workload := range in.status.Workloads {
			if workload.Profile == profile.Name {
				status.Pods.Add(workload.PodCounts)
			}
		}
	}
	status.Clusters.Selected = clusters.Len()
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(status.Overlaps, func(a, b v1alpha1.ClusterOverlap) int {
		return cmp.Or(rank[a.Rejected]-rank[b.Rejected], cmp.Compare(a.Cluster, b.Cluster))
	})
	status.Overlaps = status.Overlaps[:min(len(status.Overlaps), v1alpha1.MaxClusterNotes)]
	return status, clusters
}

// profileReport leaves out a rejection under an older revision, which the
// current one may have mended.
func (in install) profileReport(name string) *v1alpha1.ProfileReport {
	if in.status.Agent == nil {
		return nil
	}
	for _, report := range in.status.Agent.Profiles {
		if report.Name == name && (in.upToDate || !report.Rejected()) {
			return &report
		}
	}
	return nil
}

func (p *pass) profileState(profile *v1alpha1.AgentProfile, status v1alpha1.AgentProfileStatus, clusters condition.Clusters) condition.State {
	switch {
	case p.addon == nil || p.addon.GetDeletionTimestamp() != nil:
		return condition.Progressing.Because(v1alpha1.AgentMissingReason, "Waiting for %s: create it, or correct spec.agent", p.ref)
	case p.suspension != "":
		return condition.Unknown.Because(v1alpha1.SuspendedReason, "%s is suspended, so it takes up no change: %s there", p.ref, p.suspension)
	case p.badProfiles[profile.Name] != "":
		return condition.Stalled.Because(v1alpha1.InvalidSpecReason, "It does not fit %s: %s", p.ref, p.badProfiles[profile.Name])
	case p.badInput != nil:
		return condition.Progressing.Because(v1alpha1.WaitingForAgentReason, "%s takes up no change: %s", p.ref, p.badInput.Message)
	case status.Clusters.Rejected > 0:
		first := status.Overlaps[0]
		return condition.Stalled.Because(v1alpha1.ProfileRejectedReason,
			"Rejected in %d of %d clusters. In %s, the older profile %s has Node %s: narrow one of the two nodeSelectors",
			status.Clusters.Rejected, len(clusters), first.Cluster, first.Profile, first.Node)
	case len(clusters) == 0:
		return condition.Ready.Because(v1alpha1.NoClustersSelectedReason, "It selects no Cluster that %s runs in: check both clusterSelectors if it should", p.ref)
	}
	if state, notReady := clusters.NotReady(); notReady {
		return state
	}
	ready := condition.Ready.Because(v1alpha1.ReadyReason, "In effect in %d of %d clusters, and the number of its nodes is %d", len(clusters), len(clusters), status.Nodes)
	if len(status.Overlaps) > 0 {
		first := status.Overlaps[0]
		return condition.Ready.Because(ready.Reason, "%s. In %s, Node %s matches too, and has gone to the older profile %s", ready.Message, first.Cluster, first.Node, first.Profile)
	}
	return ready
}
