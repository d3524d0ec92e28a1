package parity

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

var (
	drainFirstSeed = flag.Uint64("drain-seed", 1, "the first seed of the random drains")
	drainSeeds     = flag.Uint64("drain-seeds", 10, "how many random drains to compare")
)

const (
	drainNamespace = "drain"
	// drainCaseLabel is on a case's Machines and pods, and keeps its rules from the other cases.
	drainCaseLabel = "case"
	// drainLook is longer than the interval at which Fleetwright looks at a draining Node.
	drainLook = 3500 * time.Millisecond

	drainPolicy = `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: drain, name: drain}, spec: {
		mode: Enforce, clusterSelector: {}, reconnectGrace: 1s, breaker: {minNodes: 1000},
		budget: {maxConcurrent: {total: 1000, cluster: 1000}, maxPerHour: {total: 1000, cluster: 1000}, maxOutOfService: {cluster: 1000}},
		rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]}}`
)

// drainCase is a set of pods and rules, and the Machine and the Node that they meet.
type drainCase struct {
	name               string
	machineLabels      labels.Set
	machineAnnotations map[string]string
	ready              corev1.ConditionStatus
	pods               []drainPod
	rules              []clusterv1.MachineDrainRuleSpec
	// want, if set, is the course of the drain, so that the two sides cannot agree on doing nothing.
	want []drainState
	// waitsBecause, if set, is in the incident's message at some time.
	waitsBecause string
}

type drainPod struct {
	name, namespace string
	labels          labels.Set
	phase           corev1.PodPhase
	daemonSet       string
	isMirror        bool
	// deletedWithGrace, if set, makes the pod terminating before the drain starts.
	deletedWithGrace *int64
}

// drainState is where a drain comes to rest. Each list has the names of pods, sorted and joined by spaces.
type drainState struct {
	Terminating, Left string
	IsComplete        bool
}

// The workload server has no kubelets, so an evicted pod stays until the test ends it, and every batch can be seen.
func TestDrainEvictsTheSamePodsInTheSameBatchesAsClusterAPI(t *testing.T) {
	t.Parallel()
	cluster := drainCluster(t)
	cases := drainWrittenCases()
	for i := range *drainSeeds {
		cases = append(cases, drainRandomCase(*drainFirstSeed+i))
	}
	// The cases do not call t.Parallel, which would have them queue behind the package's long tests.
	var running sync.WaitGroup
	for _, c := range cases {
		running.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				run := &drainRun{WithT: NewWithT(t), t: t, ctx: t.Context(), cluster: cluster, drainCase: c}
				run.compare()
			})
		})
	}
	running.Wait()
}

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
	pod := drainPod{name: name, namespace: drainPick(random, "red", "blue"), phase: corev1.PodRunning, labels: labels.Set{"app": drainPick(random, "a", "b", "c")}}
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
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}}}},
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
		entry := clusterv1.MachineDrainRuleMachineSelector{Selector: inCase(drainRandomSelector(random, "pool", "a", "b")), ClusterSelector: drainRandomSelector(random, "env", "prod", "test")}
		if isNew(entry.Selector, entry.ClusterSelector) {
			rule.Machines = append(rule.Machines, entry)
		}
	}
	if len(rule.Machines) > 0 && random.IntN(8) == 0 {
		return rule
	}
	clear(seen)
	for range drainPick(random, 1, 1, 2) {
		entry := clusterv1.MachineDrainRulePodSelector{Selector: inCase(drainRandomSelector(random, "app", "a", "b", "c")), NamespaceSelector: drainRandomSelector(random, "team", "red", "blue")}
		if isNew(entry.Selector, entry.NamespaceSelector) {
			rule.Pods = append(rule.Pods, entry)
		}
	}
	return rule
}

// drainCluster returns a Cluster under drainPolicy, with the namespaces red and blue and a DaemonSet in each.
func drainCluster(t *testing.T) sandbox.Cluster {
	g, ctx := NewWithT(t), t.Context()
	server, err := shared.StartAPIServer(ctx, "drain")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Kill)
	for _, name := range []string{"red", "blue"} {
		g.Expect(server.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"team": name}}})).To(Succeed())
		g.Expect(server.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})).To(Succeed())
		podLabels := labels.Set{"app": "present"}
		g.Expect(server.Create(ctx, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "present"}, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: podLabels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: drainPodSpec("")},
		}})).To(Succeed())
	}
	cluster := sandbox.Cluster{ObjectKey: client.ObjectKey{Namespace: drainNamespace, Name: "drain"}, Labels: labels.Set{"env": "prod"}, Server: server}
	g.Expect(shared.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: drainNamespace}})).To(Succeed())
	g.Expect(shared.CreateCluster(ctx, cluster)).To(Succeed())
	t.Cleanup(func() {
		// Otherwise both managers would keep dialling the stopped server while other tests run.
		paused := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`))
		_ = shared.Hub.Patch(context.Background(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}, paused)
	})
	g.Expect(shared.CreateControlPlane(ctx, cluster)).To(Succeed())
	g.Expect(shared.Hub.ApplyManifest(ctx, []byte(drainPolicy))).To(Succeed())
	g.Expect(shared.AwaitMachines(ctx, cluster.ObjectKey, 1)).To(Succeed())
	return cluster
}

func drainPodSpec(node string) corev1.PodSpec {
	return corev1.PodSpec{NodeName: node, TerminationGracePeriodSeconds: new(int64(3600)), Containers: []corev1.Container{{Name: "main", Image: "registry.invalid/app"}}}
}

// drainRun plays one case on two Nodes. A pod's name is its Node's name, a hyphen and its name in the case.
type drainRun struct {
	*WithT
	drainCase
	t       *testing.T
	ctx     context.Context
	cluster sandbox.Cluster
}

func (r *drainRun) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *drainRun) compare() {
	for i, spec := range r.rules {
		r.must(shared.Hub.Create(r.ctx, &clusterv1.MachineDrainRule{ObjectMeta: metav1.ObjectMeta{Namespace: drainNamespace, Name: fmt.Sprint(r.name, "-", i)}, Spec: spec}))
	}
	theirs, ours := r.name+"-capi", r.name+"-fleetwright"
	for _, name := range []string{theirs, ours} {
		r.must(shared.CreateMachine(r.ctx, r.cluster, r.machineMeta(name), infra.SandboxMachineSpec{}))
		for _, pod := range r.pods {
			r.createPod(name, pod)
		}
	}
	// By then, a pod that was deleted with no grace period is overdue.
	overdue := time.Now().Add(2 * time.Second)
	for _, name := range []string{theirs, ours} {
		r.awaitNode(name)
		r.setCondition(name, corev1.NodeReady, r.ready)
	}
	time.Sleep(time.Until(overdue))
	r.setCondition(ours, "Sick", corev1.ConditionTrue)

	var course []drainState
	var messages []string
	for pass := 0; ; pass++ {
		looked := time.Now().Add(drainLook)
		want, awaited := r.drainByClusterAPI(theirs, pass)
		course = append(course, want)
		r.t.Logf("Cluster API: %+v, waiting for %v", want, awaited)
		messages = append(messages, r.expectOfFleetwright(ours, want, looked))
		ending := strings.Fields(want.Terminating)
		if len(ending) == 0 {
			ending = awaited
		}
		if want.IsComplete || len(ending) == 0 {
			break
		}
		r.endPods(theirs, ending)
		r.endPods(ours, ending)
	}
	if r.want == nil {
		r.Expect(course[len(course)-1].IsComplete).To(BeTrue())
	} else {
		r.Expect(course).To(Equal(r.want))
	}
	if r.waitsBecause != "" {
		r.Expect(messages).To(ContainElement(ContainSubstring(r.waitsBecause)))
	}
}

func (r *drainRun) machineMeta(name string) metav1.ObjectMeta {
	// The hook stops a deletion once the drain is complete.
	annotations := map[string]string{clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/test": ""}
	maps.Copy(annotations, r.machineAnnotations)
	return metav1.ObjectMeta{Namespace: drainNamespace, Name: name, Labels: labels.Merge(r.machineLabels, labels.Set{drainCaseLabel: r.name}), Annotations: annotations}
}

func (r *drainRun) awaitNode(machineName string) *clusterv1.Machine {
	machine := &clusterv1.Machine{}
	r.Eventually(func(g Gomega) {
		g.Expect(shared.Hub.Get(r.ctx, client.ObjectKey{Namespace: drainNamespace, Name: machineName}, machine)).To(Succeed())
		g.Expect(machine.Status.NodeRef.Name).NotTo(BeEmpty())
	}).Should(Succeed())
	return machine
}

func (r *drainRun) setCondition(node string, kind corev1.NodeConditionType, status corev1.ConditionStatus) {
	r.must(sandbox.SetNodeCondition(r.ctx, r.cluster.Server, node, corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()}))
}

func (r *drainRun) createPod(node string, described drainPod) {
	pod := &corev1.Pod{Spec: drainPodSpec(node), ObjectMeta: metav1.ObjectMeta{
		Namespace: described.namespace, Name: node + "-" + described.name, Labels: labels.Merge(described.labels, labels.Set{drainCaseLabel: r.name}),
		// Without a finalizer, a pod that has finished would vanish when it is evicted.
		Finalizers: []string{"sandbox.fleetwright.dev/test"},
	}}
	if described.isMirror {
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
	}
	if described.daemonSet != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: described.daemonSet, UID: "unchecked", Controller: new(true)}}
	}
	r.must(r.cluster.Server.Create(r.ctx, pod))
	pod.Status.Phase = described.phase
	r.must(r.cluster.Server.Status().Update(r.ctx, pod))
	if described.deletedWithGrace != nil {
		r.must(r.cluster.Server.Delete(r.ctx, pod, client.GracePeriodSeconds(*described.deletedWithGrace)))
	}
}

var drainNoFinalizers = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))

func (r *drainRun) endPods(node string, names []string) {
	for _, described := range r.pods {
		if !slices.Contains(names, described.name) {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: described.namespace, Name: node + "-" + described.name}}
		r.must(r.cluster.Server.Patch(r.ctx, pod, drainNoFinalizers))
		r.must(client.IgnoreNotFound(r.cluster.Server.Delete(r.ctx, pod, client.GracePeriodSeconds(0))))
	}
}

func (r *drainRun) stateOf(node string, isComplete bool) drainState {
	var pods corev1.PodList
	r.must(r.cluster.Server.List(r.ctx, &pods, client.MatchingFields{"spec.nodeName": node}))
	var terminating, left []string
	for _, pod := range pods.Items {
		name := strings.TrimPrefix(pod.Name, node+"-")
		if pod.DeletionTimestamp == nil {
			left = append(left, name)
		} else {
			terminating = append(terminating, name)
		}
	}
	slices.Sort(terminating)
	slices.Sort(left)
	return drainState{Terminating: strings.Join(terminating, " "), Left: strings.Join(left, " "), IsComplete: isComplete}
}

var (
	drainAwaitedLine = regexp.MustCompile(`\* Pods? .*: waiting for completion`)
	drainAwaitedPod  = regexp.MustCompile(`-capi-(\w+)`)
)

// drainByClusterAPI has the Machine controller make one pass over a Node, and returns the pods that it says it waits for.
//
// The controller leaves 20 seconds between a Machine's passes, and carries nothing over from one to the
// next. So each later pass is that of a new Machine with the same Node, which is deleted in its turn.
func (r *drainRun) drainByClusterAPI(node string, pass int) (drainState, []string) {
	name := node
	if pass > 0 {
		name = fmt.Sprint(node, "-", pass)
		r.must(shared.CreateMachine(r.ctx, r.cluster, r.machineMeta(name), infra.SandboxMachineSpec{Stalled: true}))
		providerID := fmt.Sprintf(`{"spec":{"providerID":"sandbox://%s/%s"}}`, drainNamespace, node)
		r.must(shared.Hub.Patch(r.ctx, &clusterv1.Machine{ObjectMeta: r.machineMeta(name)}, client.RawPatch(types.MergePatchType, []byte(providerID))))
	}
	machine := r.awaitNode(name)
	r.must(shared.Hub.Delete(r.ctx, machine))
	var deleting *metav1.Condition
	r.Eventually(func(g Gomega) {
		g.Expect(shared.Hub.Get(r.ctx, client.ObjectKeyFromObject(machine), machine)).To(Succeed())
		deleting = meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
		g.Expect(deleting).To(Or(
			HaveField("Reason", clusterv1.MachineDeletingWaitingForPreDrainHookReason),
			HaveField("Reason", clusterv1.MachineDeletingWaitingForPreTerminateHookReason),
			HaveField("Message", ContainSubstring("\n* Pod")),
		))
	}).Should(Succeed())
	r.must(shared.Hub.Patch(r.ctx, machine, drainNoFinalizers))

	var awaited []string
	for _, match := range drainAwaitedPod.FindAllStringSubmatch(drainAwaitedLine.FindString(deleting.Message), -1) {
		awaited = append(awaited, match[1])
	}
	return r.stateOf(node, deleting.Reason == clusterv1.MachineDeletingWaitingForPreTerminateHookReason), awaited
}

// expectOfFleetwright checks that its drain reaches a state and is still there at a time. It returns the incident's message.
func (r *drainRun) expectOfFleetwright(node string, want drainState, until time.Time) string {
	r.t.Helper()
	var message string
	look := func(g Gomega) drainState {
		var incidents v1alpha1.RemediationList
		g.Expect(shared.Hub.List(r.ctx, &incidents, client.InNamespace(drainNamespace))).To(Succeed())
		index := slices.IndexFunc(incidents.Items, func(incident v1alpha1.Remediation) bool { return incident.Spec.NodeName == node })
		g.Expect(index).NotTo(Equal(-1), "the Node has no incident")
		incident := incidents.Items[index]
		progress := meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition)
		g.Expect(progress).NotTo(BeNil())
		message = progress.Message
		isComplete := len(incident.Spec.Steps) > 0 && incident.Spec.Steps[0].Result == v1alpha1.StepCompleted
		g.Expect(isComplete || progress.Reason == v1alpha1.DrainingReason).To(BeTrue(), "%s: %s", progress.Reason, message)

		got := r.stateOf(node, isComplete)
		hasEvictedMore := len(strings.Fields(got.Left)) < len(strings.Fields(want.Left))
		if hasEvictedMore || isComplete && got != want {
			StopTrying(fmt.Sprintf("Fleetwright: %+v\nCluster API: %+v", got, want)).Now()
		}
		return got
	}
	r.Eventually(look).WithPolling(time.Second).Should(Equal(want))
	time.Sleep(time.Until(until))
	r.Eventually(look).Should(Equal(want))
	return message
}
