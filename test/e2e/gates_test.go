package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// inbox is a receiver on loopback that keeps what it is sent.
type inbox struct {
	mu     sync.Mutex
	bodies []string
	ids    []string
}

// newInbox serves an inbox, and puts its address into the Secret of this name. onRequest, which may
// be nil, is called before each answer.
func (s *scenario) newInbox(secret string, onRequest func()) *inbox {
	s.T.Helper()
	box := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		box.mu.Lock()
		box.bodies = append(box.bodies, string(body))
		box.ids = append(box.ids, r.Header.Get("Webhook-Id"))
		box.mu.Unlock()
		if onRequest != nil {
			onRequest()
		}
	}))
	s.T.Cleanup(server.Close)
	s.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: %s}, stringData: {address: '%s', token: key}}", secret, server.URL))
	return box
}

func (b *inbox) messages() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.bodies)
}

func (b *inbox) messageIDs() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.ids)
}

// errorExporter counts an error at each scrape for each cluster whose ConfigMap "a" has the value "bad".
type errorExporter struct {
	*scenario
	mu       sync.Mutex
	clusters []cluster
	errors   map[string]int
}

func (e *errorExporter) watch(clusters ...cluster) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clusters = clusters
	e.errors = map[string]int{}
}

func (e *errorExporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, c := range e.clusters {
		var config corev1.ConfigMap
		err := c.Server.Get(r.Context(), client.ObjectKey{Namespace: e.ID, Name: "a"}, &config)
		if err == nil && config.Data["value"] == "bad" {
			e.errors[c.Name]++
		}
		_, _ = fmt.Fprintf(w, "errors_total{cluster=%q} %d\n", c.Name, e.errors[c.Name])
	}
}

// It is not parallel, because it changes the flags of the API servers that the sandbox starts.
func TestARevisionThatRaisesAnErrorRateStopsAtTheCanary(t *testing.T) {
	f := newScenario(t)
	exporter := &errorExporter{scenario: f}
	prometheus := f.newPrometheus(exporter)
	clusters := []cluster{f.newCluster("canary", prometheus.startAPIServer(), true), f.newCluster("prod", addonServer, true)}
	f.initialize(clusters[0])
	f.initialize(clusters[1])
	f.LabelCluster(clusters[0], "canary", "true")
	exporter.watch(clusters...)
	prometheus.start()

	onCall := f.newInbox("on-call", nil)
	f.Apply("{apiVersion: fleetwright.dev/v1alpha1, kind: Notifier, metadata: {namespace: $ID, name: on-call}, spec: {format: JSON, secretRef: {name: on-call}}}")
	bundle := f.Bundle("app", fixture.ConfigMaps("good", "a"))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
	for _, c := range clusters {
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()))
	}
	setGate := func(where string) {
		const query = `sum by (cluster) (rate(errors_total{cluster=~"{{ .Cluster.Name }}"}[2s]))`
		gate := fmt.Sprintf("{name: errors, prometheus: {%s, query: '%s', max: '0.01', delay: 3s}}", where, query)
		f.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]",
			"rollout: {settle: 3s, onFailure: Rollback, waves: ["+fixture.CanaryWave+"], gates: ["+gate+"]}")
		f.Eventually(f.Ready(bundle)).ShouldNot(BeZero())
	}
	values := func() string { return f.ValuesIn(clusters, "a") }
	before := values()

	f.Step("a bad revision is rolled back, through the Service proxy, and one message arrives", func() {
		setGate("service: {namespace: $ID, name: prometheus, port: 9090}")
		writesInProd := clusters[1].Writes()
		f.Source("app", fixture.ConfigMaps("bad", "a"))
		f.AwaitReason(bundle, v1alpha1.RolledBackReason, "failed in "+f.ID+"/canary", `for {cluster="canary"}`, "above the max of 0.01")
		f.Expect(values()).To(Equal(before))
		f.Expect(clusters[1].Writes()).To(Equal(writesInProd))
		f.Eventually(onCall.messages).ShouldNot(BeEmpty())
		f.Consistently(onCall.messages).Should(ConsistOf(And(ContainSubstring(`"RolloutFailed"`), ContainSubstring("above the max of 0.01"))))
	})

	f.Step("with Prometheus down, a revision is held at the canary, and the status says why", func() {
		prometheus.stop()
		f.Source("app", fixture.ConfigMaps("better", "a"))
		f.AwaitReason(bundle, v1alpha1.GateUnknownReason, "held in "+f.ID+"/canary", "The API server cannot reach Prometheus at Service")
		setGate("url: 'http://" + prometheus.address + "'")
		f.AwaitReason(bundle, v1alpha1.GateUnknownReason, prometheus.address+" cannot be queried", "refuse")
		f.Expect(f.ValuesIn(clusters[:1], "a")).To(Equal("better"))
		f.Expect(f.ValuesIn(clusters[1:], "a")).To(Equal("good"))
	})

	f.Step("once Prometheus is back at its URL, the revision goes through", func() {
		prometheus.start()
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.ValuesIn(clusters[1:], "a")).To(Equal("better"))
		f.Expect(f.StatusOf(bundle).Rollout.Gates).To(And(HaveLen(2), HaveEach(HaveField("Verdict", v1alpha1.VerdictPass))))
	})
}
