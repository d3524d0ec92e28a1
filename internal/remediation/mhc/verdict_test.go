package mhc

// The end-to-end tests compare verdicts with Cluster API's running controller.
// These tests cover what needs control of the clock.

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func at(seconds int) metav1.Time { return metav1.Unix(int64(1_000_000+seconds), 0) }

// became returns a condition that turned True at this second.
func became(kind string, seconds int) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, LastTransitionTime: at(seconds)}
}

func clusterUpAt(infrastructure, controlPlane int) *clusterv1.Cluster {
	return &clusterv1.Cluster{Status: clusterv1.ClusterStatus{Conditions: []metav1.Condition{
		became(clusterv1.ClusterInfrastructureReadyCondition, infrastructure),
		became(clusterv1.ClusterControlPlaneInitializedCondition, controlPlane),
	}}}
}

func TestTheEarliestTimerFiresStrictlyAfterItsDeadline(t *testing.T) {
	g := NewWithT(t)
	checks := clusterv1.MachineHealthCheckChecks{
		UnhealthyMachineConditions: []clusterv1.UnhealthyMachineCondition{
			{Type: "Sick", Status: metav1.ConditionTrue, TimeoutSeconds: new(int32(100))},
		},
		UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
			{Type: "Hot", Status: corev1.ConditionTrue, TimeoutSeconds: new(int32(60))},
		},
	}
	hot := corev1.NodeCondition{Type: "Hot", Status: corev1.ConditionTrue, LastTransitionTime: at(10)}
	subject := Subject{
		Machine: &clusterv1.Machine{Status: clusterv1.MachineStatus{Conditions: []metav1.Condition{became("Sick", 0)}}},
		Node:    &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{hot}}},
	}
	judge := func(now time.Time) Verdict { return Judge(checks, clusterUpAt(0, 0), subject, now) }

	g.Expect(judge(at(70).Time)).To(Equal(Verdict{Outcome: Undecided, Deadline: at(70).Time}))
	g.Expect(judge(at(70).Add(time.Nanosecond))).To(And(HaveField("Outcome", Unhealthy), HaveField("Reason", "UnhealthyNode")))
	g.Expect(judge(at(101).Time)).To(And(HaveField("Reason", "UnhealthyMachine"), HaveField("Message", MatchRegexp("Sick.*1m40s; .*Hot.*1m0s"))))
}

func TestStartupIsTimedFromTheLastThingThatANodeNeeds(t *testing.T) {
	// Each field is the second at which something happened.
	tests := []struct {
		name                  string
		machineCreated        int
		machineInfrastructure int
		clusterInfrastructure int
		controlPlane          int
	}{
		{name: "the Machine's creation", machineCreated: 50},
		{name: "the Machine's infrastructure", machineInfrastructure: 50},
		{name: "the Cluster's infrastructure", clusterInfrastructure: 50},
		{name: "the control plane", controlPlane: 50},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cluster := clusterUpAt(tt.clusterInfrastructure, tt.controlPlane)
			machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at(tt.machineCreated)}}
			machine.Status.Conditions = []metav1.Condition{became(clusterv1.MachineInfrastructureReadyCondition, tt.machineInfrastructure)}

			verdict := Judge(clusterv1.MachineHealthCheckChecks{}, cluster, Subject{Machine: machine}, at(640).Time)
			NewWithT(t).Expect(verdict).To(Equal(Verdict{Outcome: Undecided, Deadline: at(650).Time}))
		})
	}
}

func TestARangeThatRunsBackwardsIsInvalid(t *testing.T) {
	check := &clusterv1.MachineHealthCheck{Spec: clusterv1.MachineHealthCheckSpec{ClusterName: "prod"}}
	NewWithT(t).Expect(Validate(check)).To(Succeed())
	check.Spec.Remediation.TriggerIf.UnhealthyInRange = "[3-2]"
	NewWithT(t).Expect(Validate(check)).To(MatchError(ContainSubstring("unhealthyInRange: [3-2]")))
}
