package delivery_test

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

func TestAgentProfiles(t *testing.T) {
	t.Parallel()

	t.Run("never runs two agents on a node while profiles come, overlap, change and go", func(t *testing.T) {
		f, _ := newTestWithOwnWorkload(t)
		podHistory := watchAgentPods(f)
		f.AddNode("plain", "")
		f.AddNode("big", "size=big")
		f.AddNode("gpu", gpuNode+",zone=a", corev1.Taint{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule})
		f.AddNode("east", "zone=a")
		f.AddNode("reserved", "", corev1.Taint{Key: "reserved", Effect: corev1.TaintEffectNoSchedule})
		layout := map[string]string{"plain": defaultDaemonSet, "big": defaultDaemonSet, "gpu": defaultDaemonSet + "-gpu", "east": defaultDaemonSet}
		converge := func(changes map[string]string) map[string]*corev1.Pod {
			t.Helper()
			maps.Copy(layout, changes)
			return awaitLayout(f, layout)
		}

		agent := applyExample(f)
		gpu := &v1alpha1.AgentProfile{ObjectMeta: f.Meta("gpu")}
		f.AwaitReason(gpu, v1alpha1.ReadyReason, "nodes is 1")
		f.Expect(fixture.Live(f.Fixture, f.Hub, gpu)()).To(And(
			HaveField("Status.Pods", v1alpha1.PodCounts{Desired: 1, Ready: 1, UpToDate: 1}),
			HaveField("Annotations", HaveKey(v1alpha1.CreatedAtAnnotation)),
		))
		first := converge(nil)
		f.Expect(first["gpu"].Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("1Gi"))
		f.Eventually(fixture.Live(f.Fixture, f.Hub, agent)).Should(HaveField("Status.Uncovered.Nodes", ConsistOf(
			v1alpha1.UncoveredNode{Cluster: f.ID + "/one", Name: "reserved", Cause: "The pod does not tolerate reserved:NoSchedule"})))

		// The old pod is slow to stop, and the new one must wait for it.
		f.Patch(f.Workload, first["big"], `{"metadata":{"finalizers":["example.com/slow"]}}`)
		big := f.Profile("large", "datadog", "size: big")
		waitsForNode := func() ([]corev1.Pod, error) {
			var pods corev1.PodList
			err := f.Workload.List(f.Ctx, &pods, client.MatchingLabels{v1alpha1.ProfileLabel: big.Name})
			return pods.Items, err
		}
		f.Eventually(waitsForNode).Should(ConsistOf(HaveField("Status.Conditions",
			ContainElement(HaveField("Message", ContainSubstring("anti-affinity"))))))
		f.AwaitReason(big, v1alpha1.ProgressingReason)
		f.Patch(f.Workload, first["big"], `{"metadata":{"finalizers":null}}`)
		converge(map[string]string{"big": defaultDaemonSet + "-large"})

		zone := f.Profile("zone", "datadog", "zone: a")
		f.AwaitReason(zone, v1alpha1.ProfileRejectedReason, f.ID+"/one", "profile gpu", "Node gpu")
		f.Expect(agentDaemonSets(f)()).To(ConsistOf(defaultDaemonSet, defaultDaemonSet+"-gpu", defaultDaemonSet+"-large"))

		f.AddNode("both", gpuNode+",size=big")
		f.AwaitReason(big, v1alpha1.ReadyReason, "Node both matches too")
		converge(map[string]string{"both": defaultDaemonSet + "-gpu"})

		labelNode(f, "gpu", `{"zone":"b"}`)
		f.AwaitReason(zone, v1alpha1.ReadyReason)
		converge(map[string]string{"east": defaultDaemonSet + "-zone"})

		f.Profile("zone", "datadog", "zone: a", "override: {spec: {containers: [{name: agent, env: [{name: DD_LOG_LEVEL, value: debug}]}]}}")
		f.AwaitReason(zone, v1alpha1.ReadyReason)
		f.Expect(converge(nil)["east"].Spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "DD_LOG_LEVEL", Value: "debug"}))

		labelNode(f, "big", `{"profile.fleetwright.dev/datadog":"gpu"}`)
		f.Eventually(profileLabels(f)).Should(Equal(map[string]string{"gpu": "gpu", "both": "gpu", "big": "large", "east": "zone"}))

		f.Must(f.Hub.Delete(f.Ctx, big))
		f.Must(f.Hub.Delete(f.Ctx, zone))
		last := converge(map[string]string{"big": defaultDaemonSet, "east": defaultDaemonSet})
		f.Eventually(agentDaemonSets(f)).Should(ConsistOf(defaultDaemonSet, defaultDaemonSet+"-gpu"))
		for _, node := range []string{"plain", "gpu"} {
			f.Expect(last[node].UID).To(Equal(first[node].UID), "no change concerned "+node)
		}

		f.SkipLateWriteWindow()
		f.Patch(f.Hub, agent, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
		f.Must(f.Hub.Delete(f.Ctx, agent))
		f.AwaitGone(f.Hub, agent)
		f.Expect(profileLabels(f)()).To(BeEmpty())
		f.AwaitReason(gpu, v1alpha1.AgentMissingReason)
		history := podHistory()
		f.Expect(history.watchEnded).To(BeFalse())
		f.Expect(history.scheduled).To(BeNumerically(">=", 10))
		f.Expect(history.mostOnOneNode).To(Equal(1))
	})

	t.Run("says why the cluster refuses a profile, and holds up no other profile", func(t *testing.T) {
		f, _ := newTestWithOwnWorkload(t)
		f.AddNode("plain", "pool=a")
		f.AwaitReason(applyExample(f), v1alpha1.ReadyReason)

		refused := f.Profile("refused", "datadog", "pool: a",
			"override: {spec: {containers: [{name: agent, resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}}]}}")
		f.AwaitReason(refused, v1alpha1.ClustersFailedReason, "datadog-agent-refused")
		f.AddNode("late", gpuNode)
		awaitLayout(f, map[string]string{"plain": defaultDaemonSet, "late": defaultDaemonSet + "-gpu"})

		f.Profile("refused", "datadog", "pool: a", "features: {gpu: {enabled: true}}")
		f.AwaitReason(refused, v1alpha1.ProgressingReason, `RuntimeClass "nvidia" not found`)
	})

	t.Run("writes nothing on a move, a heartbeat or a second render", func(t *testing.T) {
		f, c := newTestWithOwnWorkload(t)
		f.AddNode("gpu", gpuNode)
		f.AddNode("big", "size=big")
		agent := applyExample(f)
		f.AwaitReason(&v1alpha1.AgentProfile{ObjectMeta: f.Meta("gpu")}, v1alpha1.ReadyReason)
		big := f.Profile("large", "datadog", "size: big")
		f.AwaitReason(big, v1alpha1.ReadyReason)
		f.AddNode("both", gpuNode+",size=big")
		f.AwaitReason(big, v1alpha1.ReadyReason, "Node both")
		awaitLayout(f, map[string]string{"gpu": defaultDaemonSet + "-gpu", "both": defaultDaemonSet + "-gpu", "big": defaultDaemonSet + "-large"})
		f.AwaitReason(agent, v1alpha1.ReadyReason)
		// Every pass reads the inventory.
		passes := func() int { return c.CountRequests("fleetwright-inventory-") }
		writesOnHub := func() int {
			return len(f.AuditedWrites(f.Hub, func(write testenv.Write) bool {
				isAboutAgent := write.Namespace == f.ID && (write.Name == agent.Name || write.Name == big.Name)
				return fixture.ByFleetwright(write) && isAboutAgent && write.Resource != "events"
			}))
		}
		// Statuses on the hub follow the last pass.
		f.AwaitQuiet(func() int { return passes() + writesOnHub() })

		writes := c.Writes()

		// A move takes the objects off the hub, the agent last. It brings them back with new UIDs and
		// creation times, the agent first.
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
		f.Expect(c.Writes()).To(Equal(writes), "the token, the ages and the tolerated overlap have survived")

		f.SkipLateWriteWindow()
		f.AwaitQuiet(func() int { return passes() + writesOnHub() })
		before := passes()
		writes = c.Writes()
		hubWrites := writesOnHub()
		for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse} {
			f.Must(testenv.SetNodeCondition(f.Ctx, f.Workload, "gpu", corev1.NodeCondition{Type: "Warm", Status: status}))
		}
		f.Consistently(passes).Should(Equal(before), "a heartbeat causes no render")

		labelNode(f, "gpu", `{"unrelated":"label"}`)
		f.Eventually(passes).ShouldNot(Equal(before))
		f.Consistently(c.Writes).Should(Equal(writes))
		f.Expect(writesOnHub()).To(Equal(hubWrites))
	})

	t.Run("applies profiles to a template agent, and a bad profile takes nothing away", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		early := f.Profile("early", "agent", "a: b", "override: {spec: {priorityClassName: high}}")
		f.AwaitReason(early, v1alpha1.AgentMissingReason, "NodeAgent "+f.ID+"/agent")
		agent := f.Agent("agent", "registry.invalid/agent")
		f.AwaitReason(early, v1alpha1.ReadyReason)
		daemonSet := f.DaemonSet()
		daemonSet.Name += "-early"
		f.Expect(fixture.Live(f.Fixture, f.Workload, daemonSet)()).To(HaveField("Spec.Template.Spec.PriorityClassName", "high"))

		f.Expect(f.Hub.Kubectl(f.Ctx, nil, "annotate", "--overwrite", "-n", f.ID, "agentprofile/early", v1alpha1.CreatedAtAnnotation+"=2020-01-01")).
			Error().To(MatchError(ContainSubstring("RFC 3339")))
		f.AwaitReason(f.Profile("elsewhere", "agent", "", "clusterSelector: {matchLabels: {env: prod}}"), v1alpha1.NoClustersSelectedReason)
		const typo = "override: {spec: {containers: [{name: agnet, args: [x]}]}}"
		f.AwaitReason(f.Profile("new", "agent", "c: d", typo), v1alpha1.InvalidSpecReason, "containers[agnet]")
		f.AwaitReason(agent, v1alpha1.ReadyReason)

		f.Profile("early", "agent", "a: b", typo)
		f.AwaitReason(agent, v1alpha1.InvalidProfileReason, "Holding revision", "AgentProfile early")
		f.ExpectNoDeletion(c)

		f.Must(f.Hub.Delete(f.Ctx, early))
		f.AwaitGone(f.Workload, daemonSet)
		f.Expect(f.Kubectl(f.Workload, "get", "daemonsets", "-n", "$ID", "-o=name")).To(Equal("daemonset.apps/" + f.ID + "\n"))
	})
}
