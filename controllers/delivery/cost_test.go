package delivery_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func manyConfigMaps(value string) string {
	var documents []string
	for i := range 8 {
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {value: %s}}", i, value))
	}
	return strings.Join(documents, "\n---\n")
}

func renderCount(f *inprocess.Test) string {
	f.T.Helper()
	metrics, err := f.Metrics()
	f.Must(err)
	return regexp.MustCompile(`(?m)^fleetwright_renders_total (\d+)$`).FindStringSubmatch(metrics)[1]
}

func TestWhatAPassCosts(t *testing.T) {
	t.Parallel()

	t.Run("shares a render between clusters and passes", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		bundle := f.Bundle("app", manyConfigMaps("first"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.ReadyCluster("two", suite.Workload(t, "with-nodes"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "2 of 2")
		f.Patch(f.Workload, f.ConfigMap("c0"), `{"data": {"value": "drifted"}}`)
		f.Eventually(f.Value("c0")).Should(Equal("first"))
		f.Expect(renderCount(f)).To(Equal("1"))
	})

	t.Run("keeps apart what differs between the renders of two clusters", func(t *testing.T) {
		f, one := newTestWithCluster(t)
		bundle := f.Bundle("app", manyConfigMaps("common"), `patches: [{target: {name: c0}, template: true,
			patch: {data: {value: '{{ .Cluster.Name }}'}}}]`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		two := f.ReadyCluster("two", suite.Workload(t, "with-nodes"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "2 of 2")

		both := []fixture.WorkloadCluster{one, two}
		for _, c := range both {
			f.Must(c.Server.Delete(f.Ctx, f.ConfigMap("c0")))
			f.Must(c.Server.Delete(f.Ctx, f.ConfigMap("c1")))
		}
		f.Eventually(f.ValuesIn).WithArguments(both, "c0").Should(Equal("onetwo"))
		f.Eventually(f.ValuesIn).WithArguments(both, "c1").Should(Equal("commoncommon"))
	})

	t.Run("reads no new object, and has no pass for an echo", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", manyConfigMaps("first"))
		// Each pass reads the record of the owner once.
		passes := func() int { return c.CountRequests("/configmaps/fleetwright-owner-") }
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.AwaitQuiet(passes)
		f.Expect(c.CountRequests("/configmaps/c")).To(Equal(8), "one apply for each")

		before := passes()
		f.Patch(f.Workload, f.ConfigMap("c0"), `{"data": {"value": "drifted"}}`)
		f.Eventually(f.Value("c0")).Should(Equal("first"))
		f.AwaitQuiet(passes)
		f.Expect(passes()).To(Equal(before + 1))
	})

	t.Run("spares the hub the tracking of a ClusterAddon's fields", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		f.AwaitReason(f.Bundle("app", manyConfigMaps("first")), v1alpha1.ReadyReason)
		f.Eventually(func() ([]v1alpha1.ClusterAddon, error) {
			var list v1alpha1.ClusterAddonList
			err := f.Hub.List(f.Ctx, &list, client.InNamespace(f.ID))
			return list.Items, err
		}).Should(ConsistOf(HaveField("ManagedFields", BeEmpty())))
	})

	t.Run("watches only the metadata of a Secret", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		var accepted atomic.Value
		c.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.URL.Path == "/api/v1/secrets" && r.URL.Query().Has("watch") {
				accepted.Store(r.Header.Get("Accept"))
			}
			forward.ServeHTTP(w, r)
		})
		f.Bundle("app", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: x}}")
		f.Eventually(accepted.Load).Should(ContainSubstring("as=PartialObjectMetadata"))
	})
}

const daemonSetManifest = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: registry.invalid/agent}]}}}}`

// rollingTest has a cluster without controllers, in which the test counts a DaemonSet's pods.
type rollingTest struct {
	*inprocess.Test
	cluster   fixture.WorkloadCluster
	daemonSet *appsv1.DaemonSet
}

func newRollingTest(t *testing.T) rollingTest {
	t.Helper()
	f := newTest(t)
	f.Workload = f.StartAPIServer()
	return rollingTest{Test: f, cluster: f.ReadyCluster("one", f.Workload), daemonSet: &appsv1.DaemonSet{ObjectMeta: f.Meta("agent")}}
}

func (f rollingTest) setReadyPods(ready int) {
	f.T.Helper()
	patch := fmt.Appendf(nil, `{"status": {"observedGeneration": 1, "desiredNumberScheduled": 9, "currentNumberScheduled": 9,
		"updatedNumberScheduled": 9, "numberAvailable": %[1]d, "numberReady": %[1]d}}`, ready)
	f.Must(f.Workload.Status().Patch(f.Ctx, f.daemonSet, client.RawPatch(client.Merge.Type(), patch)))
}

func (f rollingTest) statusWrites() int {
	return len(f.AuditedWrites(f.Hub, func(write testenv.Write) bool {
		return write.Namespace == f.ID && write.Resource == "clusteraddons" && write.Subresource == "status"
	}))
}

func TestThePaceOfStatusWrites(t *testing.T) {
	t.Parallel()

	t.Run("writes counts twice a minute, and Ready at once", func(t *testing.T) {
		f := newRollingTest(t)
		clusterAddon := f.ClusterAddon(f.cluster)
		f.Bundle("app", daemonSetManifest)
		f.Eventually(f.Exists(f.Workload, f.daemonSet)).Should(BeTrue())
		f.setReadyPods(1)
		f.AwaitReason(clusterAddon, v1alpha1.ObjectsNotReadyReason, "1/9")

		before := f.statusWrites()
		startedAt := f.Clock.Now()
		for ready := 2; ready < 5; ready++ {
			passes := f.cluster.CountRequests("/configmaps/fleetwright-owner-")
			f.setReadyPods(ready)
			f.Eventually(f.cluster.CountRequests).WithArguments("/configmaps/fleetwright-owner-").Should(BeNumerically(">", passes))
		}
		f.Clock.Advance(30 * time.Second)
		f.AwaitReason(clusterAddon, v1alpha1.ObjectsNotReadyReason, "4/9")
		halfMinutes := int(f.Clock.Since(startedAt) / (30 * time.Second))
		f.Expect(f.statusWrites() - before).To(BeNumerically("<=", halfMinutes+1))

		f.setReadyPods(9)
		f.AwaitReason(clusterAddon, v1alpha1.ReadyReason, "9 of 9")
	})

	t.Run("reports what was applied in a cluster that goes dark before the first status", func(t *testing.T) {
		f := newRollingTest(t)
		f.Bundle("app", daemonSetManifest)
		// The watch starts at the end of the pass that has applied the objects.
		f.Eventually(f.cluster.Link.Requests).Should(ContainElement(And(HaveField("Path", "/apis/apps/v1/daemonsets"), HaveField("Watch", true))))
		f.cluster.Link.Cut()

		clusterAddon := f.ClusterAddon(f.cluster)
		f.AwaitReason(clusterAddon, v1alpha1.ClusterUnreachableReason)
		current := fixture.Current(f.Fixture, f.Hub, clusterAddon)
		f.Expect(current.Status.AppliedRevision).To(Equal(current.Spec.Revision))
	})
}
