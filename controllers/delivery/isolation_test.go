package delivery_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/controllers"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestIsolation(t *testing.T) {
	t.Parallel()

	t.Run("repairs drift while other add-ons wait for a webhook", func(t *testing.T) {
		const stuck = 10 // This is more than the workers that one cluster gets.
		f, _ := newTestWithCluster(t)
		account := func(i int, value string) string {
			return fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: s%d, labels: {value: '%s'}}}", i, value)
		}
		for i := range stuck {
			f.Bundle(fmt.Sprint("s", i), account(i, "1"), fmt.Sprint("slot: $ID-s", i))
		}
		f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.Kubectl(f.Hub, "wait", "-n=$ID", "manifestbundles", "--all", "--for=condition=Ready", "--timeout=2m")
		held := hangUpdates(f, "", "serviceaccounts", "serviceaccount/s0")

		for i := range stuck {
			f.Source(fmt.Sprint("s", i), account(i, "2"))
		}
		// All wait at once, so none holds a worker that the repair needs.
		f.Eventually(held.Load).Should(BeEquivalentTo(stuck))
		f.Must(f.Workload.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.Value("a")).Should(Equal("1"))
	})

	// The timeout is an hour, so a request to a hung cluster lasts for the whole test. The other
	// clusters converge only if they wait for none of these requests.
	t.Run("delivers while other clusters hang", func(t *testing.T) {
		const total = 100
		const hung = 20
		const addonsPerHungCluster = 4
		f := suite.NewTest(t, inprocess.Options{Addons: true, Configure: func(options *controllers.Options) {
			options.Remote.Timeout = time.Hour
			options.DeliveryWorkers = 4
		}})
		server := suite.APIServer(t, "no-controllers")
		clusters := make([]fixture.WorkloadCluster, total)
		for i := range clusters {
			clusters[i] = f.NewCluster(fmt.Sprint("c", i), server)
		}
		// All share one API server, so each needs slots and objects of its own.
		deliver := func(c fixture.WorkloadCluster, name string) {
			f.Bundle(name, fixture.ConfigMaps("1", name), "slot: "+name, "clusterSelector: {matchLabels: {name: "+c.Name+"}}")
		}
		for i, c := range clusters {
			f.Initialize(c)
			f.LabelCluster(c, "name", c.Name)
			if i < hung {
				deliver(c, c.Name)
			}
		}

		// Half hang while connected, with more work than there are workers, and
		// half hang while being dialled.
		for i, c := range clusters[:hung] {
			f.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: f.Meta(c.Name)}, v1alpha1.ReadyReason)
			c.Link.SetFault(testenv.Hang)
			seen := len(c.Link.Requests())
			if i%2 == 0 {
				config := rest.CopyConfig(c.Link.Config)
				config.Host += "/moved"
				f.SetKubeconfig(c, testenv.Kubeconfig(config))
			}
			for n := range addonsPerHungCluster + 1 {
				deliver(c, fmt.Sprint(c.Name, "-", n))
			}
			f.Eventually(c.Link.Requests).ShouldNot(HaveLen(seen))
		}

		for _, c := range clusters[hung:] {
			deliver(c, c.Name)
		}
		for _, c := range clusters[hung:] {
			f.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: f.Meta(c.Name)}, v1alpha1.ReadyReason)
		}
		for _, c := range clusters[:hung] {
			waiting := &v1alpha1.ClusterAddon{ObjectMeta: f.Meta(names.ClusterAddon(c.Name, c.Name+"-0"))}
			f.Expect(f.Ready(waiting)()).NotTo(HaveField("Status", metav1.ConditionTrue))
		}
	})
}
