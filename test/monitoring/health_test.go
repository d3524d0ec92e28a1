// Package monitoring tests how Argo CD, kstatus and Prometheus read Fleetwright's status and metrics.
package monitoring

import (
	"os"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return text
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	}
	return table
}

// argoHealth runs the check in Argo CD's interpreter, without the string library, which Argo CD does not open.
func argoHealth(t *testing.T, object map[string]any) string {
	var patch corev1.ConfigMap
	var checks map[string]struct {
		Script string `json:"health.lua"`
	}
	g := NewWithT(t)
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	g.Expect(yaml.UnmarshalStrict(read(t, "../../config/argocd/health.yaml"), &patch)).To(Succeed())
	g.Expect(yaml.UnmarshalStrict([]byte(patch.Data["resource.customizations"]), &checks)).To(Succeed())
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object))
	g.Expect(state.DoString(checks["fleetwright.dev/*"].Script)).To(Succeed())
	return state.GetField(state.Get(-1), "status").String()
}

func TestArgoCDAndKstatusTellWhenAChangeHasLanded(t *testing.T) {
	g := NewWithT(t)
	cases := []struct {
		state    condition.State
		observed int64
		argo     string
		kstatus  status.Status
	}{
		{condition.Ready.Because(v1alpha1.ReadyReason, ""), 2, "Healthy", status.CurrentStatus},
		{condition.Ready.Because(v1alpha1.ReadyReason, ""), 1, "Progressing", status.InProgressStatus},
		{condition.State{}, -1, "Progressing", status.InProgressStatus},
		{condition.Progressing.Because(v1alpha1.SoakingReason, ""), 2, "Progressing", status.InProgressStatus},
		{condition.Unknown.Because(v1alpha1.ClustersUnknownReason, ""), 2, "Progressing", status.InProgressStatus},
		{condition.Unknown.Because(v1alpha1.SuspendedReason, ""), 2, "Suspended", status.InProgressStatus},
		{condition.Stalled.Because(v1alpha1.WaitingForApprovalReason, ""), 2, "Suspended", status.FailedStatus},
		{condition.Stalled.Because(v1alpha1.RolledBackReason, ""), 2, "Degraded", status.FailedStatus},
	}

	for _, c := range cases {
		bundle := &v1alpha1.ManifestBundle{}
		bundle.Kind = "ManifestBundle"
		bundle.Generation = 2
		bundle.Status.ObservedGeneration = c.observed
		if c.state.Phase != 0 {
			c.state.Set(&bundle.Status.Conditions, c.observed)
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(bundle)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(argoHealth(t, object)).To(Equal(c.argo), "%+v", c)
		g.Expect(status.Compute(&unstructured.Unstructured{Object: object})).To(HaveField("Status", c.kstatus), "%+v", c)
	}
	g.Expect(argoHealth(t, map[string]any{"kind": "BMCSet"})).To(Equal("Healthy"))
	g.Expect(argoHealth(t, map[string]any{"kind": "NotifierRecord"})).To(Equal("Healthy"))
}
