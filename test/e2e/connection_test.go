package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

func TestDeliveryWaitsForTheControlPlaneAndTheKubernetesService(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	c := w.newCluster("one", addonServer, true)
	c.Link.SetFault(func(response http.ResponseWriter, request *http.Request, forward http.Handler) {
		request.URL.Path = strings.Replace(request.URL.Path, "/services/kubernetes", "/services/not-yet", 1)
		forward.ServeHTTP(response, request)
	})
	bundle := w.Bundle("app", "{apiVersion: v1, kind: Service, metadata: {name: early}, spec: {ports: [{port: 80}]}}")

	w.AwaitReason(w.ClusterAddon(c), v1alpha1.WaitingForControlPlaneReason)
	w.Expect(c.Link.Requests()).To(BeEmpty())

	w.initialize(c)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.WaitingForAPIReason, "default/kubernetes")
	w.Expect(c.Writes()).To(BeEmpty())

	c.Link.SetFault(nil)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestARefusedKubeconfigIsAConditionUntilItIsMended(t *testing.T) {
	w, c := newAddonScenario(t)
	w.SetKubeconfig(c, []byte(strings.Replace(string(c.Kubeconfig), "token:", "tokenFile:", 1)))
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.KubeconfigRefusedReason, "tokenFile")
	w.AwaitReason(bundle, v1alpha1.ClustersFailedReason, "one-kubeconfig")

	w.SetKubeconfig(c, c.Kubeconfig)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestAnApplyResumesAfterTheLinkIsCut(t *testing.T) {
	w, c := newAddonScenario(t)
	var applies atomic.Int32
	c.Link.SetFault(func(response http.ResponseWriter, request *http.Request, forward http.Handler) {
		if request.Method == http.MethodPatch && applies.Add(1) == 12 {
			c.Link.Cut()
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(response, request)
	})
	var objects []string
	for i := range 40 {
		objects = append(objects, fmt.Sprintf("cm%02d", i))
	}
	bundle := w.Bundle("app", fixture.ConfigMaps("1", objects...)+fixture.Deployment(1, "web", "registry.invalid/web"))

	w.Eventually(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))).Should(HaveField("Status.LastSeen", Not(BeNil())))
	w.AwaitReason(bundle, v1alpha1.ClustersUnknownReason, "unreachable")
	w.Expect(w.Exists(addonServer, w.ConfigMap("cm39"))()).To(BeFalse())
	w.Expect(fixture.Live(w.Fixture, addonServer, w.Inventory())()).To(HaveField("Data", HaveKeyWithValue("inventory.json", ContainSubstring("cm39"))), "recorded before written")

	// The cluster has no Nodes, so the pod never starts, and applied is not ready.
	c.Link.SetFault(nil)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "Deployment")
	for _, name := range objects {
		w.Expect(w.Value(name)()).To(Equal("1"))
	}
	w.Source("app", fixture.ConfigMaps("1", objects...)+fixture.Deployment(0, "web", "registry.invalid/web"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()).To(HaveField("Status.LastSeen", BeNil()))
}

func TestAClusterMadeAgainUnderItsNameIsInstalledAfresh(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.IgnoreSickNodes)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Must(w.Hub.Delete(w.Ctx, c.Cluster))
	w.Must(w.Hub.Delete(w.Ctx, w.KubeconfigSecret(c)))
	w.AwaitGone(w.Hub, c.Cluster, &infra.SandboxCluster{ObjectMeta: w.Meta("one")})
	w.addonCluster(nodeServer)

	w.Eventually(w.Exists(nodeServer, w.ConfigMap("a"))).Should(BeTrue())
	w.AwaitReason(bundle, v1alpha1.ReadyReason, "1 of 1")
}

func TestAClusterIsDeletedPromptlyAfterItsServerAndKubeconfigAreGone(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	c.Link.SetFault(testenv.Hang)
	w.Must(w.Hub.Delete(w.Ctx, w.KubeconfigSecret(c)))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.KubeconfigMissingReason)
	w.Expect(w.Ready(agent)()).NotTo(HaveField("Status", metav1.ConditionFalse), "missing data is not a fault")

	w.Must(w.Hub.Delete(w.Ctx, c.Cluster))

	w.AwaitGone(w.Hub, c.Cluster, w.ClusterAddon(c))
	w.AwaitReason(agent, v1alpha1.NoClustersSelectedReason)
	w.Must(w.Hub.Delete(w.Ctx, agent))
	w.AwaitGone(w.Hub, agent)
}
