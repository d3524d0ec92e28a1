package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// The upgrade test has such an override in a revision that was stored before the rule.
func TestATenantCannotGetAnotherUnitsKeyByLabellingItsCluster(t *testing.T) {
	t.Parallel()
	unit, unitServer := newPrivateWorld(t)
	other := newWorldIn(t, unit.sandbox)
	otherServer, err := unit.sandbox.StartAPIServer(unit.ctx, "other")
	unit.must(err)
	for tenant, server := range map[*world]*sandbox.APIServer{unit: unitServer, other: otherServer} {
		tenant.patch(tenant.hub, tenant.addonCluster(server).Cluster, `{"metadata":{"labels":{"unit":"payments"}}}`)
	}
	unit.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: fleetwright-system, name: keys}, stringData: {shared: shared-key, payments: payments-key}}")
	agent := func(namespaces string) string {
		return addonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "datadog", "namespaceSelector: {}", "slot: datadog", "targetNamespace: datadog",
			"datadog: {apiKey: {name: keys, key: shared}}",
			fmt.Sprintf("overrides: [{%s clusterSelector: {matchLabels: {unit: payments}}, patch: {datadog: {apiKey: {key: payments}}}}]", namespaces))
	}

	byLabel := agent("")
	namesTheFix := And(ContainSubstring("spec.overrides[0].namespaces"), ContainSubstring("key payments of Secret keys"), ContainSubstring("list the namespaces"))
	unit.Expect(unit.hub.ApplyManifest(unit.ctx, []byte(byLabel))).To(MatchError(namesTheFix))
	unit.Expect(unit.try("render -f -", byLabel).Err).To(namesTheFix)
	unit.Expect(unit.try("diff -f -", byLabel).Err).To(namesTheFix)

	scoped := agent("namespaces: [" + unit.id + "],")
	unit.apply(scoped)
	apiKeyIn := func(server *sandbox.APIServer) func() (string, error) {
		return func() (string, error) {
			credentials := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "datadog", Name: "datadog-credentials"}}
			_, err := live(unit, server, credentials)()
			return string(credentials.Data["api-key"]), err
		}
	}
	unit.Eventually(apiKeyIn(unitServer)).Should(Equal("payments-key"))
	unit.Eventually(apiKeyIn(otherServer)).Should(Equal("shared-key"))

	unit.Expect(unit.try("diff -f -", scoped)).To(HaveField("Code", 0))
	widened := unit.try("diff -f -", agent("namespaces: ["+unit.id+", "+other.id+"],"))
	unit.Expect(widened.Out).To(And(ContainSubstring(other.id+"/one"), Not(ContainSubstring(unit.id+"/one")), ContainSubstring("datadog-credentials")))
}
