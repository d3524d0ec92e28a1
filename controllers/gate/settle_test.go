package gate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// agent is a DaemonSet on the test's nodes. Only the ConfigMap has the version, so the pods stay.
func agent(containerFields string) func(string) string {
	return func(version string) string {
		return configMap(version) + `---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {test: $ID}
      containers: [{name: main, image: registry.invalid/agent, ` + containerFields + `}]`
	}
}

// restartPodOn reports what a kubelet would of a container that has crashed, and is ready again.
func (f *trial) restartPodOn(node string, restarts int, message string) string {
	f.T.Helper()
	onNode := client.MatchingFields{"spec.nodeName": node}
	f.Eventually(func() bool {
		pods := f.pods(onNode)
		return len(pods) == 1 && len(pods[0].Status.ContainerStatuses) == 1
	}).Should(BeTrue())
	pod := &f.pods(onNode)[0]
	patch := fmt.Appendf(nil, `[
		{"op": "replace", "path": "/status/containerStatuses/0/restartCount", "value": %d},
		{"op": "add", "path": "/status/containerStatuses/0/lastState", "value": {"terminated": {"exitCode": 137, "reason": "OOMKilled", "message": %q}}}
	]`, restarts, message)
	f.Must(f.Workload.Status().Patch(f.Ctx, pod, client.RawPatch(types.JSONPatchType, patch)))
	return pod.Name
}

func TestSettle(t *testing.T) {
	t.Parallel()

	t.Run("passes in spite of old restarts and new nodes, and writes nothing while it waits", func(t *testing.T) {
		f := newTrial(t, agent(""))
		f.restartPodOn(f.ID, 3, "long ago")
		f.update("settle: 1h")
		f.AwaitReason(f.bundle, v1alpha1.SettlingReason)
		f.Eventually(f.result("settle")).Should(beAtWork())
		begun := f.result("settle")()

		f.addNode(f.ID + "-new")
		f.restartPodOn(f.ID+"-new", 1, "the node is not set up yet")
		f.Clock.Advance(time.Minute) // The count of pods may have been put off.
		f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.ReadyReason, "2 of 2 pods")
		f.AwaitQuiet(f.hubWrites)
		writes := f.hubWrites()
		lists := f.cluster.CountRequests("/pods")
		f.poll()
		f.Eventually(f.cluster.CountRequests).WithArguments("/pods").Should(BeNumerically(">", lists))
		f.RestartControllers()
		f.Consistently(f.hubWrites).Should(Equal(writes))
		f.Expect(f.result("settle")()).To(Equal(begun))

		f.Clock.Advance(time.Hour)
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(f.result("settle")()).To(haveVerdict(v1alpha1.VerdictPass))
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(f.cluster))).Should(HaveField("Status.Trial.Baseline", BeNil()))
	})

	t.Run("fails for a restart while the manager was down, and rolls back", func(t *testing.T) {
		f := newTrial(t, agent(""))
		f.restartPodOn(f.ID, 3, "long ago")
		f.update("settle: 1h, onFailure: Rollback")
		f.Eventually(f.result("settle")).Should(beAtWork())

		f.StopControllers()
		pod := f.restartPodOn(f.ID, 4, "the cache is too large")
		f.Clock.Advance(2 * time.Hour)
		f.StartControllers()
		f.AwaitReason(f.bundle, v1alpha1.RolledBackReason,
			"gate settle", "Pod "+pod+" on node "+f.ID, "registry.invalid/agent", "code 137 (OOMKilled): the cache is too large")
		f.Expect(f.Value("a")()).To(Equal("1"))
	})

	t.Run("watches a Pod that has no workload", func(t *testing.T) {
		f := newTrial(t, func(version string) string {
			return configMap(version) + "---\n{apiVersion: v1, kind: Pod, metadata: {name: lone}, " +
				"spec: {nodeSelector: {test: $ID}, containers: [{name: main, image: registry.invalid/lone}]}}"
		})
		f.update("settle: 1h")
		f.Eventually(f.result("settle")).Should(beAtWork())

		f.restartPodOn(f.ID, 1, "alone")
		f.Eventually(func() v1alpha1.GateResult {
			f.poll()
			return f.result("settle")()
		}).Should(haveVerdict(v1alpha1.VerdictFail, "Pod lone"))
	})

	t.Run("fails during a soak after it has passed, and quotes no Secret", func(t *testing.T) {
		f := newTrial(t, agent("envFrom: [{secretRef: {name: login}}]"))
		f.update("settle: 10s, waves: [{name: all, clusterSelector: {}, soak: 1h}]")
		f.Eventually(f.result("settle")).ShouldNot(BeZero())
		f.poll()
		f.AwaitReason(f.bundle, v1alpha1.SoakingReason)

		f.restartPodOn(f.ID, 1, "bad password hunter2")
		f.poll()
		f.Eventually(f.result("settle")).Should(haveVerdict(v1alpha1.VerdictFail, "OOMKilled", "reads Secret login"))
		f.Expect(f.Kubectl(f.Hub, "get", "fleetwright,events", "-n="+f.ID, "-o=yaml")).NotTo(ContainSubstring("hunter2"))

		// The pod's replacement does not undo the failure.
		f.Must(f.Workload.Delete(f.Ctx, &f.pods()[0]))
		f.poll()
		f.Consistently(f.result("settle")).Should(haveVerdict(v1alpha1.VerdictFail))
	})

	t.Run("holds while the pods cannot be listed", func(t *testing.T) {
		f := newTrial(t, agent(""))
		f.update("settle: 1h, onFailure: Rollback")
		f.Eventually(f.result("settle")).Should(beAtWork())
		f.cluster.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/pods") {
				http.Error(w, "no", http.StatusForbidden)
				return
			}
			forward.ServeHTTP(w, r)
		})
		f.Clock.Advance(2 * time.Hour)
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "DaemonSet "+f.ID+"/agent cannot be listed")

		f.cluster.Link.SetFault(nil)
		f.poll()
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(f.Value("a")()).To(Equal("2"))
	})
}
