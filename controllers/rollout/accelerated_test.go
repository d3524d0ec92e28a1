package rollout

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

func TestClustersShareAcceleratedComputeOnlyIfNoOverrideTellsThemApart(t *testing.T) {
	g := NewWithT(t)
	snapshot := &revision.Snapshot{Settings: []byte("{}")}
	g.Expect(yaml.UnmarshalStrict([]byte(`
- {clusterSelector: {matchExpressions: [{key: gpu, operator: Exists}]}, patch: {acceleratedCompute: true}}
- {clusterSelector: {matchLabels: {env: test}}, namespaces: [lab], patch: {acceleratedCompute: false}}
`), &snapshot.Overrides)).To(Succeed())
	setting := newAcceleratedSetting(snapshot)

	g.Expect(setting.in("lab", nil)).To(BeFalse())
	g.Expect(setting.in("lab", map[string]string{"gpu": ""})).To(BeTrue())
	g.Expect(setting.in("lab", map[string]string{"gpu": "", "env": "test"})).To(BeFalse())
	g.Expect(setting.in("shop", map[string]string{"gpu": "", "env": "test"})).To(BeTrue())
}
