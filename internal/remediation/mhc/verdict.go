// Package mhc evaluates a MachineHealthCheck as Cluster API's own
// controller does. It is pure: objects and a time go in, verdicts come out.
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

// Outcome is what a check makes of a Machine. Of two, the greater counts.
type Outcome int

const (
	// Healthy has a Node, is not being deleted, and has no timer running.
	Healthy Outcome = iota
	// Undecided is neither. Nothing is written on such a Machine, but triggerIf
	// counts it as unhealthy.
	Undecided
	// Unhealthy has failed a check.
	Unhealthy
)

// Verdict is the outcome for one Machine, with its cause.
type Verdict struct {
	Outcome Outcome
	// Reason and LegacyReason are for the v1beta2 and v1beta1 conditions of an
	// unhealthy Machine.
	Reason, LegacyReason string
	Message              string
	// Deadline is when a running timer will make the Machine unhealthy, or zero.
	Deadline time.Time
}

// Subject is a Machine with what is known of its Node.
type Subject struct {
	Machine *clusterv1.Machine
	Node    *corev1.Node
	// NodeGone is true if the Machine names a Node that the cluster does not have.
	NodeGone bool
}

// Judge runs a health check's checks on one Machine.
func Judge(checks clusterv1.MachineHealthCheckChecks, cluster *clusterv1.Cluster, subject Subject, now time.Time) Verdict {
	machine := subject.Machine
	j := judgement{now: now}
	_, isControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
	switch {
	case metav1.HasAnnotation(machine.ObjectMeta, clusterv1.RemediateMachineAnnotation):
		j.fail(clusterv1.MachineHealthCheckHasRemediateAnnotationReason, clusterv1.HasRemediateMachineAnnotationV1Beta1Reason,
			"The Machine has the annotation "+clusterv1.RemediateMachineAnnotation)
	case !conditions.IsTrue(cluster, clusterv1.ClusterInfrastructureReadyCondition):
	case !conditions.IsTrue(cluster, clusterv1.ClusterControlPlaneInitializedCondition) && !isControlPlane:
	default:
		// The first failure gives the reason, and the Machine's outranks the Node's.
		j.checkMachine(checks, machine)
		j.checkNode(checks, cluster, subject)
	}
	switch {
	case len(j.failures) > 0:
		return Verdict{Outcome: Unhealthy, Reason: j.reason, LegacyReason: j.legacyReason, Message: strings.Join(j.failures, "; ")}
	case !j.deadline.IsZero() || subject.Node == nil || machine.DeletionTimestamp != nil:
		return Verdict{Outcome: Undecided, Deadline: j.deadline}
	}
	return Verdict{Outcome: Healthy}
}

type judgement struct {
	now                  time.Time
	reason, legacyReason string
	failures             []string
	deadline             time.Time
}

func (j *judgement) fail(reason, legacyReason, message string) {
	if len(j.failures) == 0 {
		j.reason, j.legacyReason = reason, legacyReason
	}
	j.failures = append(j.failures, message)
}

// expired reports whether strictly more than timeout has passed, and otherwise
// notes when it will have.
func (j *judgement) expired(since time.Time, timeout time.Duration) bool {
	deadline := since.Add(timeout)
	if deadline.Before(j.now) {
		return true
	}
	j.deadline = Earliest(j.deadline, deadline)
	return false
}

func (j *judgement) checkMachine(checks clusterv1.MachineHealthCheckChecks, machine *clusterv1.Machine) {
	for _, check := range checks.UnhealthyMachineConditions {
		found, timeout := conditions.Get(machine, check.Type), seconds(check.TimeoutSeconds, 0)
		if found != nil && found.Status == check.Status && j.expired(found.LastTransitionTime.Time, timeout) {
			j.fail(clusterv1.MachineHealthCheckUnhealthyMachineReason, clusterv1.UnhealthyMachineConditionV1Beta1Reason,
				describe("Machine", check.Type, string(check.Status), found.Reason, timeout))
		}
	}
}

func (j *judgement) checkNode(checks clusterv1.MachineHealthCheckChecks, cluster *clusterv1.Cluster, subject Subject) {
	if subject.NodeGone {
		j.fail(clusterv1.MachineHealthCheckNodeDeletedReason, clusterv1.NodeNotFoundV1Beta1Reason, "Node "+subject.Machine.Status.NodeRef.Name+" no longer exists")
		return
	}
	if subject.Node == nil {
		timeout := seconds(checks.NodeStartupTimeoutSeconds, clusterv1.DefaultNodeStartupTimeoutSeconds)
		if timeout > 0 && j.expired(couldStartAt(cluster, subject.Machine), timeout) {
			j.fail(clusterv1.MachineHealthCheckNodeStartupTimeoutReason, clusterv1.NodeStartupTimeoutV1Beta1Reason, fmt.Sprintf("No Node joined within %s", timeout))
		}
		return
	}
	for _, check := range checks.UnhealthyNodeConditions {
		for _, found := range subject.Node.Status.Conditions {
			if found.Type != check.Type {
				continue
			}
			if timeout := seconds(check.TimeoutSeconds, 0); found.Status == check.Status && j.expired(found.LastTransitionTime.Time, timeout) {
				j.fail(clusterv1.MachineHealthCheckUnhealthyNodeReason, clusterv1.UnhealthyNodeConditionV1Beta1Reason,
					describe("Node", string(check.Type), string(check.Status), found.Reason, timeout))
			}
			break
		}
	}
}

// couldStartAt is when the last thing that a Node needs came to be.
func couldStartAt(cluster *clusterv1.Cluster, machine *clusterv1.Machine) time.Time {
	latest := machine.CreationTimestamp.Time
	for _, step := range []*metav1.Condition{
		conditions.Get(cluster, clusterv1.ClusterInfrastructureReadyCondition),
		conditions.Get(cluster, clusterv1.ClusterControlPlaneInitializedCondition),
		conditions.Get(machine, clusterv1.MachineInfrastructureReadyCondition),
	} {
		if step != nil && step.Status == metav1.ConditionTrue && step.LastTransitionTime.After(latest) {
			latest = step.LastTransitionTime.Time
		}
	}
	return latest
}

func describe(owner, condition, status, reason string, timeout time.Duration) string {
	text := fmt.Sprintf("The %s's condition %s is %s", owner, condition, status)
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

// Earliest returns the earlier of two deadlines. Zero stands for none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
