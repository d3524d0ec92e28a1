package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// The upgrade test has such an override in a revision that was stored before the rule.
func TestATenantCannotGetAnotherUnitsKeyByLabellingItsCluster(t *testing.T) {
	t.Parallel()
	unit, unitServer := newPrivateScenario(t)
	other := newScenarioIn(t, unit.sandbox)
	otherServer, err := unit.sandbox.StartAPIServer(unit.Ctx, "other")
	unit.Must(err)
	for tenant, server := range map[*scenario]*testenv.APIServer{unit: unitServer, other: otherServer} {
		tenant.Patch(tenant.Hub, tenant.addonCluster(server).Cluster, `{"metadata":{"labels":{"unit":"payments"}}}`)
	}
	unit.Apply("{apiVersion: v1, kind: Secret, metadata: {namespace: fleetwright-system, name: keys}, stringData: {shared: shared-key, payments: payments-key}}")
	agent := func(namespaces string) string {
		return fixture.AddonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "datadog", "namespaceSelector: {}", "slot: datadog", "targetNamespace: datadog",
			"datadog: {apiKey: {name: keys, key: shared}}",
			fmt.Sprintf("overrides: [{%s clusterSelector: {matchLabels: {unit: payments}}, patch: {datadog: {apiKey: {key: payments}}}}]", namespaces))
	}

	byLabel := agent("")
	namesTheFix := And(ContainSubstring("spec.overrides[0].namespaces"), ContainSubstring("key payments of Secret keys"), ContainSubstring("list the namespaces"))
	unit.Expect(unit.Hub.ApplyManifest(unit.Ctx, []byte(byLabel))).To(MatchError(namesTheFix))
	unit.Expect(unit.TryCLI("render -f -", byLabel).Err).To(namesTheFix)
	unit.Expect(unit.TryCLI("diff -f -", byLabel).Err).To(namesTheFix)

	scoped := agent("namespaces: [" + unit.ID + "],")
	unit.Apply(scoped)
	apiKeyIn := func(server *testenv.APIServer) func() (string, error) {
		return func() (string, error) {
			credentials := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "datadog", Name: "datadog-credentials"}}
			_, err := fixture.Live(unit.Fixture, server, credentials)()
			return string(credentials.Data["api-key"]), err
		}
	}
	unit.Eventually(apiKeyIn(unitServer)).Should(Equal("payments-key"))
	unit.Eventually(apiKeyIn(otherServer)).Should(Equal("shared-key"))

	unit.Expect(unit.TryCLI("diff -f -", scoped)).To(HaveField("Code", 0))
	widened := unit.TryCLI("diff -f -", agent("namespaces: ["+unit.ID+", "+other.ID+"],"))
	unit.Expect(widened.Out).To(And(ContainSubstring(other.ID+"/one"), Not(ContainSubstring(unit.ID+"/one")), ContainSubstring("datadog-credentials")))
}
