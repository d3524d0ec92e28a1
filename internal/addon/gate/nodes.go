package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// maxNamedNodes is how many nodes a gate's evidence names.
const maxNamedNodes = 3

// alwaysCounted are the conditions of the kubelet and of Fleetwright's collectors.
var alwaysCounted = []corev1.NodeConditionType{
	corev1.NodeReady,
	corev1.NodeMemoryPressure,
	corev1.NodeDiskPressure,
	corev1.NodePIDPressure,
	corev1.NodeNetworkUnavailable,
	v1alpha1.GPUFaultCondition,
	v1alpha1.InletOverheatCondition,
}

// NodeCheck is one look at a cluster's nodes during a change.
type NodeCheck struct {
	Nodes    []*corev1.Node
	Baseline *Baseline
	Rollout  *v1alpha1.Rollout
	// Signals are the conditions that repair rules name.
	Signals []corev1.NodeConditionType
	// Own is the condition that the add-on's collector writes, if any. A revision that raises it
	// falsely would have healthy machines replaced, so it counts on new and cordoned nodes too.
	Own corev1.NodeConditionType
	// Log is what the last check returned. It may be nil, or of another change. Through it, a node
	// still counts if it flaps, or was taken away while it was unhealthy.
	Log *v1alpha1.SicknessLog
	Now time.Time
}

// Report finds the nodes that have turned unhealthy since the change.
func (c NodeCheck) Report() (*v1alpha1.NodeReport, *v1alpha1.SicknessLog) {
	startedAt := metav1.NewTime(c.Baseline.StartedAt)
	entries := map[string]v1alpha1.SickNode{}
	if c.Log != nil && c.Log.ChangeStartedAt.Equal(&startedAt) {
		for _, entry := range c.Log.Nodes {
			entries[entry.Name] = entry
		}
	}

	known := c.Baseline.problemsByID()
	counted := slices.Concat(alwaysCounted, c.Signals, conditionTypes(c.Rollout.NodeConditions))
	report := &v1alpha1.NodeReport{Gates: c.countForGates(known)}
	for _, node := range c.Nodes {
		problem := c.newProblem(node, counted, known)
		entry, isLogged := entries[node.Name]
		// A replacement may have the name of the node that it replaces.
		isReplacement := isLogged && entry.UID != "" && entry.UID != node.UID
		switch {
		case isReplacement || c.isRetired(node, problem):
		case isLogged:
			entry.Relapsed = entry.Relapsed || (entry.Recovered && problem != nil)
			entry.Recovered = problem == nil
			entries[node.Name] = entry
		case problem != nil:
			since := metav1.NewTime(c.Now).Rfc3339Copy()
			entries[node.Name] = v1alpha1.SickNode{Name: node.Name, UID: node.UID, Since: since, Symptom: symptomOf(problem)}
		case isRecovering(node, counted, known):
			report.Recovering++
		}
	}

	c.describeSuspects(report, counted, known)
	sickened, recovered := splitEntries(entries)
	describeSickened(report, sickened)
	if len(entries) == 0 {
		return report, nil
	}
	logged := slices.Concat(sickened, recovered)[:min(len(entries), v1alpha1.MaxSickNodes)]
	return report, &v1alpha1.SicknessLog{ChangeStartedAt: startedAt, Nodes: logged}
}

// newProblem returns a counted condition that a node has got since the change, or nil.
func (c NodeCheck) newProblem(node *corev1.Node, counted []corev1.NodeConditionType, known map[problemID]KnownProblem) *corev1.NodeCondition {
	// A new node is not Ready at first, and a node that was down may get any condition.
	isExcused := !c.Baseline.has(node)
	if ready := readyCondition(node); ready != nil && isRaised(ready) {
		_, wasDown := known[idOf(node, ready)]
		isExcused = isExcused || wasDown
	}

	var found *corev1.NodeCondition
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		if !isRaised(condition) || !slices.Contains(counted, condition.Type) {
			continue
		}
		_, isKnown := known[idOf(node, condition)]
		switch {
		case isKnown:
		case condition.Type == c.Own:
			return condition
		case !isExcused && found == nil:
			found = condition
		}
	}
	return found
}

// isRetired reports whether an unhealthy node is being taken away or repaired.
func (c NodeCheck) isRetired(node *corev1.Node, problem *corev1.NodeCondition) bool {
	return problem != nil && problem.Type != c.Own && node.Spec.Unschedulable
}

// isRecovering reports whether a node is still unhealthy from the previous change.
func isRecovering(node *corev1.Node, counted []corev1.NodeConditionType, known map[problemID]KnownProblem) bool {
	return !node.Spec.Unschedulable && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		isProblem := isRaised(&condition) && slices.Contains(counted, condition.Type)
		return isProblem && known[idOf(node, &condition)].IsFromEarlierChange
	})
}

// describeSuspects counts the nodes that an earlier change may have left with a condition that any gate watches.
func (c NodeCheck) describeSuspects(report *v1alpha1.NodeReport, counted []corev1.NodeConditionType, known map[problemID]KnownProblem) {
	for _, g := range c.Rollout.Gates {
		if !g.ObserveOnly {
			counted = slices.Concat(counted, conditionTypes(g.NodeConditions))
		}
	}
	var suspects []v1alpha1.SickNode
	for _, node := range c.Nodes {
		index := slices.IndexFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			isProblem := isRaised(&condition) && slices.Contains(counted, condition.Type)
			return isProblem && known[idOf(node, &condition)].IsSuspect
		})
		if index >= 0 && !node.Spec.Unschedulable {
			suspects = append(suspects, v1alpha1.SickNode{Name: node.Name, Symptom: symptomOf(&node.Status.Conditions[index])})
		}
	}
	report.Suspect, report.SuspectEvidence = summarize(suspects)
}

// summarize counts nodes, and names the first few by name.
func summarize(nodes []v1alpha1.SickNode) (count int32, evidence string) {
	slices.SortFunc(nodes, func(a, b v1alpha1.SickNode) int { return cmp.Compare(a.Name, b.Name) })
	var report v1alpha1.NodeReport
	describeSickened(&report, nodes)
	return report.Sickened, report.Evidence
}

// countForGates counts, for each gate of the type nodeConditions, the nodes that have one of its conditions.
func (c NodeCheck) countForGates(known map[problemID]KnownProblem) []v1alpha1.NodeGateCount {
	var counts []v1alpha1.NodeGateCount
	for _, g := range c.Rollout.Gates {
		if len(g.NodeConditions) == 0 {
			continue
		}
		counted := conditionTypes(g.NodeConditions)
		var sickened []v1alpha1.SickNode
		for _, node := range c.Nodes {
			problem := c.newProblem(node, counted, known)
			if problem != nil && !c.isRetired(node, problem) {
				sickened = append(sickened, v1alpha1.SickNode{Name: node.Name, Symptom: symptomOf(problem)})
			}
		}
		count, evidence := summarize(sickened)
		counts = append(counts, v1alpha1.NodeGateCount{Name: g.Name, Sickened: count, Evidence: evidence})
	}
	return counts
}

func conditionTypes(names []string) []corev1.NodeConditionType {
	types := make([]corev1.NodeConditionType, len(names))
	for i, name := range names {
		types[i] = corev1.NodeConditionType(name)
	}
	return types
}

func symptomOf(problem *corev1.NodeCondition) string {
	return fmt.Sprintf("%s=%.16s", problem.Type, problem.Status)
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
