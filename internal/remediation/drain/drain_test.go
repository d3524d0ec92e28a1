package drain

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	parsed := new(T)
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), parsed)).To(Succeed())
	return parsed
}

func nodeThatIs(ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
}

// plan plans the drain of pods, which it names p0, p1 and so on. rules is a YAML map from name to spec.
// The Machine has pool=gpu, its Cluster env=prod, and the namespace team=ml.
func plan(t *testing.T, ready corev1.ConditionStatus, rules string, pods ...string) (Remaining, error) {
	t.Helper()
	var all []clusterv1.MachineDrainRule
	for name, spec := range *parse[map[string]clusterv1.MachineDrainRuleSpec](t, rules) {
		all = append(all, clusterv1.MachineDrainRule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	}
	matching, err := RulesFor(all, labels.Set{"pool": "gpu"}, labels.Set{"env": "prod"})
	if err != nil {
		return nil, err
	}
	input := Input{
		Now:        now,
		Node:       nodeThatIs(ready),
		Rules:      matching,
		Namespaces: map[string]labels.Set{"ml": {"team": "ml"}},
		DaemonSets: map[types.NamespacedName]bool{{Namespace: "ml", Name: "present"}: true},
	}
	for i, text := range pods {
		pod := parse[corev1.Pod](t, text)
		pod.Name = fmt.Sprint("p", i)
		if pod.Namespace == "" {
			pod.Namespace = "ml"
		}
		input.Pods = append(input.Pods, pod)
	}
	return Plan(input)
}

func labelled(value string) string {
	return fmt.Sprintf("{metadata: {labels: {cluster.x-k8s.io/drain: %q}}}", value)
}

func TestTreatmentOfOnePod(t *testing.T) {
	const (
		left    = "left"
		evicted = "evicted in batch 0"
		awaited = "awaited"

		drainAll = "{a: {drain: {behavior: Drain, order: 5}}}"
		daemon   = "metadata: {ownerReferences: [{kind: DaemonSet, name: present, controller: true}]}"
		overdue  = "{metadata: {deletionTimestamp: '2030-01-01T11:59:58Z'}}"
	)
	skipIf := func(fields string) string { return "{a: {drain: {behavior: Skip}, " + fields + "}}" }

	tests := []struct {
		name  string
		pod   string
		rules string
		ready corev1.ConditionStatus
		want  string
	}{
		{name: "plain", want: evicted},
		{name: "finished", pod: "{status: {phase: Failed}}", want: evicted},
		{
			name:  "static, whatever the rules",
			pod:   "{metadata: {annotations: {kubernetes.io/config.mirror: ''}}}",
			rules: drainAll,
			want:  left,
		},
		{name: "daemon, whatever the rules", pod: "{" + daemon + "}", rules: drainAll, want: left},
		{name: "finished daemon", pod: "{" + daemon + ", status: {phase: Succeeded}}", want: evicted},
		{
			name: "orphaned daemon",
			pod:  "{metadata: {ownerReferences: [{kind: DaemonSet, name: absent, controller: true}]}}",
			want: evicted,
		},
		{name: "overdue on an unreachable Node", pod: overdue, ready: corev1.ConditionUnknown, want: left},
		{
			name:  "just due on an unreachable Node",
			pod:   "{metadata: {deletionTimestamp: '2030-01-01T11:59:59Z'}}",
			ready: corev1.ConditionUnknown,
			want:  evicted,
		},
		{name: "overdue on an unready Node", pod: overdue, ready: corev1.ConditionFalse, want: evicted},
		{name: "label before rule", pod: labelled("SKIP"), rules: drainAll, want: left},
		{name: "wait-completed", pod: labelled("wait-completed"), rules: skipIf(""), want: awaited},
		{name: "WaitCompleted", pod: labelled("WaitCompleted"), want: awaited},
		{name: "unknown label value", pod: labelled("wait--completed"), rules: drainAll, want: "evicted in batch 5"},
		{
			name:  "first rule by name",
			rules: "{b: {drain: {behavior: Skip}}, a9: {drain: {behavior: Drain}}, a10: {drain: {behavior: WaitCompleted}}}",
			want:  awaited,
		},
		{
			name:  "Machine and Cluster match",
			rules: skipIf("machines: [{selector: {matchLabels: {pool: gpu}}, clusterSelector: {matchLabels: {env: prod}}}]"),
			want:  left,
		},
		{
			name:  "other Cluster",
			rules: skipIf("machines: [{selector: {matchLabels: {pool: gpu}}, clusterSelector: {matchLabels: {env: test}}}]"),
			want:  evicted,
		},
		{name: "other Machine", rules: skipIf("machines: [{selector: {matchLabels: {pool: cpu}}}]"), want: evicted},
		{name: "other namespace", rules: skipIf("pods: [{namespaceSelector: {matchLabels: {team: web}}}]"), want: evicted},
		{name: "other pod", rules: skipIf("pods: [{selector: {matchLabels: {app: web}}}]"), want: evicted},
		{
			name:  "second entry matches",
			rules: skipIf("pods: [{selector: {matchLabels: {app: web}}}, {namespaceSelector: {matchLabels: {team: ml}}}]"),
			want:  left,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			remaining, err := plan(t, tt.ready, tt.rules, tt.pod)
			g.Expect(err).NotTo(HaveOccurred())
			got := left
			for _, pod := range remaining {
				got = fmt.Sprint("evicted in batch ", pod.Order)
				if pod.WaitsBecause != "" {
					got = awaited
				}
			}
			g.Expect(got).To(Equal(tt.want))
		})
	}
}

func TestABatchWaitsForEveryPodOfTheBatchBefore(t *testing.T) {
	g := NewWithT(t)
	const rules = `{
		early: {drain: {behavior: Drain, order: -1}, pods: [{selector: {matchLabels: {app: early}}}]},
		jobs: {drain: {behavior: WaitCompleted}, pods: [{selector: {matchLabels: {app: job}}}]},
		late: {drain: {behavior: Drain, order: 1}, pods: [{selector: {matchLabels: {app: late}}}]}}`
	remaining, err := plan(t, corev1.ConditionTrue, rules,
		"{metadata: {labels: {app: late}}}", "{}", "{metadata: {labels: {app: job}}}",
		"{metadata: {labels: {app: early}, deletionTimestamp: '2030-01-01T12:00:00Z'}}")
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(remaining.ToEvict()).To(BeEmpty())
	g.Expect(remaining.Obstacle(now)).To(BeEmpty())
	g.Expect(remaining.Obstacle(now.Add(time.Hour))).To(HavePrefix("Pod ml/p3 is still terminating"))
	g.Expect(remaining[1:].ToEvict()).To(ConsistOf(HaveField("Name", "p1")))
	g.Expect(remaining[2:].ToEvict()).To(BeEmpty())
	g.Expect(remaining[2:].Obstacle(now)).To(HavePrefix("Pod ml/p2 is not evicted, only waited for, because of MachineDrainRule jobs"))
	g.Expect(remaining[3:].ToEvict()).To(ConsistOf(HaveField("Name", "p0")))
	g.Expect(remaining[4:].ToEvict()).To(BeEmpty())
}

func TestObstacleNamesThreePodsAndCountsAll(t *testing.T) {
	g := NewWithT(t)
	pod := labelled("wait-completed")
	remaining, err := plan(t, corev1.ConditionTrue, "", pod, pod, pod, pod, pod)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(remaining.Obstacle(now)).To(And(
		ContainSubstring("ml/p2 is not evicted, only waited for, because of its label cluster.x-k8s.io/drain=wait-completed"),
		Not(ContainSubstring("ml/p3")), HaveSuffix("5 pods in all")))
}

func TestWhatCannotBeUnderstoodIsAnError(t *testing.T) {
	const invalid = "{matchExpressions: [{key: a, operator: Near}]}"
	rulesByError := map[string]string{
		"MachineDrainRule a has an invalid selector in spec.machines[0]": "{machines: [{clusterSelector: " + invalid + "}]}",
		"MachineDrainRule a has an invalid selector in spec.pods[1]":     "{machines: [{selector: {matchLabels: {pool: cpu}}}], pods: [{}, {selector: " + invalid + "}]}",
		`MachineDrainRule a has the unknown behavior "Later"`:            "{drain: {behavior: Later}}",
		"the namespace of pod gone/p0 does not exist":                    "{drain: {behavior: Skip}, pods: [{namespaceSelector: {matchLabels: {team: ml}}}]}",
	}
	for want, rule := range rulesByError {
		t.Run(want, func(t *testing.T) {
			_, err := plan(t, corev1.ConditionTrue, "{a: "+rule+"}", "{metadata: {namespace: gone}}")
			NewWithT(t).Expect(err).To(MatchError(HavePrefix(want)))
		})
	}
}
