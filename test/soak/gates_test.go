package soak

// This file has the servers that the chart's gates ask, and the faults that make a gate hold or fail.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

// canary is the real cluster, which is the chart's first wave.
const canary = "real"

const calendarSecret = "{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: calendar}, stringData: {address: %q, token: key}}"

// gates remembers what the stand-ins for Prometheus and for a change calendar have answered.
type gates struct {
	prometheusURL    string
	isPrometheusDown atomic.Bool
	// healthy has each installation that was reported to have no errors.
	healthy sync.Map
	// cleared has each question to the calendar, which agrees to all.
	cleared sync.Map
}

type installation struct{ cluster, version string }

type question struct {
	Revision string `json:"revision"`
	Wave     string `json:"wave"`
}

func (g *gates) wasHealthy(cluster, version string) bool {
	_, found := g.healthy.Load(installation{cluster: cluster, version: version})
	return found
}

func (g *gates) wasCleared(q question) bool {
	_, found := g.cleared.Load(q)
	return found
}

func (f *fleet) startGates() {
	prometheus := httptest.NewServer(http.HandlerFunc(f.answerQuery))
	f.t.Cleanup(prometheus.Close)
	f.gates.prometheusURL = prometheus.URL

	calendar := httptest.NewServer(http.HandlerFunc(f.gates.clearWave))
	f.t.Cleanup(calendar.Close)
	f.applyOnHub(fmt.Appendf(nil, calendarSecret, calendar.URL))
}

// answerQuery reports an error if the cluster in the query has a faulty version of the chart.
func (f *fleet) answerQuery(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSuffix(strings.TrimPrefix(r.FormValue("query"), `errors{cluster="`), `"}`)
	server := f.sandbox.Workload(keyOf(name))
	if server == nil || f.gates.isPrometheusDown.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	var installed corev1.ConfigMap
	if err := server.Get(r.Context(), keyOf(chartName), &installed); err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}

	errorCount := 1
	if installed.Data["faulty"] == "false" {
		errorCount = 0
		f.gates.healthy.Store(installation{cluster: name, version: installed.Data["version"]}, true)
	}
	_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"scalar","result":[0,"%d"]}}`, errorCount)
}

func (g *gates) clearWave(w http.ResponseWriter, r *http.Request) {
	var asked question
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	g.cleared.Store(asked, true)
}

// checkGatedWrite sees every write to a simulated cluster. None of them is the canary.
func (f *fleet) checkGatedWrite(c *fakecluster.Cluster, write fakecluster.Write) {
	version, namesVersion := strings.CutPrefix(write.Name, versionPrefix)
	if namesVersion && write.Created && !f.gates.wasHealthy(canary, version) {
		f.monitor.addViolation("%s got version %s of the chart, which had not passed its gate in the canary", c.Name, version)
	}
}

func (f *fleet) gateFaults() []fault {
	return []fault{
		{"a chart that fails its gate", f.publishFaultyChart},
		{"a gate that cannot answer", f.upgradeWithoutPrometheus},
	}
}

func (f *fleet) publishFaultyChart() {
	f.publishChart("faulty: true")
	addon := f.awaitChartReason(v1alpha1.RolledBackReason)
	f.Expect(addon.Status.Rollout.Failure).To(And(HaveField("Gate", "errors"), HaveField("Cluster", keyOf(canary).String())))
	f.Expect(f.configMapData(f, f.realCluster(), chartName)).To(HaveKeyWithValue("faulty", "false"))

	f.upgradeChart()
}

func (f *fleet) upgradeWithoutPrometheus() {
	f.gates.isPrometheusDown.Store(true)
	defer f.gates.isPrometheusDown.Store(false)

	f.upgradeChart()
	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		g.Expect(f.configMapData(g, f.realCluster(), chartName)).To(HaveKeyWithValue("version", f.chartVersion()))
	}).Should(Succeed())
	addon := f.awaitChartReason(v1alpha1.GateUnknownReason)
	f.Expect(addon.Status.Rollout.HeldBy).To(HaveField("Name", "errors"))
}

// awaitChartReason waits until the add-on gives this reason for its present spec.
func (f *fleet) awaitChartReason(reason string) *v1alpha1.HelmAddon {
	var addon *v1alpha1.HelmAddon
	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		addon = f.chartAddon(g)
		state, _ := condition.Get(addon.Status.Conditions, addon.Generation)
		g.Expect(state.Reason).To(Equal(reason), state.Message)
	}).Should(Succeed())
	return addon
}

// expectGatesConsulted is for an upgrade during which no cluster has joined, since such a cluster skips the gates.
func (f *fleet) expectGatesConsulted() {
	revision := f.chartAddon(f).Status.Rollout.LastGoodRevision
	for _, wave := range []string{"canary", v1alpha1.LastWave} {
		f.Expect(question{Revision: revision, Wave: wave}).To(Satisfy(f.gates.wasCleared))
	}
	for _, c := range f.clusters {
		f.Expect(f.gates.wasHealthy(c.Name, f.chartVersion())).To(BeTrue(), "Prometheus was not asked about %s", c.Name)
	}
}
