package web

import (
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

const longBundle = `{apiVersion: fleetwright.dev/v1alpha1, kind: ManifestBundle, metadata: {namespace: $ID, name: %[1]s}, spec: {
	clusterSelector: {}, sources: [{kind: ConfigMap, name: %[1]s}], rollout: {waves: [{name: %[2]s, clusterSelector: {}}]}}}`

// addPausedCluster adds a Cluster to the test's own namespace, which the viewer may not see.
func (s *stage) addPausedCluster(name string, labels map[string]string) {
	s.T.Helper()
	added := &clusterv1.Cluster{ObjectMeta: s.Meta(name)}
	added.Labels = labels
	added.Spec.Paused = new(true)
	added.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infra.GroupVersion.Group, Kind: "SandboxCluster", Name: name}
	s.Must(s.Hub.Create(s.Ctx, added))
}

func (s *stage) testLongNames() {
	name := strings.Repeat("longname", 7)
	s.Step("long names are added", func() {
		s.addPausedCluster(name, map[string]string{name + ".example.com/" + name: name})
		s.Apply(fmt.Sprintf(longBundle, name, name[:30]))
	})

	pages := map[string]string{
		"fleet":   "",
		"addons":  "addons",
		"addon":   "addons/ManifestBundle/" + s.ID + "/" + name,
		"cluster": "clusters/" + s.ID + "/" + name,
	}
	for page, path := range pages {
		s.Step("long names fit the page "+page, func() {
			s.admin.open(path)
			s.admin.sees("main .card", name)
			s.admin.checkLook("long-" + page)
		})
	}
}
