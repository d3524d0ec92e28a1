package agent

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and can choose another seed.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	// datadogAgent has a different pod on COS nodes. plainAgent has an affinity of its own, with two terms.
	datadogAgent = `{datadog: {apiKey: {name: keys, key: api}, features: {networkMonitoring: {enabled: true, kernelHeaders: true}}}}`
	plainAgent   = `{template: {spec: {containers: [{name: agent, image: agent}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: a, operator: DoesNotExist}]}]}}}}}}`
)

func render(g Gomega, settings string, profiles []*v1alpha1.AgentProfile, nodes []*corev1.Node, memo []string) addon.Output {
	r := &renderer{}
	g.Expect(yaml.UnmarshalStrict([]byte(settings), r)).To(Succeed())
	r.Default()
	g.Expect(r.Validate(nil)).To(BeEmpty())
	in := addon.Input{Facts: addon.Facts{
		Slot:    "s",
		Nodes:   nodes,
		Memo:    memo,
		Token:   strings.Repeat("t", 32),
		View:    template.View{Cluster: template.Cluster{Name: "prod"}},
		Secrets: map[string]addon.SecretData{"keys": {"api": []byte("key")}},
	}}

	for _, profile := range slices.SortedFunc(slices.Values(profiles), OldestFirst) {
		in.Profiles = append(in.Profiles, addon.Profile{Name: profile.Name, ProfileSettings: profile.Spec.ProfileSettings})
	}

	out, err := r.Render(in)
	g.Expect(err).NotTo(HaveOccurred())
	return out
}

func daemonSets(out addon.Output) []*appsv1.DaemonSet {
	var found []*appsv1.DaemonSet
	for _, object := range out.Objects {
		if daemonSet, ok := object.(*appsv1.DaemonSet); ok {
			found = append(found, daemonSet)
		}
	}
	return found
}

// matchingDaemonSets returns the DaemonSets whose pods Kubernetes would put on a node,
// once the node has its profile label.
func matchingDaemonSets(g Gomega, out addon.Output, node *corev1.Node) []*appsv1.DaemonSet {
	labelled := node.DeepCopy()
	delete(labelled.Labels, out.NodeLabel.Key)
	if profile, has := out.NodeLabel.Values[node.Name]; has {
		labelled.Labels[out.NodeLabel.Key] = profile
	}
	return slices.DeleteFunc(daemonSets(out), func(daemonSet *appsv1.DaemonSet) bool {
		affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: daemonSet.Spec.Template.Spec})
		matches, err := affinity.Match(labelled)
		g.Expect(err).NotTo(HaveOccurred())
		return !matches
	})
}

func node(name, nodeLabels string, taints ...corev1.Taint) *corev1.Node {
	set, _ := labels.ConvertSelectorToLabelsMap(nodeLabels)
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.NodeSpec{Taints: taints}}
}

func profile(name string, createdAt int64, selector string) *v1alpha1.AgentProfile {
	parsed, _ := metav1.ParseToLabelSelector(selector)
	made := &v1alpha1.AgentProfile{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(createdAt, 0)}}
	made.Spec.Agent = "agent"
	made.Spec.NodeSelector = *parsed
	return made
}

func drawNodes(t *rapid.T, prefix string) []*corev1.Node {
	nodes := make([]*corev1.Node, rapid.IntRange(0, 8).Draw(t, "nodes"))
	for i := range nodes {
		nodes[i] = node(fmt.Sprint(prefix, i), "")
		keys := rapid.SampledFrom([]string{"a", "b", "c", cosLabel, "profile.fleetwright.dev/s"})
		maps.Copy(nodes[i].Labels, rapid.MapOf(keys, rapid.SampledFrom([]string{"x", "y", cosValue})).Draw(t, "labels"))
	}
	return nodes
}

func drawProfiles(t *rapid.T) []*v1alpha1.AgentProfile {
	terms := rapid.SampledFrom([]string{
		"a=x",
		"a=y",
		"a notin (x)",
		"b",
		"!b",
		"b in (x,y)",
		"c=x",
		"c=y",
		cosLabel + "=cos",
	})

	possibleNames := rapid.SampledFrom([]string{"p", "q", "r", "gke-cos", "p-gke-cos", strings.Repeat("long.", 12) + "end"})
	names := rapid.SliceOfDistinct(possibleNames, rapid.ID).Draw(t, "names")

	var profiles []*v1alpha1.AgentProfile
	for _, name := range names {
		createdAt := rapid.Int64Range(0, 2).Draw(t, "createdAt")
		selector := rapid.SliceOfN(terms, 0, 3).Draw(t, "selector")
		profiles = append(profiles, profile(name, createdAt, strings.Join(selector, ",")))
	}
	return profiles
}

func TestEachNodeMatchesExactlyOneDaemonSetWhateverTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		settings := rapid.SampledFrom([]string{datadogAgent, plainAgent}).Draw(t, "agent")
		profiles := drawProfiles(t)
		var nodes []*corev1.Node
		var memo []string

		// In the second round, nodes join profiles that are running.
		for _, prefix := range []string{"old", "new"} {
			nodes = append(nodes, drawNodes(t, prefix)...)
			out := render(g, settings, profiles, nodes, memo)

			shuffledProfiles := rapid.Permutation(profiles).Draw(t, "order")
			shuffledNodes := rapid.Permutation(nodes).Draw(t, "order")
			g.Expect(render(g, settings, shuffledProfiles, shuffledNodes, memo)).To(Equal(out))
			g.Expect(render(g, settings, profiles, nodes, out.Memo)).To(Equal(out), "a second render changes nothing")

			for _, node := range nodes {
				matching := matchingDaemonSets(g, out, node)
				g.Expect(matching).To(HaveLen(1), node.Name)
				g.Expect(matching[0].Labels[v1alpha1.ProfileLabel]).To(Equal(oldestAccepted(out, profiles, node)), node.Name)
			}

			seen := map[string]bool{}
			for _, daemonSet := range daemonSets(out) {
				g.Expect(seen).NotTo(HaveKey(daemonSet.Name))
				g.Expect(len(daemonSet.Name)).To(BeNumerically("<=", 63))
				seen[daemonSet.Name] = true
			}

			bare := render(g, settings, nil, nil, nil)
			g.Expect(daemonSets(out)[0]).To(Equal(daemonSets(bare)[0]), "no profile or node restarts the default DaemonSet's pods")
			memo = out.Memo
		}
	})
}

func oldestAccepted(out addon.Output, profiles []*v1alpha1.AgentProfile, node *corev1.Node) string {
	for i, profile := range slices.SortedFunc(slices.Values(profiles), OldestFirst) {
		selector, _ := metav1.LabelSelectorAsSelector(&profile.Spec.NodeSelector)
		if !out.Agent.Profiles[i].Rejected() && selector.Matches(labels.Set(node.Labels)) {
			return profile.Name
		}
	}
	return ""
}

func TestAnOverlapRejectsAProfileWholeUnlessANodeCausedIt(t *testing.T) {
	g := NewWithT(t)
	gpu := profile("gpu", 1, "gpu")
	big := profile("big", 2, "big")
	apart := []*corev1.Node{node("g", "gpu=1"), node("b", "big=1")}
	both := node("both", "gpu=1,big=1")
	together := append(slices.Clone(apart), both)
	outcome := func(memo []string, profiles ...*v1alpha1.AgentProfile) (map[string]string, *v1alpha1.Overlap) {
		out := render(g, plainAgent, profiles, together, memo)
		return out.NodeLabel.Values, out.Agent.Profiles[1].Overlap
	}

	expectRejected := func(values map[string]string, overlap *v1alpha1.Overlap) {
		t.Helper()
		g.Expect(values).To(Equal(map[string]string{"g": "gpu", "both": "gpu"}))
		g.Expect(overlap).To(Equal(&v1alpha1.Overlap{Profile: "gpu", Node: "both", Rejected: true}))
	}

	expectRejected(outcome(nil, gpu, big))

	running := render(g, plainAgent, []*v1alpha1.AgentProfile{gpu, big}, apart, nil).Memo
	values, overlap := outcome(running, gpu, big)
	g.Expect(values).To(Equal(map[string]string{"g": "gpu", "both": "gpu", "b": "big"}))
	g.Expect(overlap).To(Equal(&v1alpha1.Overlap{Profile: "gpu", Node: "both"}))

	expectRejected(outcome(running, gpu, profile("big", 2, "big=1")))
	expectRejected(outcome(running, profile("gpu", 1, "gpu=1"), big))
}

func TestARunningProfileIsKeptWhenTheLossOfANodeLetsAnOlderOneIn(t *testing.T) {
	g := NewWithT(t)
	profiles := []*v1alpha1.AgentProfile{profile("a", 1, "a"), profile("b", 2, "b"), profile("c", 3, "c")}
	nodes := []*corev1.Node{node("ab", "a=1,b=1"), node("bc", "b=1,c=1"), node("c", "c=1")}
	before := render(g, plainAgent, profiles, nodes, nil)
	g.Expect(before.NodeLabel.Values).To(Equal(map[string]string{"ab": "a", "bc": "c", "c": "c"}))
	g.Expect(render(g, plainAgent, profiles, nodes[1:], before.Memo).NodeLabel.Values).To(Equal(map[string]string{"bc": "b", "c": "c"}))
}

func TestProfilesAreOrderedByTheirAnnotatedAgeAndThenByName(t *testing.T) {
	moved := profile("z", 9, "")
	moved.Annotations = map[string]string{v1alpha1.CreatedAtAnnotation: time.Unix(1, 0).Format(time.RFC3339)}
	a := profile("a", 5, "")
	b := profile("b", 5, "")
	NewWithT(t).Expect(slices.SortedFunc(slices.Values([]*v1alpha1.AgentProfile{b, a, moved}), OldestFirst)).To(HaveExactElements(moved, a, b))
}

func TestUncoveredNodesAreCountedAndAFewListed(t *testing.T) {
	g := NewWithT(t)
	taint := corev1.Taint{Key: "pool", Value: "gpu", Effect: corev1.TaintEffectNoSchedule}
	nodes := []*corev1.Node{
		node("cordoned", "", corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}),
		node("plain", ""), node("tolerated", "gpu=1", taint), node("a-windows", corev1.LabelOSStable+"=windows"),
	}

	for i := range 20 {
		nodes = append(nodes, node(fmt.Sprint("tainted", i), "", taint))
	}

	gpu := profile("gpu", 1, "gpu")
	gpu.Spec.Override = &runtime.RawExtension{Raw: []byte(`{"spec":{"tolerations":[{"key":"pool","operator":"Exists"}]}}`)}

	out := render(g, datadogAgent, []*v1alpha1.AgentProfile{gpu}, nodes, nil)

	g.Expect(out.Agent.Uncovered.Count).To(BeEquivalentTo(21))
	g.Expect(out.Agent.Uncovered.Nodes).To(And(HaveLen(v1alpha1.MaxUncoveredNodes), ContainElements(
		v1alpha1.UncoveredNode{Name: "a-windows", Cause: "The pod's nodeSelector or affinity excludes it"},
		v1alpha1.UncoveredNode{Name: "tainted0", Cause: "The pod does not tolerate pool=gpu:NoSchedule"})))

	g.Expect(out.MinPods).To(Equal(map[string]int32{"s-agent": 1, "s-agent-gpu": 1}))
}

func TestABadProfileNamesTheFieldAndQuotesNoValue(t *testing.T) {
	r := &renderer{}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(datadogAgent), r)).To(Succeed())
	r.Default()
	causes := map[string]string{
		"nodeSelector: {matchLabels: {profile.fleetwright.dev/s: p}}":                       "spec.nodeSelector: Forbidden",
		"clusterSelector: {matchExpressions: [{key: a, operator: Is}]}":                     "spec.clusterSelector",
		"updateStrategy: {rollingUpdate: {maxSurge: 10%}}":                                  "never runs two",
		"override: {containers: []}":                                                        `unknown field "containers"`,
		"override: {spec: {containers: [{name: agnet}]}}":                                   "containers[agnet].image",
		"override: {spec: {containers: [{name: agent, env: [{value: hunter2}]}]}}":          "lacks its name",
		"override: {spec: {containers: [{name: {a: hunter2}}]}}":                            "spec.override",
		"override: {spec: {containers: [{name: agent, resources: {limits: {memory: x}}}]}}": "such as 512Mi",
		"override: {metadata: {labels: {fleetwright.dev/component: other}}}":                "Fleetwright sets this label",
	}

	for spec, cause := range causes {
		g := NewWithT(t)
		bad := profile("p", 0, "")
		g.Expect(yaml.UnmarshalStrict([]byte(spec), &bad.Spec)).To(Succeed())
		errs := ValidateProfile(bad)
		if len(errs) == 0 {
			errs = r.CheckProfile(bad.Spec.ProfileSettings, field.NewPath("spec"))
		}
		g.Expect(errs.ToAggregate()).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))), spec)
	}
}
