package waves

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// maxNamedNodes is how many nodes a gate's evidence names.
const maxNamedNodes = 3

// ReportNodes finds the nodes that have turned unhealthy since a change.
//
// own is the Node condition that the add-on's collector writes, if any. A revision that raises
// it falsely would have healthy machines replaced.
//
// log is what the last call returned. It may be nil, or of another change. Through it, a node
// still counts if it flaps, or was taken away while it was unhealthy.
func ReportNodes(
	nodes []*corev1.Node, change *v1alpha1.Change, own corev1.NodeConditionType, log *v1alpha1.SicknessLog,
) (*v1alpha1.NodeReport, *v1alpha1.SicknessLog) {
	entries := map[string]v1alpha1.SickNode{}
	if log != nil && log.ChangeStartedAt.Equal(&change.StartedAt) {
		for _, entry := range log.Nodes {
			entries[entry.Name] = entry
		}
	}

	report := &v1alpha1.NodeReport{}
	for _, node := range nodes {
		problem := oldestProblem(node, own)
		// A node that is being retired or repaired is cordoned.
		isRetired := problem != nil && problem.Type != own && node.Spec.Unschedulable
		entry, isLogged := entries[node.Name]
		// A replacement may have the name of the node that it replaces.
		isReplacement := isLogged && entry.Since.Before(&node.CreationTimestamp)
		switch {
		case isReplacement || isRetired:
		case isLogged:
			entry.Relapsed = entry.Relapsed || (entry.Recovered && problem != nil)
			entry.Recovered = problem == nil
			entries[node.Name] = entry
		case problem == nil || problem.LastTransitionTime.Before(&change.UnsettledSince):
		case problem.LastTransitionTime.Before(&change.StartedAt):
			report.Recovering++
		case problem.Type == own || wasHealthyBefore(node, problem, change):
			symptom := fmt.Sprintf("%s=%.16s", problem.Type, problem.Status)
			entries[node.Name] = v1alpha1.SickNode{Name: node.Name, Since: problem.LastTransitionTime, Symptom: symptom}
		}
	}

	sickened, recovered := splitEntries(entries)
	describeSickened(report, sickened)
	if len(entries) == 0 {
		return report, nil
	}
	logged := slices.Concat(sickened, recovered)[:min(len(entries), v1alpha1.MaxSickNodes)]
	return report, &v1alpha1.SicknessLog{ChangeStartedAt: change.StartedAt, Nodes: logged}
}

// wasHealthyBefore is false for a new node, which is not Ready at first.
func wasHealthyBefore(node *corev1.Node, problem *corev1.NodeCondition, change *v1alpha1.Change) bool {
	existedBeforeChange := !change.StartedAt.Before(&node.CreationTimestamp)
	return existedBeforeChange && node.CreationTimestamp.Before(&problem.LastTransitionTime)
}

// splitEntries returns the nodes that count against the change, oldest first, and the nodes
// that have recovered for good, newest first.
func splitEntries(entries map[string]v1alpha1.SickNode) (sickened, recovered []v1alpha1.SickNode) {
	oldestFirst := func(a, b v1alpha1.SickNode) int {
		return cmp.Or(a.Since.Compare(b.Since.Time), cmp.Compare(a.Name, b.Name))
	}
	for _, entry := range slices.SortedFunc(maps.Values(entries), oldestFirst) {
		if entry.Recovered && !entry.Relapsed {
			recovered = append(recovered, entry)
		} else {
			sickened = append(sickened, entry)
		}
	}
	slices.Reverse(recovered)
	return sickened, recovered
}

func describeSickened(report *v1alpha1.NodeReport, sickened []v1alpha1.SickNode) {
	var evidence []string
	for _, entry := range sickened {
		report.Sickened++
		if len(evidence) == maxNamedNodes {
			continue
		}
		verb := "got"
		if entry.Relapsed {
			verb = "keeps getting"
		}
		evidence = append(evidence, entry.Name+" "+verb+" "+entry.Symptom)
	}
	report.Evidence = strings.Join(evidence, ", ")
	if len(sickened) > 0 {
		report.SickenedAt = &sickened[0].Since
	}
}

// oldestProblem returns a node's oldest bad condition, or nil.
func oldestProblem(node *corev1.Node, own corev1.NodeConditionType) *corev1.NodeCondition {
	var oldest *corev1.NodeCondition
	for i := range node.Status.Conditions {
		candidate := &node.Status.Conditions[i]
		isOlder := oldest == nil || candidate.LastTransitionTime.Before(&oldest.LastTransitionTime)
		if isOlder && isProblem(candidate, own) {
			oldest = candidate
		}
	}
	return oldest
}

func isProblem(nodeCondition *corev1.NodeCondition, own corev1.NodeConditionType) bool {
	switch nodeCondition.Type {
	case corev1.NodeReady:
		return nodeCondition.Status != corev1.ConditionTrue
	case corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable, own:
		return nodeCondition.Status == corev1.ConditionTrue
	default:
		return false
	}
}
