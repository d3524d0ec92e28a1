package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestBadSpecsAreRefusedWithTheFieldAndTheCause(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	dcgm := func(settings ...string) string {
		return fixture.AddonManifest("DCGMExporter", "$ID", "bad", settings...)
	}
	policy := "{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: $ID, name: bad}, spec: {%s}}"
	for manifest, cause := range map[string]string{
		dcgm(`counters: "# c\nDCGM_FI_DEV_GPU_TEMP, gauge, hot, very"`):                                       "spec.counters.*line 2: it has 4 values",
		dcgm(`counters: "DCGM_FI_DEV_NEXT, gauge, new"`):                                                      "line 1: DCGM_FI_DEV_NEXT.*allowUnknownCounters",
		dcgm("targetNamespace: fleetwright-system"):                                                           "spec.targetNamespace.*manager's namespace",
		dcgm("namespaceSelector: {}"):                                                                         "spec.namespaceSelector.*only objects in namespace fleetwright-system",
		dcgm("removal: {gracePeriod: 2 minutes}"):                                                             "spec.removal.gracePeriod.*duration",
		dcgm("slot: Not_A_Name"):                                                                              "spec.slot",
		dcgm("clusterSelector: {matchExpressions: [{key: a, operator: Maybe}]}"):                              "spec.clusterSelector.matchExpressions",
		dcgm("overrides: [{clusterSelector: {}, patch: {imgae: x}}]"):                                         `spec.overrides\[0\].patch.*imgae`,
		fixture.AddonManifest("NodeAgent", "$ID", "bad"):                                                      "spec.template",
		fixture.AddonManifest("NodeAgent", "$ID", "bad", "template: {spec: {sidecars: []}}"):                  "sidecars",
		fixture.AddonManifest("NodeAgent", "$ID", "bad", "datadog: {apiKey: {name: a, key: b}, tags: [a b]}"): `spec.datadog.tags\[0\].*space`,
		"{apiVersion: fleetwright.dev/v1alpha1, kind: AgentProfile, metadata: {namespace: $ID, name: bad}, spec: {agent: a, nodeSelector: {}, override: {tolerations: []}}}": "spec.override.*tolerations",
		fixture.AddonManifest("NodeMetricsSet", "$ID", "bad", "nodes: [{nodeSelector: {}, deltaP: {type: Fake, fetchInterval: 10ms}}]"):                                      "fetchInterval.*from 1s",
		fixture.AddonManifest("CNIPluginSet", "$ID", "bad", "binDirectory: opt/cni"):                                                                                         "spec.binDirectory.*absolute",
		fixture.AddonManifest("ManifestBundle", "$ID", "bad", "sources: []"):                                                                                                 "spec.sources",
		strings.Replace(policy, "%s", "mode: Enforce", 1):                                                                                                                    "spec.clusterSelector: Required",
		strings.Replace(policy, "%s", "clusterSelector: {}, mode: On", 1):                                                                                                    "spec.mode",
		strings.Replace(policy, "%s", "clusterSelector: {}, namespaceSelector: {}", 1):                                                                                       "spec.namespaceSelector",
		strings.Replace(policy, "%s", "clusterSelector: {}, rules: [{when: {conditions: [Ready]}, steps: [{action: Replace}]}]", 1):                                          "spec.rules.0..when.conditions",
		strings.Replace(policy, "%s", "clusterSelector: {}, healthyFor: 2 minutes", 1):                                                                                       "spec.healthyFor.*duration",
		"{apiVersion: fleetwright.dev/v1alpha1, kind: BMCSet, metadata: {namespace: $ID, name: bad}, spec: {clusterNamespace: $ID, hosts: []}}":                              "must be in fleetwright-system",
	} {
		w.Expect(w.TryApply(manifest)).To(MatchError(MatchRegexp(cause)), manifest)
	}

	w.Apply(dcgm(`counters: "DCGM_FI_DEV_NEXT, gauge, new"`, "allowUnknownCounters: true"))
	for _, slot := range []string{`"other"`, "null"} {
		err := w.Hub.Patch(w.Ctx, &v1alpha1.DCGMExporter{ObjectMeta: w.Meta("bad")}, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"slot":`+slot+`}}`)))
		w.Expect(err).To(MatchError(ContainSubstring("slot is immutable")))
	}
	w.Expect(w.Kubectl(w.Hub, "explain", "dcgmexporter.spec.removal.gracePeriod")).To(ContainSubstring("The default is 2m"))
}
