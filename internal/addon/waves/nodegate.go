package waves

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const maxNamedNodes = 3

// ReportNodes judges the nodes. Own is the condition that the add-on's collector keeps, if
// any: a revision that raises it falsely would have healthy machines replaced.
//
// The log, which may be nil or of another change, is the one that it last returned. By
// that, a node still counts if it flaps, or was taken away while it was sick.
func ReportNodes(nodes []*corev1.Node, change *v1alpha1.Change, own corev1.NodeConditionType, log *v1alpha1.SicknessLog) (*v1alpha1.NodeReport, *v1alpha1.SicknessLog) {
	report, known := &v1alpha1.NodeReport{}, map[string]v1alpha1.SickNode{}
	if log != nil && log.ChangeStartedAt.Equal(&change.StartedAt) {
		for _, entry := range log.Nodes {
			known[entry.Name] = entry
		}
	}
	for _, node := range nodes {
		first := firstSickness(node, own)
		entry, logged := known[node.Name]
		// A new node is not Ready at first, and one that is being retired or repaired is cordoned.
		retired := node.Spec.Unschedulable && first != nil && first.Type != own
		switch {
		// A replacement may have the name of the node that it replaces.
		case logged && entry.Since.Before(&node.CreationTimestamp):
		case logged && first == nil:
			entry.Recovered = true
			known[node.Name] = entry
		case logged && !retired:
			entry.Relapsed, entry.Recovered = entry.Relapsed || entry.Recovered, false
			known[node.Name] = entry
		case first == nil || retired || first.LastTransitionTime.Before(&change.UnsettledSince):
		case first.LastTransitionTime.Before(&change.StartedAt):
			report.Recovering++
		case first.Type == own || !change.StartedAt.Before(&node.CreationTimestamp) && node.CreationTimestamp.Before(&first.LastTransitionTime):
			known[node.Name] = v1alpha1.SickNode{Name: node.Name, Since: first.LastTransitionTime, Symptom: fmt.Sprintf("%s=%.16s", first.Type, first.Status)}
		}
	}
	return report, sumUp(report, known, change)
}

func counts(entry v1alpha1.SickNode) bool { return !entry.Recovered || entry.Relapsed }

func sumUp(report *v1alpha1.NodeReport, known map[string]v1alpha1.SickNode, change *v1alpha1.Change) *v1alpha1.SicknessLog {
	var sickened, recovered []v1alpha1.SickNode
	for _, entry := range known {
		if counts(entry) {
			sickened, report.Sickened = append(sickened, entry), report.Sickened+1
		} else {
			recovered = append(recovered, entry)
		}
	}
	oldestFirst := func(a, b v1alpha1.SickNode) int {
		return cmp.Or(a.Since.Compare(b.Since.Time), cmp.Compare(a.Name, b.Name))
	}
	slices.SortFunc(sickened, oldestFirst)
	slices.SortFunc(recovered, func(a, b v1alpha1.SickNode) int { return oldestFirst(b, a) })
	var told []string
	for _, entry := range sickened[:min(len(sickened), maxNamedNodes)] {
		told = append(told, entry.Name+map[bool]string{false: " got ", true: " keeps getting "}[entry.Relapsed]+entry.Symptom)
	}
	if report.Evidence = strings.Join(told, ", "); len(sickened) > 0 {
		report.SickenedAt = &sickened[0].Since
	}
	if len(known) == 0 {
		return nil
	}
	return &v1alpha1.SicknessLog{ChangeStartedAt: change.StartedAt, Nodes: slices.Concat(sickened, recovered)[:min(len(known), v1alpha1.MaxSickNodes)]}
}

// firstSickness returns a node's oldest bad condition, or nil.
func firstSickness(node *corev1.Node, own corev1.NodeConditionType) (first *corev1.NodeCondition) {
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		isProblem := slices.Contains([]corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable, own}, condition.Type)
		bad := condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue || isProblem && condition.Status == corev1.ConditionTrue
		if bad && (first == nil || condition.LastTransitionTime.Before(&first.LastTransitionTime)) {
			first = condition
		}
	}
	return first
}
