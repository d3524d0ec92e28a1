package main

import (
	"context"
	"fmt"
	"slices"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// This file has Flux's kustomize-controller deliver the add-on.

// fluxSourceManifest is a source as source-controller leaves it, so Flux's time has no fetch from Git or a repository.
const fluxSourceManifest = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: %s
metadata: {namespace: default, name: %s}
spec: {interval: 1h}
status:
  observedGeneration: 1
  artifact: {url: %q, path: %q, revision: 1.0.0, digest: "sha256:%s", lastUpdateTime: "2026-01-01T00:00:00Z"}
`

const kustomizationManifest = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: default, name: %[1]s-%[2]s}
spec:
  sourceRef: {kind: GitRepository, name: %[1]s}
  kubeConfig: {secretRef: {name: %[2]s-kubeconfig}}
  interval: 1h
  prune: true
`

func fluxSource(kind string, a addon, of artifact) *unstructured.Unstructured {
	return mustParse(fmt.Sprintf(fluxSourceManifest, kind, a, of.url, of.name, of.digest))
}

// requestForEachCluster fills a manifest in with the names of an add-on and of each cluster.
func (f *fleet) requestForEachCluster(manifest string) func(addon) []*unstructured.Unstructured {
	return func(a addon) []*unstructured.Unstructured {
		var requests []*unstructured.Unstructured
		for _, cluster := range f.names {
			requests = append(requests, mustParse(fmt.Sprintf(manifest, a, cluster)))
		}
		return requests
	}
}

// fluxFlags has the settings of a controller of Flux. Once it has added its finalizer to a new object,
// it waits for --min-retry-delay, which is 750 ms by default.
func fluxFlags(workers ...string) map[setting][]string {
	return map[setting][]string{
		raisedWorkers: workers,
		tuned:         slices.Concat(workers, []string{"--min-retry-delay=5ms"}),
	}
}

func (b *bench) measureBesideFlux(ctx context.Context, f *realFleet) error {
	server := serveArtifacts()
	defer server.Close()

	kustomizeController := peer{
		contender: contender{
			name:    "Flux's kustomize-controller",
			objects: objectsInAddon,
			source: func(a addon) (*unstructured.Unstructured, error) {
				commit := fstest.MapFS{"objects.yaml": {Data: []byte(a.manifests(firstVersion)), Mode: 0o600}}
				archive, err := server.addArchive(string(a)+".tar.gz", commit)
				return fluxSource("GitRepository", a, archive), err
			},
			requests:  f.requestForEachCluster(kustomizationManifest),
			reportsIn: schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"},
		},
		run:   f.sandbox.RunKustomizeController,
		flags: fluxFlags("--concurrent=32", "--concurrent-ssa=16"),
	}
	return b.compare(ctx, f, comparison{
		work:   "The add-on into 10 real clusters",
		ours:   b.bundle(),
		peers:  []peer{kustomizeController},
		target: 5,
	})
}
