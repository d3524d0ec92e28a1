package delivery_test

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
)

func TestConnection(t *testing.T) {
	t.Parallel()

	t.Run("waits for the control plane and the kubernetes Service", func(t *testing.T) {
		f := newTest(t)
		c := f.NewCluster("one", f.Workload)
		c.Link.SetFault(func(response http.ResponseWriter, request *http.Request, forward http.Handler) {
			request.URL.Path = strings.Replace(request.URL.Path, "/services/kubernetes", "/services/not-yet", 1)
			forward.ServeHTTP(response, request)
		})
		bundle := f.Bundle("app", "{apiVersion: v1, kind: Service, metadata: {name: early}, spec: {ports: [{port: 80}]}}")

		f.AwaitReason(f.ClusterAddon(c), v1alpha1.WaitingForControlPlaneReason)
		f.Expect(c.Link.Requests()).To(BeEmpty())

		f.Initialize(c)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.WaitingForAPIReason, "default/kubernetes")
		f.Expect(c.Writes()).To(BeEmpty())

		c.Link.SetFault(nil)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("reports a refused kubeconfig until it is mended", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.SetKubeconfig(c, []byte(strings.Replace(string(c.Kubeconfig), "token:", "tokenFile:", 1)))
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.KubeconfigRefusedReason, "tokenFile")
		f.AwaitReason(bundle, v1alpha1.ClustersFailedReason, "one-kubeconfig")

		f.SetKubeconfig(c, c.Kubeconfig)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("resumes an apply after the link is cut", func(t *testing.T) {
		f, c := newTestWithCluster(t)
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
		bundle := f.Bundle("app", fixture.ConfigMaps("1", objects...)+fixture.Deployment(1, "web", webImage))

		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))).Should(HaveField("Status.LastSeen", Not(BeNil())))
		f.AwaitReason(bundle, v1alpha1.ClustersUnknownReason, "unreachable")
		f.Expect(f.Exists(f.Workload, f.ConfigMap("cm39"))()).To(BeFalse())
		f.Expect(fixture.Live(f.Fixture, f.Workload, f.Inventory())()).
			To(HaveField("Data", HaveKeyWithValue("inventory.json", ContainSubstring("cm39"))), "recorded before written")

		// The cluster has no Nodes, so the pod never starts, and applied is not ready.
		c.Link.SetFault(nil)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "Deployment")
		for _, name := range objects {
			f.Expect(f.Value(name)()).To(Equal("1"))
		}
		f.Source("app", fixture.ConfigMaps("1", objects...)+fixture.Deployment(0, "web", webImage))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))()).To(HaveField("Status.LastSeen", BeNil()))
	})

	t.Run("installs afresh in a Cluster that is made again under its name", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Must(f.Hub.Delete(f.Ctx, c.Cluster))
		f.Must(f.Hub.Delete(f.Ctx, f.KubeconfigSecret(c)))
		f.AwaitGone(f.Hub, c.Cluster)
		successor := suite.APIServer(t, "no-controllers")
		f.ReadyCluster("one", successor)

		f.Eventually(f.Exists(successor, f.ConfigMap("a"))).Should(BeTrue())
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "1 of 1")
	})

	t.Run("lets a Cluster go whose server and kubeconfig are gone", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		agent := f.Agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
		f.AwaitReason(agent, v1alpha1.ReadyReason)
		c.Link.SetFault(testenv.Hang)
		f.Must(f.Hub.Delete(f.Ctx, f.KubeconfigSecret(c)))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.KubeconfigMissingReason)
		f.Expect(f.Ready(agent)()).NotTo(HaveField("Status", metav1.ConditionFalse), "missing data is not a fault")

		f.Must(f.Hub.Delete(f.Ctx, c.Cluster))

		f.AwaitGone(f.Hub, c.Cluster, f.ClusterAddon(c))
		f.AwaitReason(agent, v1alpha1.NoClustersSelectedReason)
		f.Must(f.Hub.Delete(f.Ctx, agent))
		f.AwaitGone(f.Hub, agent)
	})
}
