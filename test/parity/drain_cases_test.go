package parity

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// This file has the drains that are compared: some fixed, and some made from a seed.

func drainWrittenCases() []drainCase {
	pod := func(name string, podLabels labels.Set) drainPod {
		return drainPod{name: name, namespace: "red", phase: corev1.PodRunning, labels: labels.Merge(podLabels, labels.Set{"app": name})}
	}
	rule := func(name, app string, behavior clusterv1.MachineDrainRuleDrainBehavior, order *int32) clusterv1.MachineDrainRuleSpec {
		return clusterv1.MachineDrainRuleSpec{
			Drain: clusterv1.MachineDrainRuleDrainConfig{Behavior: behavior, Order: order},
			Pods:  []clusterv1.MachineDrainRulePodSelector{{Selector: &metav1.LabelSelector{MatchLabels: labels.Set{drainCaseLabel: name, "app": app}}}},
		}
	}
	five := func(name string) drainCase {
		return drainCase{
			name: name, ready: corev1.ConditionTrue,
			pods: []drainPod{
				pod("web", nil), pod("agent", nil), pod("training", nil), pod("storage", nil),
				pod("labelled", labels.Set{clusterv1.PodDrainLabel: "WaitCompleted"}),
			},
			rules: []clusterv1.MachineDrainRuleSpec{
				rule(name, "agent", clusterv1.MachineDrainRuleDrainBehaviorSkip, nil),
				rule(name, "training", clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted, nil),
				rule(name, "storage", clusterv1.MachineDrainRuleDrainBehaviorDrain, new(int32(100))),
			},
		}
	}
	const allFive = "agent labelled storage training web"

	plain := five("five")
	plain.waitsBecause = "MachineDrainRule five-1"
	plain.want = []drainState{
		{Terminating: "web", Left: "agent labelled storage training"},
		{Left: "agent labelled storage training"},
		{Terminating: "storage", Left: "agent"},
		{Left: "agent", IsComplete: true},
	}
	excluded := five("excluded")
	excluded.machineAnnotations = map[string]string{clusterv1.ExcludeNodeDrainingAnnotation: ""}
	excluded.want = []drainState{{Left: allFive, IsComplete: true}}

	hooked := five("hooked")
	hooked.waitsBecause = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/backup"
	hooked.machineAnnotations = map[string]string{hooked.waitsBecause: "backup-controller"}
	hooked.want = []drainState{{Left: allFive}}

	stuck := pod("stuck", nil)
	stuck.deletedWithGrace = new(int64(0))
	done := pod("done", labels.Set{clusterv1.PodDrainLabel: "wait-completed"})
	done.phase = corev1.PodSucceeded
	return []drainCase{
		plain, excluded, hooked,
		{name: "unreachable", ready: corev1.ConditionUnknown, pods: []drainPod{stuck}, want: []drainState{{Terminating: "stuck", IsComplete: true}}},
		{name: "unready", ready: corev1.ConditionFalse, pods: []drainPod{stuck}, want: []drainState{{Terminating: "stuck"}, {IsComplete: true}}},
		{name: "finished", ready: corev1.ConditionTrue, pods: []drainPod{done}, want: []drainState{{Left: "done"}, {IsComplete: true}}, waitsBecause: "has finished"},
	}
}

func drainPick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drainRandomCase(seed uint64) drainCase {
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // A seed must give the same case again.
	c := drainCase{
		name:          fmt.Sprint("seed", seed),
		machineLabels: labels.Set{"pool": drainPick(random, "a", "b")},
		ready:         drainPick(random, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown),
	}
	for i := range 10 {
		c.pods = append(c.pods, drainRandomPod(random, fmt.Sprint("p", i), c.ready))
	}
	for range 3 + random.IntN(4) {
		c.rules = append(c.rules, drainRandomRule(random, c.name))
	}
	return c
}

func drainRandomPod(random *rand.Rand, name string, ready corev1.ConditionStatus) drainPod {
	pod := drainPod{
		name:      name,
		namespace: drainPick(random, "red", "blue"),
		phase:     corev1.PodRunning,
		labels:    labels.Set{"app": drainPick(random, "a", "b", "c")},
	}
	if random.IntN(4) == 0 {
		pod.labels[clusterv1.PodDrainLabel] = drainPick(random, "skip", "Skip", "wait-completed", "WaitCompleted", "WAIT-COMPLETED", "w-aitcompleted", "wait--completed", "s-kip", "drain", "")
	}
	// An evicted pod that has finished has no grace period. On an unreachable Node, the drain would go on before the test has looked.
	if random.IntN(4) == 0 && ready != corev1.ConditionUnknown {
		pod.phase = drainPick(random, corev1.PodSucceeded, corev1.PodFailed, corev1.PodPending)
	}
	switch random.IntN(10) {
	case 0, 1:
		pod.daemonSet = drainPick(random, "present", "absent")
	case 2:
		pod.isMirror = true
	}
	if random.IntN(8) == 0 {
		pod.deletedWithGrace = new(drainPick[int64](random, 0, 3600))
	}
	return pod
}

// drainRandomSelector returns nil, or a selector on a label that has these values.
func drainRandomSelector(random *rand.Rand, key string, values ...string) *metav1.LabelSelector {
	value := drainPick(random, values...)
	return drainPick(random,
		nil,
		&metav1.LabelSelector{MatchLabels: labels.Set{key: value}},
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}},
		}},
	)
}

func drainRandomRule(random *rand.Rand, caseName string) clusterv1.MachineDrainRuleSpec {
	inCase := func(selector *metav1.LabelSelector) *metav1.LabelSelector {
		if selector == nil {
			selector = &metav1.LabelSelector{}
		}
		selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{drainCaseLabel: caseName})
		return selector
	}
	var rule clusterv1.MachineDrainRuleSpec
	switch random.IntN(6) {
	case 0:
		rule.Drain.Behavior = clusterv1.MachineDrainRuleDrainBehaviorSkip
	case 1:
		rule.Drain.Behavior = clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted
	default:
		rule.Drain.Behavior = clusterv1.MachineDrainRuleDrainBehaviorDrain
		rule.Drain.Order = drainPick(random, nil, new(int32(-5)), new(int32(9)), new(int32(10)))
	}
	// The API refuses a list with two equal entries.
	seen := map[string]bool{}
	isNew := func(first, second *metav1.LabelSelector) bool {
		key := first.String() + second.String()
		wasSeen := seen[key]
		seen[key] = true
		return !wasSeen
	}
	for range random.IntN(3) {
		entry := clusterv1.MachineDrainRuleMachineSelector{
			Selector:        inCase(drainRandomSelector(random, "pool", "a", "b")),
			ClusterSelector: drainRandomSelector(random, "env", "prod", "test"),
		}
		if isNew(entry.Selector, entry.ClusterSelector) {
			rule.Machines = append(rule.Machines, entry)
		}
	}
	if len(rule.Machines) > 0 && random.IntN(8) == 0 {
		return rule
	}
	clear(seen)
	for range drainPick(random, 1, 1, 2) {
		entry := clusterv1.MachineDrainRulePodSelector{
			Selector:          inCase(drainRandomSelector(random, "app", "a", "b", "c")),
			NamespaceSelector: drainRandomSelector(random, "team", "red", "blue"),
		}
		if isNew(entry.Selector, entry.NamespaceSelector) {
			rule.Pods = append(rule.Pods, entry)
		}
	}
	return rule
}
