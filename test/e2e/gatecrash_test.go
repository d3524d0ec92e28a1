package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// trap kills the shared manager while one of its own requests waits for an answer.
type trap struct {
	*scenario
	isSet  atomic.Bool
	killed chan struct{}
}

func (s *scenario) newTrap() *trap {
	t := &trap{scenario: s, killed: make(chan struct{}, 1)}
	t.isSet.Store(true)
	return t
}

// spring kills the manager the first time that it is called.
func (t *trap) spring() {
	if t.isSet.Swap(false) {
		t.sandbox.Manager.Kill()
		t.killed <- struct{}{}
	}
}

func (t *trap) awaitKillAndRestart() {
	t.T.Helper()
	t.Eventually(t.killed).Should(Receive())
	t.Must(t.sandbox.Manager.Start(t.Ctx))
}

func TestAManagerThatIsKilledDuringEachKindOfGate(t *testing.T) {
	f := newScenario(t)
	f.StartOwnWorkload()
	f.AddNode("worker", "")
	c := f.addonCluster(f.Workload)
	t.Cleanup(func() {
		if shared.Manager.HasExited() {
			_ = shared.Manager.Start(context.Background())
		}
	})

	web := fixture.Deployment(1, "web", "registry.invalid/web")
	bundle := f.Bundle("app", web+fixture.ConfigMaps("first", "a"))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
	update := func(value, rollout string) {
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()))
		f.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]", "rollout: {onFailure: Rollback, "+rollout+"}")
		f.Eventually(f.Ready(bundle)).ShouldNot(BeZero())
		f.Source("app", web+fixture.ConfigMaps(value, "a"))
	}
	trial := func() *v1alpha1.TrialStatus { return fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(c)).Status.Trial }

	f.Step("a webhook is asked the same question again", func() {
		trap := f.newTrap()
		ticket := f.newInbox("ticket", trap.spring)
		update("webhook", "gates: [{name: ticket, webhook: {secretRef: {name: ticket}}}]")
		trap.awaitKillAndRestart()
		f.Eventually(f.Value("a")).Should(Equal("webhook"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		ids := ticket.messageIDs()
		f.Expect(ids).To(Equal([]string{ids[0], ids[0]}))
	})

	f.Step("a Job runs once, with a kill after its creation and after its start", func() {
		traps := map[string]*trap{http.MethodPost: f.newTrap(), http.MethodPatch: f.newTrap()}
		c.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			trap := traps[r.Method]
			if trap == nil || !trap.isSet.Load() || !strings.Contains(r.URL.Path, "/jobs") {
				forward.ServeHTTP(w, r)
				return
			}
			forward.ServeHTTP(httptest.NewRecorder(), r)
			trap.spring()
		})
		pods := f.createdIn("pods")
		job := "{ttlSecondsAfterFinished: 0, template: {spec: {containers: [{name: test, image: registry.invalid/smoke}]}}}"
		update("job", "gates: [{name: smoke, job: {spec: "+job+"}}]")
		traps[http.MethodPost].awaitKillAndRestart()
		traps[http.MethodPatch].awaitKillAndRestart()

		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(trial().Gates).To(ConsistOf(HaveField("Evidence", HaveSuffix("has completed"))))
		f.Expect(f.createdIn("jobs")).To(Equal(1))
		f.Expect(f.createdIn("pods")).To(Equal(pods + 1))
	})

	f.Step("a query is sent again, and the trial keeps its start", func() {
		trap := f.newTrap()
		prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			trap.spring()
			_, _ = io.WriteString(w, `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}`)
		}))
		defer prometheus.Close()
		update("query", fmt.Sprintf("gates: [{name: errors, prometheus: {url: '%s', query: errors, max: '0', delay: 2s}}]", prometheus.URL))
		f.Eventually(trial).Should(HaveField("Gates", ConsistOf(HaveField("Name", "errors"))))
		begun := trial()
		trap.awaitKillAndRestart()
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(trial().ReadyAt).To(Equal(begun.ReadyAt))
		f.Expect(trial().Gates).To(ConsistOf(HaveField("Verdict", v1alpha1.VerdictPass)))
	})

	f.Step("settle finds a crash from while the manager was down", func() {
		update("crashes", "settle: 1h")
		f.AwaitReason(bundle, v1alpha1.SettlingReason, "Watching")
		shared.Manager.Kill()
		var pods corev1.PodList
		f.Must(f.Workload.List(f.Ctx, &pods, client.MatchingLabels{"app": "web"}))
		f.Must(f.Workload.Status().Patch(f.Ctx, &pods.Items[0], client.RawPatch(types.JSONPatchType, []byte(`[
			{"op": "replace", "path": "/status/containerStatuses/0/restartCount", "value": 1},
			{"op": "add", "path": "/status/containerStatuses/0/lastState", "value": {"terminated": {"exitCode": 2, "message": "bad config"}}}]`))))
		f.Must(shared.Manager.Start(f.Ctx))
		f.AwaitReason(bundle, v1alpha1.RolledBackReason, "gate settle", pods.Items[0].Name+" on node worker", "bad config")
		f.Expect(f.Value("a")()).To(Equal("query"))
	})

	f.Step("nodeConditions finds a condition from while the manager was down", func() {
		update("deadlocks", "settle: 1h, gates: [{name: kernel, nodeConditions: [KernelDeadlock]}]")
		f.AwaitReason(bundle, v1alpha1.SettlingReason, "Watching")
		shared.Manager.Kill()
		f.Kubectl(f.Workload, "patch", "node", "worker", "--subresource=status", `--patch={"status":{"conditions":[{"type":"KernelDeadlock","status":"True"}]}}`)
		f.Must(shared.Manager.Start(f.Ctx))
		f.AwaitReason(bundle, v1alpha1.RolledBackReason, "gate kernel", "worker got KernelDeadlock=True")
		f.Expect(f.Value("a")()).To(Equal("query"))
	})
}

// createdIn counts the objects of a resource that have ever been created in the workload cluster's namespace $ID.
func (s *scenario) createdIn(resource string) int {
	return len(s.AuditedWrites(s.Workload, func(write testenv.Write) bool {
		isCreated := write.Verb == "create" && write.Subresource == "" && write.Code == http.StatusCreated
		return isCreated && write.Resource == resource && write.Namespace == s.ID
	}))
}
