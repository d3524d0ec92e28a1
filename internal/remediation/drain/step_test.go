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
	for name, c := range map[string]struct {
		machine, steps string
		ready          corev1.ConditionStatus
		// waiver and ban are parts of the answers, or are empty as the answers are. A waiver makes the ban moot.
		waiver, ban string
	}{
		"nothing set":                         {steps: replace},
		"excluded":                            {machine: excluded, steps: alone, waiver: "exclude-node-draining"},
		"excluded, in WaitForPods":            {machine: excluded, steps: waitReplace, waiver: "exclude-node-draining"},
		"excluded, before PowerCycle":         {machine: excluded, steps: powerCycle, ban: "exclude-node-draining"},
		"excluded, before External":           {machine: excluded, steps: "[{action: Drain}, {action: External}]", ban: "exclude-node-draining"},
		"hook":                                {machine: hooked, steps: alone, ban: "/backup"},
		"hook, and excluded":                  {machine: both, steps: alone, ban: "/backup"},
		"hook, before Replace":                {machine: hooked, steps: holdReplace, waiver: "/backup"},
		"hook, before PowerCycle":             {machine: hooked, steps: powerCycle, ban: "/backup"},
		"timeout, before Replace":             {machine: timedOut, steps: replace, waiver: "nodeDrainTimeoutSeconds"},
		"timeout still to come":               {machine: "{spec: {deletion: {nodeDrainTimeoutSeconds: 61}}}", steps: replace},
		"timeout of zero":                     {machine: "{spec: {deletion: {nodeDrainTimeoutSeconds: 0}}}", steps: replace},
		"timeout, with nothing to follow":     {machine: timedOut, steps: alone},
		"timeout, with Hold written out":      {machine: timedOut, steps: holdReplace},
		"timeout, in WaitForPods":             {machine: timedOut, steps: waitReplace},
		"timeout, before PowerCycle":          {machine: timedOut, steps: powerCycle},
		"timeout, with PowerCycle at the end": {machine: timedOut, steps: "[{action: Drain}, {action: Replace}, {action: PowerCycle}]"},
		"unreachable, before Replace":         {ready: corev1.ConditionUnknown, steps: replace, waiver: "unreachable"},
		"unreachable, before PowerCycle":      {ready: corev1.ConditionUnknown, steps: powerCycle},
		"unready, before Replace":             {ready: corev1.ConditionFalse, steps: replace},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			steps := *parse[[]v1alpha1.RepairStep](t, c.steps)
			step := Step{RepairStep: steps[0], Later: steps[1:], Elapsed: time.Minute, Machine: parse[clusterv1.Machine](t, c.machine), Node: nodeThatIs(c.ready)}
			if c.waiver != "" {
				g.Expect(step.Waiver()).To(ContainSubstring(c.waiver))
				return
			}
			g.Expect(step.Waiver()).To(BeEmpty())
			g.Expect(step.Ban()).To(ContainSubstring(c.ban))
			g.Expect(step.Ban() == "").To(Equal(c.ban == ""))
		})
	}
}

func TestAPoolsNodeHasTheLabelsOfThePoolAndItsTemplate(t *testing.T) {
	g := NewWithT(t)
	machine := MachineOf(parse[clusterv1.MachinePool](t, `{metadata: {name: gpus, labels: {a: pool, b: pool}},
		spec: {clusterName: prod, template: {metadata: {labels: {b: template}, annotations: {c: template}}}}}`))
	g.Expect(machine.Labels).To(Equal(map[string]string{"a": "pool", "b": "template", clusterv1.MachinePoolNameLabel: "gpus", clusterv1.ClusterNameLabel: "prod"}))
	g.Expect(machine.Annotations).To(HaveKeyWithValue("c", "template"))
}
