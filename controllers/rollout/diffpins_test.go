package rollout_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestDiffOfPinsAndAdoptions(t *testing.T) {
	t.Parallel()
	const diff = "diff -f -"

	t.Run("follows a pin", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		files := func(value string) string { return appFiles(fixture.ConfigMaps(value, "a")) }
		pin := func(to string) string {
			return "\n---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: $ID, name: " + c.Name + ", annotations: {pin.fleetwright.dev/$ID: '" + to + "'}}}"
		}
		bundle := applyApp(f, files("1"))
		f.Must(f.Hub.Get(f.Ctx, client.ObjectKeyFromObject(bundle), bundle))
		first := bundle.Status.Revision
		f.Apply(files("2"))
		f.Eventually(f.Value("a")).Should(Equal("2"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Expect(f.TryCLI(diff, files("3")+pin(first))).To(fixture.ExitWith(1, `+  value: "1"`, "# In no wave: "))
		f.Expect(f.TryCLI(diff, files("3")+pin("mistyped"))).To(fixture.ExitWith(1, "# Held"))
		f.Kubectl(f.Hub, "annotate", "-n=$ID", "clusters.cluster.x-k8s.io/"+c.Name, "pin.fleetwright.dev/$ID=hold")
		f.Expect(f.TryCLI(diff, files("3"))).To(fixture.ExitWith(0, "# Held"))
	})

	t.Run("shows an object that exists as adopted", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		f.ApplyInWorkload("{apiVersion: v1, kind: Namespace, metadata: {name: $ID}}")
		f.ApplyInWorkload("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: a}, data: {value: swordfish}}")
		run := f.TryCLI(diff, appFiles(fixture.ConfigMaps("1", "a", "b"), "adopt: Always"))
		f.Expect(run).To(fixture.ExitWith(1, "/a is adopted in place: it changes in data.value", f.Expand("+++ ConfigMap $ID/b")))
		f.Expect(run.Out).NotTo(MatchRegexp(`swordfish|\+\+\+ ConfigMap \S+/a`))
	})
}
