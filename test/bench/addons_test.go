package bench

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const bundleManifest = `---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: a%[1]d}
data: {all: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a%[1]d}}"}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {namespace: default, name: a%[1]d}
spec: {clusterSelector: {}, sources: [{kind: ConfigMap, name: a%[1]d}]}
`

// BenchmarkAddonsInOneCluster gives the manager's processor time for 20 and for 200
// bundles that share a cluster and a namespace. Each size has a hub of its own.
func BenchmarkAddonsInOneCluster(b *testing.B) {
	klog.SetLogger(logr.Discard())
	var few, many time.Duration
	for b.Loop() {
		few += deliverBundles(b, 20)
		many += deliverBundles(b, 200)
	}
	b.ReportMetric(few.Seconds()/float64(b.N), "cpu-s/20-addons")
	b.ReportMetric(many.Seconds()/float64(b.N), "cpu-s/200-addons")
	b.ReportMetric(float64(many)/float64(few), "ratio")
}

// deliverBundles measures from before the bundles are applied until all are Ready and the manager is at rest.
func deliverBundles(b *testing.B, count int) time.Duration {
	g := NewWithT(b)
	ctx := b.Context()
	s, err := sandbox.New(ctx, b.TempDir(), io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	defer s.Stop()
	g.Expect(s.StartHub(ctx)).To(Succeed())
	cluster := sandbox.Cluster{ObjectKey: client.ObjectKey{Namespace: "default", Name: "one"}, Stalled: true}
	cluster.Server, err = s.StartAPIServer(ctx, "one")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.CreateCluster(ctx, cluster)).To(Succeed())
	g.Expect(s.Initialise(ctx, cluster.ObjectKey)).To(Succeed())
	var manifests strings.Builder
	for i := range count {
		fmt.Fprintf(&manifests, bundleManifest, i)
	}
	before := cpuAtRest(g, s)

	g.Expect(s.Hub.ApplyManifest(ctx, []byte(manifests.String()))).To(Succeed())
	g.Eventually(func() (int, error) {
		ready := 0
		var bundles v1alpha1.ManifestBundleList
		err := s.Hub.List(ctx, &bundles)
		for _, bundle := range bundles.Items {
			if bundle.Status.Clusters.Ready == 1 && meta.IsStatusConditionTrue(bundle.Status.Conditions, v1alpha1.ReadyCondition) {
				ready++
			}
		}
		return ready, err
	}, 5*time.Minute, time.Second).Should(Equal(count))
	return cpuAtRest(g, s) - before
}

// cpuAtRest returns the manager's processor time once a second adds at most one tick to it.
func cpuAtRest(g Gomega, s *sandbox.Sandbox) time.Duration {
	var last time.Duration
	g.Eventually(func() (time.Duration, error) {
		usage, err := s.Manager.Usage()
		added := usage.CPU - last
		last = usage.CPU
		return added, err
	}, 5*time.Minute, time.Second).Should(BeNumerically("<=", 10*time.Millisecond))
	return last
}
