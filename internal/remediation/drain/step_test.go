package drain

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestWhatAMachinesSettingsMeanForAStep(t *testing.T) {
	const (
		excluded = "{metadata: {annotations: {machine.cluster.x-k8s.io/exclude-node-draining: ''}}}"
		hooked   = "{metadata: {annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/backup: ''}}}"
		both     = "{metadata: {annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/backup: '', machine.cluster.x-k8s.io/exclude-node-draining: ''}}}"
		timedOut = "{spec: {deletion: {nodeDrainTimeoutSeconds: 60}}}"

		alone       = "[{action: Drain}]"
		replace     = "[{action: Drain}, {action: Replace}]"
		holdReplace = "[{action: Drain, onTimeout: Hold}, {action: Replace}]"
		powerCycle  = "[{action: Drain}, {action: PowerCycle}, {action: Replace}]"
		waitReplace = "[{action: WaitForPods}, {action: Replace}]"
	)

	tests := []struct {
		name    string
		machine string
		steps   string
		ready   corev1.ConditionStatus
		// waiver and ban are parts of the expected answers, or empty for an empty answer. With a waiver, the ban is not checked.
		waiver string
		ban    string
	}{
		{name: "nothing set", steps: replace},
		{name: "excluded", machine: excluded, steps: alone, waiver: "exclude-node-draining"},
		{name: "excluded, in WaitForPods", machine: excluded, steps: waitReplace, waiver: "exclude-node-draining"},
		{name: "excluded, before PowerCycle", machine: excluded, steps: powerCycle, ban: "exclude-node-draining"},
		{
			name:    "excluded, before External",
			machine: excluded,
			steps:   "[{action: Drain}, {action: External}]",
			ban:     "exclude-node-draining",
		},
		{name: "hook", machine: hooked, steps: alone, ban: "/backup"},
		{name: "hook, and excluded", machine: both, steps: alone, ban: "/backup"},
		{name: "hook, before Replace", machine: hooked, steps: holdReplace, waiver: "/backup"},
		{name: "hook, before PowerCycle", machine: hooked, steps: powerCycle, ban: "/backup"},
		{name: "timeout, before Replace", machine: timedOut, steps: replace, waiver: "nodeDrainTimeoutSeconds"},
		{name: "timeout still to come", machine: "{spec: {deletion: {nodeDrainTimeoutSeconds: 61}}}", steps: replace},
		{name: "timeout of zero", machine: "{spec: {deletion: {nodeDrainTimeoutSeconds: 0}}}", steps: replace},
		{name: "timeout, with nothing to follow", machine: timedOut, steps: alone},
		{name: "timeout, with Hold written out", machine: timedOut, steps: holdReplace},
		{name: "timeout, in WaitForPods", machine: timedOut, steps: waitReplace},
		{name: "timeout, before PowerCycle", machine: timedOut, steps: powerCycle},
		{
			name:    "timeout, with PowerCycle at the end",
			machine: timedOut,
			steps:   "[{action: Drain}, {action: Replace}, {action: PowerCycle}]",
		},
		{name: "unreachable, before Replace", ready: corev1.ConditionUnknown, steps: replace, waiver: "unreachable"},
		{name: "unreachable, before PowerCycle", ready: corev1.ConditionUnknown, steps: powerCycle},
		{name: "unready, before Replace", ready: corev1.ConditionFalse, steps: replace},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			steps := *parse[[]v1alpha1.RepairStep](t, tt.steps)
			step := Step{
				RepairStep: steps[0],
				Later:      steps[1:],
				Elapsed:    time.Minute,
				Machine:    parse[clusterv1.Machine](t, tt.machine),
				Node:       nodeThatIs(tt.ready),
			}

			if tt.waiver != "" {
				g.Expect(step.Waiver()).To(ContainSubstring(tt.waiver))
				return
			}
			g.Expect(step.Waiver()).To(BeEmpty())
			g.Expect(step.Ban()).To(ContainSubstring(tt.ban))
			g.Expect(step.Ban() == "").To(Equal(tt.ban == ""))
		})
	}
}

func TestAPoolsNodeHasTheLabelsOfThePoolAndItsTemplate(t *testing.T) {
	g := NewWithT(t)
	machine := MachineOf(parse[clusterv1.MachinePool](t, `{metadata: {name: gpus, labels: {a: pool, b: pool}},
		spec: {clusterName: prod, template: {metadata: {labels: {b: template}, annotations: {c: template}}}}}`))
	g.Expect(machine.Labels).To(Equal(map[string]string{
		"a":                            "pool",
		"b":                            "template",
		clusterv1.MachinePoolNameLabel: "gpus",
		clusterv1.ClusterNameLabel:     "prod",
	}))
	g.Expect(machine.Annotations).To(HaveKeyWithValue("c", "template"))
}
