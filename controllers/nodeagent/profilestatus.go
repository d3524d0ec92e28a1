package nodeagent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// WriteStatus stores the status of each profile.
func (a *agentProfiles) WriteStatus(ctx context.Context, report extension.Report) error {
	writer := reconcile.StatusWriter{Client: a.hub.Client, Events: a.hub.Events, Action: "RollOut"}
	var errs []error
	for _, profile := range a.profiles {
		if reconcile.IsMoving(profile) {
			continue
		}
		before := profile.DeepCopy()
		status, clusters := sumUpProfile(profile, report.Installs)
		status.ObservedGeneration = profile.Generation
		status.Conditions = profile.Status.Conditions
		profile.Status = status

		err := writer.Write(ctx, reconcile.StatusUpdate{
			Before:     before,
			Object:     profile,
			Conditions: &profile.Status.Conditions,
			State:      a.profileState(profile, report, clusters),
		})
		errs = append(errs, errors.Wrapf(err, "AgentProfile %s", profile.Name))
	}
	return kerrors.NewAggregate(errs)
}

// sumUpProfile returns a profile's counts, and the agent's state in each cluster that the profile selects.
func sumUpProfile(profile *v1alpha1.AgentProfile, installs []extension.Install) (v1alpha1.AgentProfileStatus, condition.Clusters) {
	var status v1alpha1.AgentProfileStatus
	var clusters condition.Clusters
	selector := selection.Compile(&profile.Spec.ClusterSelector)
	for _, install := range installs {
		if selector.Matches(install.Labels) {
			clusters = append(clusters, install.ClusterState)
			addInstall(&status, profile.Name, install)
		}
	}
	status.Clusters.Selected = clusters.Len()

	slices.SortFunc(status.Overlaps, rejectedFirst)
	status.Overlaps = status.Overlaps[:min(len(status.Overlaps), v1alpha1.MaxClusterNotes)]
	return status, clusters
}

func addInstall(status *v1alpha1.AgentProfileStatus, profile string, install extension.Install) {
	report := profileReport(install, profile)
	if report == nil {
		return
	}
	if report.Overlap != nil {
		status.Overlaps = append(status.Overlaps, v1alpha1.ClusterOverlap{Cluster: install.Cluster, Overlap: *report.Overlap})
	}
	if report.Rejected() {
		status.Clusters.Rejected++
		return
	}

	status.Clusters.Applied++
	status.Nodes += report.Nodes
	for _, workload := range install.Status.Workloads {
		if workload.Profile == profile {
			status.Pods.Add(workload.PodCounts)
		}
	}
}

func rejectedFirst(a, b v1alpha1.ClusterOverlap) int {
	switch {
	case a.Rejected == b.Rejected:
		return cmp.Compare(a.Cluster, b.Cluster)
	case a.Rejected:
		return -1
	}
	return 1
}

// profileReport returns what a cluster says of a profile, or nil. It leaves out a rejection
// under an older revision, which the current revision may have mended.
func profileReport(install extension.Install, profile string) *v1alpha1.ProfileReport {
	if install.Status.Agent == nil {
		return nil
	}
	for _, report := range install.Status.Agent.Profiles {
		isOldRejection := report.Rejected() && !install.UpToDate
		if report.Name == profile && !isOldRejection {
			return &report
		}
	}
	return nil
}

func (a *agentProfiles) profileState(profile *v1alpha1.AgentProfile, report extension.Report, clusters condition.Clusters) condition.State {
	status := &profile.Status
	switch {
	case !report.Exists:
		return condition.Progressing.Because(v1alpha1.AgentMissingReason, "Waiting for %s: create it, or correct spec.agent", a.agent)
	case report.Suspension != "":
		return condition.Unknown.Because(v1alpha1.SuspendedReason, "%s is suspended, so it takes up no change: %s there", a.agent, report.Suspension)
	case report.Refused[profile.Name] != "":
		return condition.Stalled.Because(v1alpha1.InvalidSpecReason, "It does not fit %s: %s", a.agent, report.Refused[profile.Name])
	case report.BadInput != nil:
		return condition.Progressing.Because(v1alpha1.WaitingForAgentReason, "%s takes up no change: %s", a.agent, report.BadInput.Message)
	case status.Clusters.Rejected > 0:
		first := status.Overlaps[0]
		return condition.Stalled.Because(v1alpha1.ProfileRejectedReason,
			"Rejected in %d of %d clusters. In %s, the older profile %s has Node %s: narrow one of the two nodeSelectors",
			status.Clusters.Rejected, len(clusters), first.Cluster, first.Profile, first.Node)
	case len(clusters) == 0:
		return condition.Ready.Because(v1alpha1.NoClustersSelectedReason, "It selects no Cluster that %s runs in: check both clusterSelectors if it should", a.agent)
	}
	if worst, notReady := clusters.NotReady(); notReady {
		return worst
	}

	message := fmt.Sprintf("In effect in %d of %d clusters, and the number of its nodes is %d", len(clusters), len(clusters), status.Nodes)
	if len(status.Overlaps) > 0 {
		first := status.Overlaps[0]
		message += fmt.Sprintf(". In %s, Node %s matches too, and has gone to the older profile %s", first.Cluster, first.Node, first.Profile)
	}
	return condition.Ready.Because(v1alpha1.ReadyReason, "%s", message)
}
