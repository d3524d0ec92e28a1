package remote

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestAClusterThatIsTooOldIsReportedAndStaysConnected(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	link := f.link()
	var minor, reads atomic.Int32
	minor.Store(29)
	link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.URL.Path != "/version" {
			forward.ServeHTTP(w, r)
			return
		}
		reads.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"gitVersion":"v1.%d.4"}`, minor.Load())
	})
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.pool.Collector())
	metrics := func() ([]string, error) {
		families, err := registry.Gather()
		names := sets.New[string]()
		for _, family := range families {
			names.Insert(family.GetName())
		}
		return sets.List(names), err
	}
	cluster := f.cluster(link.Config)

	connection := f.connect(cluster)
	f.expectNewNode(connection)
	f.Eventually(metrics).Should(ContainElement("fleetwright_cluster_kubernetes_too_old"))
	f.Eventually(reads.Load).Should(BeNumerically(">", 2))
	log := strings.Join(f.logged(), "\n")
	f.Expect(log).To(And(ContainSubstring("v1.30 or later"), ContainSubstring("Upgrade")))
	f.Expect(strings.Count(log, "v1.29.4")).To(Equal(1))

	minor.Store(30)
	f.Eventually(metrics).ShouldNot(ContainElement("fleetwright_cluster_kubernetes_too_old"))
	readsSoFar := reads.Load()
	f.waitForProbes(cluster, 3)
	f.Expect(reads.Load()).To(Equal(readsSoFar))
	f.Expect(f.status(cluster)().Connection).To(BeIdenticalTo(connection))
}
