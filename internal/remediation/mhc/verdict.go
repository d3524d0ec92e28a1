// Package mhc evaluates a MachineHealthCheck as Cluster API's controller does.
// It is pure: objects and a time go in, and verdicts come out.
package mhc

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// Outcome is how a Machine does in a health check. A greater outcome is worse, and outranks a lesser outcome.
type Outcome int

const (
	// Healthy means that the Machine has a Node, is not being deleted, and has no timeout running.
	Healthy Outcome = iota
	// Undecided means neither healthy nor unhealthy. Nothing is written on such a Machine,
	// but triggerIf counts it as unhealthy.
	Undecided
	// Unhealthy means that the Machine has failed a check.
	Unhealthy
)

// Verdict is the outcome for one Machine, with its cause.
type Verdict struct {
	Outcome Outcome
	// Reason is for the v1beta2 condition of an unhealthy Machine.
	Reason string
	// LegacyReason is for the v1beta1 condition of an unhealthy Machine.
	LegacyReason string
	Message      string
	// Deadline is when a running timeout will make the Machine unhealthy, or zero.
	Deadline time.Time
}

// Subject is a Machine with what is known of its Node.
type Subject struct {
	Machine *clusterv1.Machine
	Node    *corev1.Node
	// NodeGone is true if the Machine names a Node that the cluster does not have.
	NodeGone bool
}

// Judge runs the checks of a MachineHealthCheck on one Machine.
func Judge(checks clusterv1.MachineHealthCheckChecks, cluster *clusterv1.Cluster, subject Subject, now time.Time) Verdict {
	machine := subject.Machine
	e := evaluation{now: now}

	if metav1.HasAnnotation(machine.ObjectMeta, clusterv1.RemediateMachineAnnotation) {
		e.fail(clusterv1.MachineHealthCheckHasRemediateAnnotationReason, clusterv1.HasRemediateMachineAnnotationV1Beta1Reason,
			"The Machine has the annotation "+clusterv1.RemediateMachineAnnotation)
	} else if isClusterReadyFor(cluster, machine) {
		// The first failure gives the reason, so the Machine's conditions outrank the Node's.
		e.checkMachineConditions(checks, machine)
		e.checkNode(checks, cluster, subject)
	}

	if len(e.failures) > 0 {
		return Verdict{
			Outcome:      Unhealthy,
			Reason:       e.reason,
			LegacyReason: e.legacyReason,
			Message:      strings.Join(e.failures, "; "),
		}
	}
	isTimeoutRunning := !e.deadline.IsZero()
	if isTimeoutRunning || subject.Node == nil || machine.DeletionTimestamp != nil {
		return Verdict{Outcome: Undecided, Deadline: e.deadline}
	}
	return Verdict{Outcome: Healthy}
}

// isClusterReadyFor reports whether a Cluster has come far enough for this Machine to be checked.
func isClusterReadyFor(cluster *clusterv1.Cluster, machine *clusterv1.Machine) bool {
	if !conditions.IsTrue(cluster, clusterv1.ClusterInfrastructureReadyCondition) {
		return false
	}
	_, isControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
	return isControlPlane || conditions.IsTrue(cluster, clusterv1.ClusterControlPlaneInitializedCondition)
}

// evaluation collects what the checks find on one Machine.
type evaluation struct {
	now time.Time
	// reason and legacyReason belong to the first failure.
	reason       string
	legacyReason string
	failures     []string
	// deadline is the end of the earliest timeout that is still running, or zero.
	deadline time.Time
}

func (e *evaluation) fail(reason, legacyReason, message string) {
	if len(e.failures) == 0 {
		e.reason = reason
		e.legacyReason = legacyReason
	}
	e.failures = append(e.failures, message)
}

// failAfter records a failure if strictly more than timeout has passed. Otherwise it notes when that will be.
func (e *evaluation) failAfter(since time.Time, timeout time.Duration, reason, legacyReason, message string) {
	deadline := since.Add(timeout)
	if deadline.Before(e.now) {
		e.fail(reason, legacyReason, message)
		return
	}
	e.deadline = Earliest(e.deadline, deadline)
}

func (e *evaluation) checkMachineConditions(checks clusterv1.MachineHealthCheckChecks, machine *clusterv1.Machine) {
	for _, check := range checks.UnhealthyMachineConditions {
		found := conditions.Get(machine, check.Type)
		if found == nil || found.Status != check.Status {
			continue
		}

		timeout := seconds(check.TimeoutSeconds, 0)
		message := describe("Machine", check.Type, string(check.Status), found.Reason, timeout)
		e.failAfter(found.LastTransitionTime.Time, timeout,
			clusterv1.MachineHealthCheckUnhealthyMachineReason, clusterv1.UnhealthyMachineConditionV1Beta1Reason, message)
	}
}

func (e *evaluation) checkNode(checks clusterv1.MachineHealthCheckChecks, cluster *clusterv1.Cluster, subject Subject) {
	switch {
	case subject.NodeGone:
		message := "Node " + subject.Machine.Status.NodeRef.Name + " no longer exists"
		e.fail(clusterv1.MachineHealthCheckNodeDeletedReason, clusterv1.NodeNotFoundV1Beta1Reason, message)
	case subject.Node == nil:
		e.checkNodeStartup(checks, cluster, subject.Machine)
	default:
		e.checkNodeConditions(checks, subject.Node)
	}
}

func (e *evaluation) checkNodeStartup(checks clusterv1.MachineHealthCheckChecks, cluster *clusterv1.Cluster, machine *clusterv1.Machine) {
	timeout := seconds(checks.NodeStartupTimeoutSeconds, clusterv1.DefaultNodeStartupTimeoutSeconds)
	if timeout <= 0 {
		return
	}

	message := fmt.Sprintf("No Node joined within %s", timeout)
	e.failAfter(couldStartAt(cluster, machine), timeout,
		clusterv1.MachineHealthCheckNodeStartupTimeoutReason, clusterv1.NodeStartupTimeoutV1Beta1Reason, message)
}

func (e *evaluation) checkNodeConditions(checks clusterv1.MachineHealthCheckChecks, node *corev1.Node) {
	for _, check := range checks.UnhealthyNodeConditions {
		found := nodeCondition(node, check.Type)
		if found == nil || found.Status != check.Status {
			continue
		}

		timeout := seconds(check.TimeoutSeconds, 0)
		message := describe("Node", string(check.Type), string(check.Status), found.Reason, timeout)
		e.failAfter(found.LastTransitionTime.Time, timeout,
			clusterv1.MachineHealthCheckUnhealthyNodeReason, clusterv1.UnhealthyNodeConditionV1Beta1Reason, message)
	}
}

// nodeCondition returns a Node's first condition of a type, or nil.
func nodeCondition(node *corev1.Node, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == conditionType {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// couldStartAt returns when the last thing that a Machine's Node needs became ready.
func couldStartAt(cluster *clusterv1.Cluster, machine *clusterv1.Machine) time.Time {
	prerequisites := []*metav1.Condition{
		conditions.Get(cluster, clusterv1.ClusterInfrastructureReadyCondition),
		conditions.Get(cluster, clusterv1.ClusterControlPlaneInitializedCondition),
		conditions.Get(machine, clusterv1.MachineInfrastructureReadyCondition),
	}

	latest := machine.CreationTimestamp.Time
	for _, prerequisite := range prerequisites {
		isMet := prerequisite != nil && prerequisite.Status == metav1.ConditionTrue
		if isMet && prerequisite.LastTransitionTime.After(latest) {
			latest = prerequisite.LastTransitionTime.Time
		}
	}
	return latest
}

// describe words an unhealthy condition of a Machine or a Node.
func describe(kind, conditionType, status, reason string, timeout time.Duration) string {
	text := fmt.Sprintf("The %s's condition %s is %s", kind, conditionType, status)
	if reason != "" {
		// A node writes its own reasons, at any length.
		text += fmt.Sprintf(" (%.128s)", reason)
	}
	if timeout > 0 {
		text += fmt.Sprintf(" and has been for over %s", timeout)
	}
	return text
}

func seconds(value *int32, fallback int32) time.Duration {
	return time.Duration(ptr.Deref(value, fallback)) * time.Second
}

// Earliest returns the earlier of two deadlines. The zero time stands for no deadline.
func Earliest(a, b time.Time) time.Time {
	switch {
	case a.IsZero():
		return b
	case b.IsZero():
		return a
	case b.Before(a):
		return b
	}
	return a
}
