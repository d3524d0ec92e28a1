package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// namedClusters is how many clusters a breaker's notice names.
const namedClusters = 5

// maskingReasons take the place of whatever else an incident waits for.
var maskingReasons = []string{
	"", v1alpha1.ClusterPausedReason, v1alpha1.FrozenReason, v1alpha1.SuspendedReason, v1alpha1.HubErrorReason,
	v1alpha1.PolicyMissingReason, v1alpha1.PolicyNotAllowedReason, v1alpha1.InvalidSpecReason, v1alpha1.ClaimPendingReason,
	v1alpha1.ConnectingReason, v1alpha1.WaitingForControlPlaneReason, v1alpha1.NodesStaleReason, v1alpha1.ReconnectGraceReason,
	v1alpha1.WaitingForVerdictReason, v1alpha1.RecoveringReason, v1alpha1.WaitingForRolloutReason, v1alpha1.TooManyUnhealthyReason,
}

func isMasked(incident *v1alpha1.Remediation) bool {
	reason := state.IncidentCondition(incident).Reason
	return slices.Contains(maskingReasons, reason) || condition.IsCutOff(reason)
}

// isEnforced reports whether an incident is open, and is more than a record of what would be done.
func isEnforced(incident *v1alpha1.Remediation) bool {
	return incident.Spec.EndedAt == nil && incident.Spec.Mode == v1alpha1.ModeEnforce
}

func (o *observation) addIncident(incident *v1alpha1.Remediation) {
	topic := v1alpha1.Topic{Event: v1alpha1.EventIncidentNeedsAPerson, Object: incidentObject(incident)}
	spec := &incident.Spec
	progress := state.IncidentCondition(incident)
	awaitsApproval := progress.Reason == v1alpha1.WaitingForApprovalReason
	hasStepDue := spec.AwaitsAdmission && len(spec.Plan.Steps) > 0

	switch {
	case spec.EndedAt != nil:
		o.endings[topic] = ending{detail: fmt.Sprintf("The incident has ended with the outcome %s.", spec.Outcome)}
	case !isEnforced(incident):
		o.endings[topic] = ending{detail: "Its policy only observes now."}
	case isMasked(incident), state.HeldBy(incident) == v1alpha1.HeldByBreaker:
		// A breaker is one problem of the policy, and not one of each incident.
	case awaitsApproval && !hasStepDue:
		// The step has been admitted, and the status has yet to follow.
	case condition.NeedsAPerson(progress.Reason):
		change := progress.Reason
		if awaitsApproval {
			change += "/" + string(spec.Plan.Steps[0].Action)
		}
		cluster := incidentCluster(incident)
		detail := fmt.Sprintf("Node %s in cluster %s: %s", cmp.Or(spec.NodeName, spec.MachineName), cluster, progress.Message)
		o.problems[topic] = problem{notice: v1alpha1.Notice{Topic: topic, Change: change, Cluster: cluster, Detail: detail}}
	default:
		o.endings[topic] = ending{after: clearFor, detail: "The repair goes on."}
	}
}

// addBreakers adds one problem for each policy, however many clusters its breakers hold.
func (o *observation) addBreakers(incidents []v1alpha1.Remediation) {
	heldByTopic := map[v1alpha1.Topic][]*v1alpha1.Remediation{}
	for i := range incidents {
		incident := &incidents[i]
		if isEnforced(incident) && state.HeldBy(incident) == v1alpha1.HeldByBreaker {
			topic := breakerTopic(incident)
			heldByTopic[topic] = append(heldByTopic[topic], incident)
		}
	}

	for topic, held := range heldByTopic {
		clusterSet := sets.New[string]()
		for _, incident := range held {
			clusterSet.Insert(incidentCluster(incident))
		}
		clusters := sets.List(clusterSet)
		newest := slices.MaxFunc(held, func(a, b *v1alpha1.Remediation) int { return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time) })
		detail := fmt.Sprintf("Repairs hold in %s. %s", listClusters(clusters), state.IncidentCondition(newest).Message)
		o.problems[topic] = problem{notice: v1alpha1.Notice{Topic: topic, Detail: detail}, clusters: clusters}
	}
}

// endBreaker ends a breaker, unless an incident that it may hold does not say what it waits for.
func (o *observation) endBreaker(known v1alpha1.AnnouncedProblem, incidents []v1alpha1.Remediation) {
	end := ending{after: goneFor, detail: "The incidents that it held have been deleted, or moved to another management cluster."}
	clusters := sets.New(known.Clusters...)
	for i := range incidents {
		incident := &incidents[i]
		if breakerTopic(incident) != known.Topic || !clusters.Has(incidentCluster(incident)) {
			continue
		}
		if isEnforced(incident) && isMasked(incident) {
			return
		}
		end = ending{after: clearFor, detail: "Enough nodes have recovered, or somebody has resumed the repairs."}
	}
	o.endings[known.Topic] = end
}

func listClusters(clusters []string) string {
	if len(clusters) <= namedClusters {
		return strings.Join(clusters, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(clusters[:namedClusters], ", "), len(clusters)-namedClusters)
}

func breakerTopic(incident *v1alpha1.Remediation) v1alpha1.Topic {
	policy := incident.Spec.Policy
	object := v1alpha1.TopicObject{Kind: "RemediationPolicy", Namespace: policy.Namespace, Name: policy.Name}
	return v1alpha1.Topic{Event: v1alpha1.EventBreakerOpen, Object: object}
}

func incidentObject(incident *v1alpha1.Remediation) v1alpha1.TopicObject {
	return v1alpha1.TopicObject{Kind: "Remediation", Namespace: incident.Namespace, Name: incident.Name}
}

func incidentCluster(incident *v1alpha1.Remediation) string {
	return incident.Namespace + "/" + incident.Spec.ClusterName
}
