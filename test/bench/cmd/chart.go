package main

import (
	"context"
	"embed"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// This file has a HelmAddon, Flux's helm-controller and the Helm add-on provider deliver one chart.

//go:embed all:agents
var chartFiles embed.FS

// objectsInChart is five for each of the ten agents in its values.
const objectsInChart = 50

const chartIndex = `apiVersion: v1
entries:
  agents:
    - {apiVersion: v2, name: agents, version: 1.0.0, digest: %q, urls: [%s]}
`

const helmAddonManifest = `
apiVersion: fleetwright.dev/v1alpha1
kind: HelmAddon
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  chart: {repository: %[2]q, name: agents, version: 1.0.0}
  releaseName: %[1]s
  targetNamespace: default
  values: {version: %[3]d}
`

// helmReleaseManifest does not wait for the workloads, since waiting would hold a worker.
const helmReleaseManifest = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: default, name: %[1]s-%[2]s}
spec:
  chartRef: {kind: HelmChart, name: %[1]s}
  kubeConfig: {secretRef: {name: %[2]s-kubeconfig}}
  releaseName: %[1]s
  targetNamespace: default
  interval: 1h
  install: {disableWait: true}
  uninstall: {disableWait: true}
`

const helmChartProxyManifest = `
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  repoURL: %[2]q
  chartName: agents
  version: 1.0.0
  releaseName: %[1]s
  namespace: default
`

func (b *bench) measureChart(ctx context.Context, f *realFleet) error {
	repository := serveArtifacts()
	defer repository.Close()
	chart, err := repository.addArchive("agents-1.0.0.tgz", chartFiles)
	if err != nil {
		return err
	}
	repository.add("index.yaml", fmt.Appendf(nil, chartIndex, chart.digest, chart.name))

	return b.compare(ctx, f, comparison{
		work:        "A 50-object chart into 10 real clusters",
		ours:        b.helmAddon(repository.URL),
		peers:       []peer{f.helmController(chart), f.helmProvider(repository.URL)},
		timesUpdate: !b.skip.has(updateStep),
		target:      3,
	})
}

func (b *bench) helmAddon(repository string) contender {
	manifest := func(a addon, version int) string {
		return fmt.Sprintf(helmAddonManifest, a, repository, version) + fmt.Sprintf(settleField, b.settle)
	}
	return contender{
		name:          "Fleetwright",
		objects:       objectsInChart,
		isFleetwright: true,
		requests:      func(a addon) []*unstructured.Unstructured { return oneRequest(manifest(a, firstVersion)) },
		update:        func(a addon) *unstructured.Unstructured { return mustParse(manifest(a, secondVersion)) },
		reportsIn:     v1alpha1.GroupVersion.WithResource("helmaddons"),
	}
}

func (f *fleet) helmController(chart artifact) peer {
	return peer{
		contender: contender{
			name:      "Flux's helm-controller",
			objects:   objectsInChart,
			source:    func(a addon) (*unstructured.Unstructured, error) { return fluxSource("HelmChart", a, chart), nil },
			requests:  f.requestForEachCluster(helmReleaseManifest),
			reportsIn: schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"},
		},
		run:   f.sandbox.RunHelmController,
		flags: fluxFlags("--concurrent=32"),
	}
}

func (f *fleet) helmProvider(repository string) peer {
	// Its limit on requests to the hub would hold more workers back.
	raised := []string{"--helm-chart-proxy-concurrency=32", "--helm-release-proxy-concurrency=32", "--kube-api-qps=500", "--kube-api-burst=1000"}
	return peer{
		contender: contender{
			name:    "The Helm add-on provider",
			objects: objectsInChart,
			requests: func(a addon) []*unstructured.Unstructured {
				return oneRequest(fmt.Sprintf(helmChartProxyManifest, a, repository))
			},
			// The HelmChartProxy is Ready for a moment before anything is installed.
			reportsIn: schema.GroupVersionResource{Group: "addons.cluster.x-k8s.io", Version: "v1alpha1", Resource: "helmreleaseproxies"},
		},
		run:   f.sandbox.RunHelmProvider,
		flags: map[setting][]string{raisedWorkers: raised, tuned: raised},
	}
}
