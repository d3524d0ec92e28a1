package e2e

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const (
	usual   = "datadog-agent"
	gpuNode = "nvidia.com/gpu.present=true"
)

func TestANodeNeverRunsTwoAgentsWhileProfilesComeOverlapChangeAndGo(t *testing.T) {
	f := newFarm(t)
	census := f.takeCensus()
	f.addNode("plain", "")
	f.addNode("big", "size=big")
	f.addNode("gpu", gpuNode+",zone=a", corev1.Taint{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule})
	f.addNode("east", "zone=a")
	f.addNode("reserved", "", corev1.Taint{Key: "reserved", Effect: corev1.TaintEffectNoSchedule})
	layout := map[string]string{"plain": usual, "big": usual, "gpu": usual + "-gpu", "east": usual}
	converge := func(changes map[string]string) map[string]*corev1.Pod {
		t.Helper()
		maps.Copy(layout, changes)
		return f.awaitLayout(layout)
	}

	agent, gpu := f.applyExample(), &v1alpha1.AgentProfile{ObjectMeta: f.Meta("gpu")}
	f.AwaitReason(gpu, v1alpha1.ReadyReason, "nodes is 1")
	f.Expect(fixture.Live(f.Fixture, f.Hub, gpu)()).To(And(
		HaveField("Status.Pods", v1alpha1.PodCounts{Desired: 1, Ready: 1, UpToDate: 1}), HaveField("Annotations", HaveKey(v1alpha1.CreatedAtAnnotation))))
	first := converge(nil)
	f.Expect(first["gpu"].Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("1Gi"))
	f.Eventually(fixture.Live(f.Fixture, f.Hub, agent)).Should(HaveField("Status.Uncovered.Nodes", ConsistOf(
		v1alpha1.UncoveredNode{Cluster: f.ID + "/one", Name: "reserved", Cause: "The pod does not tolerate reserved:NoSchedule"})))

	// The old pod is slow to stop, and the new one must wait for it.
	f.Patch(f.server, first["big"], `{"metadata":{"finalizers":["example.com/slow"]}}`)
	big := f.Profile("large", "datadog", "size: big")
	waitsForNode := func() ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := f.server.List(f.Ctx, &pods, client.MatchingLabels{v1alpha1.ProfileLabel: big.Name})
		return pods.Items, err
	}
	f.Eventually(waitsForNode).Should(ConsistOf(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("anti-affinity"))))))
	f.AwaitReason(big, v1alpha1.ProgressingReason)
	f.Patch(f.server, first["big"], `{"metadata":{"finalizers":null}}`)
	converge(map[string]string{"big": usual + "-large"})

	zone := f.Profile("zone", "datadog", "zone: a")
	f.AwaitReason(zone, v1alpha1.ProfileRejectedReason, f.ID+"/one", "profile gpu", "Node gpu")
	f.Expect(f.daemonSets()).To(ConsistOf(usual, usual+"-gpu", usual+"-large"))

	f.addNode("both", gpuNode+",size=big")
	f.AwaitReason(big, v1alpha1.ReadyReason, "Node both matches too")
	converge(map[string]string{"both": usual + "-gpu"})

	f.labelNode("gpu", `{"zone":"b"}`)
	f.AwaitReason(zone, v1alpha1.ReadyReason)
	converge(map[string]string{"east": usual + "-zone"})

	f.Profile("zone", "datadog", "zone: a", "override: {spec: {containers: [{name: agent, env: [{name: DD_LOG_LEVEL, value: debug}]}]}}")
	f.AwaitReason(zone, v1alpha1.ReadyReason)
	f.Expect(converge(nil)["east"].Spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "DD_LOG_LEVEL", Value: "debug"}))

	f.labelNode("big", `{"profile.fleetwright.dev/datadog":"gpu"}`)
	f.Eventually(f.marks).Should(Equal(map[string]string{"gpu": "gpu", "both": "gpu", "big": "large", "east": "zone"}))

	f.Must(f.Hub.Delete(f.Ctx, big))
	f.Must(f.Hub.Delete(f.Ctx, zone))
	last := converge(map[string]string{"big": usual, "east": usual})
	f.Eventually(f.daemonSets).Should(ConsistOf(usual, usual+"-gpu"))
	for _, node := range []string{"plain", "gpu"} {
		f.Expect(last[node].UID).To(Equal(first[node].UID), "no change concerned "+node)
	}

	f.Patch(f.Hub, agent, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	f.Must(f.Hub.Delete(f.Ctx, agent))
	f.AwaitGone(f.Hub, agent)
	f.Expect(f.marks()).To(BeEmpty())
	f.AwaitReason(gpu, v1alpha1.AgentMissingReason)
	seen := census()
	f.Expect(seen.broken).To(BeFalse())
	f.Expect(seen.bound).To(BeNumerically(">=", 10))
	f.Expect(seen.most).To(Equal(1))
}

func TestAProfileThatTheClusterRefusesSaysWhyAndHoldsUpNoOther(t *testing.T) {
	f := newFarm(t)
	f.addNode("plain", "pool=a")
	f.AwaitReason(f.applyExample(), v1alpha1.ReadyReason)

	refused := f.Profile("refused", "datadog", "pool: a",
		"override: {spec: {containers: [{name: agent, resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}}]}}")
	f.AwaitReason(refused, v1alpha1.ClustersFailedReason, "datadog-agent-refused")
	f.addNode("late", gpuNode)
	f.awaitLayout(map[string]string{"plain": usual, "late": usual + "-gpu"})

	f.Profile("refused", "datadog", "pool: a", "features: {gpu: {enabled: true}}")
	f.AwaitReason(refused, v1alpha1.ProgressingReason, `RuntimeClass "nvidia" not found`)
}

func TestAConvergedAgentWritesNothingOnAHeartbeatOrASecondRender(t *testing.T) {
	f := newFarm(t)
	f.addNode("gpu", gpuNode)
	f.addNode("big", "size=big")
	agent := f.applyExample()
	f.AwaitReason(&v1alpha1.AgentProfile{ObjectMeta: f.Meta("gpu")}, v1alpha1.ReadyReason)
	big := f.Profile("large", "datadog", "size: big")
	f.AwaitReason(big, v1alpha1.ReadyReason)
	f.addNode("both", gpuNode+",size=big")
	f.AwaitReason(big, v1alpha1.ReadyReason, "Node both")
	f.awaitLayout(map[string]string{"gpu": usual + "-gpu", "both": usual + "-gpu", "big": usual + "-large"})
	f.AwaitReason(agent, v1alpha1.ReadyReason)
	// Every pass reads the inventory.
	passes := func() int { return f.cluster.CountRequests("fleetwright-inventory-") }
	// Statuses on the hub follow the last pass.
	f.AwaitQuiet(func() int { return passes() + f.ourWritesTo(agent) + f.ourWritesTo(big) })

	before, writes, hubWrites := passes(), f.cluster.Writes(), f.ourWritesTo(agent)+f.ourWritesTo(big)
	for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse} {
		f.Must(testenv.SetNodeCondition(f.Ctx, f.server, "gpu", corev1.NodeCondition{Type: "Warm", Status: status}))
	}
	f.Consistently(passes).Should(Equal(before), "a heartbeat causes no render")

	f.labelNode("gpu", `{"unrelated":"label"}`)
	f.Eventually(passes).ShouldNot(Equal(before))
	f.Consistently(func() []string { return f.cluster.Writes() }).Should(Equal(writes))
	f.Expect(f.ourWritesTo(agent) + f.ourWritesTo(big)).To(Equal(hubWrites))

	// A move takes all off the hub, the agent last, and brings it back with new UIDs and times, the agent first.
	var copies []client.Object
	for _, object := range []client.Object{&v1alpha1.AgentProfile{ObjectMeta: f.Meta("gpu")}, big, agent} {
		f.Must(f.Hub.Get(f.Ctx, client.ObjectKeyFromObject(object), object))
		copied, _ := object.DeepCopyObject().(client.Object)
		copied.SetResourceVersion("")
		copies = append(copies, copied)
		f.Annotate(object, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
		f.Must(f.Hub.Delete(f.Ctx, object))
		f.AwaitGone(f.Hub, object)
	}
	f.AwaitGone(f.Hub, &v1alpha1.AddonRollout{ObjectMeta: f.Meta("nodeagent-datadog")})
	for _, object := range slices.Backward(copies) {
		f.Must(f.Hub.Create(f.Ctx, object))
		f.Eventually(f.Ready(object)).ShouldNot(Equal(metav1.Condition{}))
	}
	f.AwaitReason(big, v1alpha1.ReadyReason, "Node both")
	f.Expect(f.cluster.Writes()).To(Equal(writes), "the token, the ages and the tolerated overlap have survived")
}

func TestATemplateAgentTakesProfilesAndABadOneTakesNothingAway(t *testing.T) {
	w, c := newAddonScenario(t)
	early := w.Profile("early", "agent", "a: b", "override: {spec: {priorityClassName: high}}")
	w.AwaitReason(early, v1alpha1.AgentMissingReason, "NodeAgent "+w.ID+"/agent")
	agent := w.Agent("agent", "registry.invalid/agent")
	w.AwaitReason(early, v1alpha1.ReadyReason)
	daemonSet := w.DaemonSet()
	daemonSet.Name += "-early"
	w.Expect(fixture.Live(w.Fixture, addonServer, daemonSet)()).To(HaveField("Spec.Template.Spec.PriorityClassName", "high"))

	w.Expect(w.Hub.Kubectl(w.Ctx, nil, "annotate", "--overwrite", "-n", w.ID, "agentprofile/early", v1alpha1.CreatedAtAnnotation+"=2020-01-01")).
		Error().To(MatchError(ContainSubstring("RFC 3339")))
	w.AwaitReason(w.Profile("elsewhere", "agent", "", "clusterSelector: {matchLabels: {env: prod}}"), v1alpha1.NoClustersSelectedReason)
	const typo = "override: {spec: {containers: [{name: agnet, args: [x]}]}}"
	w.AwaitReason(w.Profile("new", "agent", "c: d", typo), v1alpha1.InvalidSpecReason, "containers[agnet]")
	w.AwaitReason(agent, v1alpha1.ReadyReason)

	w.Profile("early", "agent", "a: b", typo)
	w.AwaitReason(agent, v1alpha1.InvalidProfileReason, "Holding revision", "AgentProfile early")
	w.ExpectNoDeletion(c)

	w.Must(w.Hub.Delete(w.Ctx, early))
	w.AwaitGone(addonServer, daemonSet)
	w.Expect(w.Kubectl(addonServer, "get", "daemonsets", "-n", "$ID", "-o=name")).To(Equal("daemonset.apps/" + w.ID + "\n"))
}
