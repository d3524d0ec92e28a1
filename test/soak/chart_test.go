package soak

// This file has the chart, which is upgraded during the faults.

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"strconv"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

const (
	// chartName names the chart, its add-on, its slot and its main ConfigMap.
	chartName = "shop"
	// versionPrefix and the chart's version name a ConfigMap that only this version has.
	versionPrefix = "passing-shop-"
)

const chartTemplates = `
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data: {version: "{{ .Chart.Version }}", revision: "{{ .Release.Revision }}", faulty: "{{ .Values.faulty }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "passing-shop-{{ .Chart.Version }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
data: {password: "{{ randAlphaNum 16 | b64enc }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: passing-hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
data: {version: "{{ .Chart.Version }}"}
`

const helmAddon = `
apiVersion: fleetwright.dev/v1alpha1
kind: HelmAddon
metadata: {namespace: default, name: shop}
spec:
  clusterSelector: {}
  slot: shop
  targetNamespace: default
  chart: {repository: %q, caBundle: %q, name: shop, version: %q}
  removal: {policy: Delete, gracePeriod: 0s}
  rollout:
    waves: [{name: canary, clusterSelector: {matchLabels: {soak: canary}}}]
    maxConcurrent: 100%%
    maxSickenedNodes: 100
    settle: 1s
    onFailure: Rollback
    gates:
      - {name: errors, prometheus: {url: %q, query: 'errors{cluster="{{ .Cluster.Name }}"}', max: "0", delay: 1s}}
      - {name: calendar, webhook: {secretRef: {name: calendar}}}
`

// releaseRecord is the part of a cluster's record of a release that the test reads.
type releaseRecord struct {
	Revision int32 `json:"revision"`
	Current  struct {
		IsComplete bool `json:"complete"`
		Render     struct {
			ChartVersion string `json:"chartVersion"`
		} `json:"render"`
	} `json:"current"`
}

func (f *fleet) chartVersion() string {
	return fmt.Sprint("1.0.", f.chartRelease)
}

func (f *fleet) upgradeChart() {
	f.publishChart("faulty: false")
}

// publishChart adds a version with these default values to the repository, and has the add-on use it.
func (f *fleet) publishChart(values string) {
	f.chartRelease++
	f.charts.Publish(sources.Files{
		"Chart.yaml":         fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", chartName, f.chartVersion()),
		"values.yaml":        values,
		"templates/all.yaml": chartTemplates,
	})
	f.applyOnHub(fmt.Appendf(nil, helmAddon, f.charts.URL, f.charts.CABundle(), f.chartVersion(), f.gates.prometheusURL))
}

func (f *fleet) chartAddon(g Gomega) *v1alpha1.HelmAddon {
	var addon v1alpha1.HelmAddon
	g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf(chartName), &addon)).To(Succeed())
	return &addon
}

func (f *fleet) configMapData(g Gomega, c *cluster, name string) map[string]string {
	var found corev1.ConfigMap
	g.Expect(c.Server.Get(f.ctx, keyOf(name), &found)).To(Succeed(), c.Name)
	return found.Data
}

// expectCurrentChart compares the chart's objects, the cluster's record of the release and the hub's status.
func (f *fleet) expectCurrentChart(g Gomega, c *cluster) {
	version := f.chartVersion()
	var found corev1.ConfigMapList
	g.Expect(c.Server.List(f.ctx, &found, client.MatchingLabels{v1alpha1.SlotLabel: chartName})).To(Succeed())
	g.Expect(found.Items).To(ConsistOf(HaveField("Name", chartName), HaveField("Name", versionPrefix+version)), c.Name)
	g.Expect(f.configMapData(g, c, "passing-hook")).To(HaveKeyWithValue("version", version), c.Name)

	record := f.releaseRecord(g, c)
	g.Expect(record.Current.Render.ChartVersion).To(Equal(version), c.Name)
	g.Expect(record.Current.IsComplete).To(BeTrue(), c.Name)
	g.Expect(f.configMapData(g, c, chartName)).To(And(
		HaveKeyWithValue("version", version),
		HaveKeyWithValue("revision", strconv.Itoa(int(record.Revision))),
	), c.Name)

	g.Expect(f.clusterAddons()).To(ContainElement(And(
		HaveField("Spec.ClusterName", c.Name),
		HaveField("Status.Release", Equal(&v1alpha1.ReleaseStatus{ChartVersion: version, Revision: record.Revision})),
	)), c.Name)
}

func (f *fleet) releaseRecord(g Gomega, c *cluster) releaseRecord {
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: names.Release(chartName)}
	g.Expect(c.Server.Get(f.ctx, key, &secret)).To(Succeed(), c.Name)
	text, err := gzip.NewReader(bytes.NewReader(secret.Data["release.json.gz"]))
	g.Expect(err).NotTo(HaveOccurred())

	var record releaseRecord
	g.Expect(json.NewDecoder(text).Decode(&record)).To(Succeed())
	return record
}

// expectSamePassword compares the password that the chart has made with the first that was seen in this cluster.
func (f *fleet) expectSamePassword(c *cluster) {
	var secret corev1.Secret
	f.retry(func() error { return c.Server.Get(f.ctx, keyOf(chartName), &secret) })
	password := string(secret.Data["password"])
	if c.password == "" {
		c.password = password
	}
	f.Expect(password).To(And(HaveLen(16), Equal(c.password)), c.Name)
}
