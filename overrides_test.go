package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRenderAndImagesFollowAnOverridesNamespaces(t *testing.T) {
	g := NewWithT(t)
	const files = `
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: a, namespace: fleetwright-system}
spec:
  namespaceSelector: {}
  clusterSelector: {}
  template: {spec: {containers: [{name: a, image: r.invalid/plain}]}}
  overrides:
    - namespaces: [payments]
      clusterSelector: {}
      patch: {template: null, datadog: {apiKey: {name: keys, key: payments}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: listed, namespace: payments}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: other, namespace: search}}
`
	plain, overridden := ContainSubstring("r.invalid/plain"), ContainSubstring("registry.datadoghq.com/agent")
	g.Expect(run(t, files, "fleetwright render -f - --cluster listed")).To(HaveField("Out", And(overridden, Not(plain))))
	g.Expect(run(t, files, "fleetwright render -f - --cluster other")).To(HaveField("Out", And(plain, Not(overridden))))

	oneCluster, _, _ := strings.Cut(files, "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: other")
	g.Expect(run(t, oneCluster, "fleetwright images -f -")).To(HaveField("Out", And(plain, overridden)))
}
