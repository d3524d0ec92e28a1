package render

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

const (
	datadogSpec = "datadog: {apiKey: {name: keys, key: shared}}"
	bundleSpec  = "sources: [{kind: ConfigMap, name: app}]"
	unitKey     = "{datadog: {apiKey: {key: unit}}}"
)

func sensorSpec(secret string) string {
	return "allowedNetworks: [127.0.0.1], nodes: [{nodeSelector: {}, inletTemp: {type: Redfish, endpoint: 'https://127.0.0.1', basicAuthSecret: {name: '" + secret + "'}}}]"
}

func byLabel(patch string) string {
	return "{clusterSelector: {matchLabels: {unit: a}}, patch: " + patch + "}"
}

func byNamespace(patch string) string {
	return "{namespaces: [unit-a], clusterSelector: {matchLabels: {unit: a}}, patch: " + patch + "}"
}

// platformAddon returns an add-on in the manager's namespace, with no namespaceSelector yet.
func platformAddon(g Gomega, kindName, settings, overrides string) (addon.Kind, v1alpha1.Addon) {
	_, kind, addon := parseExample(g, fmt.Sprintf("{kind: %s, spec: {clusterSelector: {}, %s, overrides: [%s]}}", kindName, settings, overrides))
	addon.SetNamespace(manager)
	return kind, addon
}

func checkAcrossNamespaces(g Gomega, kindName, settings, overrides string) field.ErrorList {
	kind, addon := platformAddon(g, kindName, settings, overrides)
	addon.GetClusterSelection().NamespaceSelector = &metav1.LabelSelector{}
	_, errs := Check(kind, addon, manager)
	return errs
}

// planIn plans a stored revision, whatever admission would say of it now, for a Cluster with the label unit=a.
func planIn(g Gomega, namespace, kindName, settings, overrides string) (*Plan, error) {
	kind, addon := platformAddon(g, kindName, settings, overrides)
	spec, errs := Check(kind, addon, manager)
	g.Expect(errs).To(BeEmpty(), "an add-on that stays in its namespace needs no namespaces")
	cluster := &metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{"unit": "a"}}
	return NewPlan(kind, &spec.snapshot, cluster, manager, manager)
}

func TestAnOverrideThatBringsInASecretNeedsNamespaces(t *testing.T) {
	for name, c := range map[string]struct{ kind, settings, patch, secret string }{
		"another Secret":                  {"NodeAgent", datadogSpec, "{datadog: {apiKey: {name: unit}}}", "key shared of Secret unit"},
		"another key":                     {"NodeAgent", datadogSpec, unitKey, "key unit of Secret keys"},
		"a token":                         {"NodeAgent", datadogSpec, "{datadog: {clusterAgentToken: {name: keys, key: token}}}", "key token of Secret keys"},
		"a pull Secret":                   {"ManifestBundle", bundleSpec, "{images: {pullSecrets: [{name: unit}]}}", "pull Secret unit"},
		"a component's pull Secret":       {"NodeAgent", datadogSpec, "{datadog: {clusterAgent: {pullSecrets: [{name: unit}]}}}", "pull Secret unit"},
		"the key's Secret as pull Secret": {"NodeAgent", datadogSpec, "{images: {pullSecrets: [{name: keys}]}}", "pull Secret keys"},
		"a source":                        {"ManifestBundle", bundleSpec, "{sources: [{kind: Secret, name: app}]}", "source Secret app"},
		"a pull Secret as source":         {"ManifestBundle", bundleSpec + ", images: {pullSecrets: [{name: login}]}", "{sources: [{kind: Secret, name: login}]}", "source Secret login"},
		"a certificate":                   {"DCGMExporter", "tls: {secretName: shared}", "{tls: {secretName: unit}}", "Secret unit"},
		"a sensor's login":                {"NodeMetricsSet", sensorSpec("shared"), "{" + sensorSpec("unit") + "}", "Secret unit"},
		"another template":                {"NodeMetricsSet", sensorSpec("shared-{{ .Node.Name }}"), "{" + sensorSpec("unit-{{ .Node.Name }}") + "}", "unit-{{ .Node.Name }}"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			namesFieldAndSecret := MatchError(And(ContainSubstring("spec.overrides[1].namespaces"), ContainSubstring(c.secret)))
			const harmless = "{clusterSelector: {}, patch: {adopt: Always}}"
			unscoped := harmless + "," + byLabel(c.patch) + "," + harmless
			scoped := harmless + "," + byNamespace(c.patch) + "," + harmless

			g.Expect(checkAcrossNamespaces(g, c.kind, c.settings, unscoped)).To(ConsistOf(namesFieldAndSecret))
			g.Expect(planIn(g, "unit-b", c.kind, c.settings, unscoped)).Error().To(namesFieldAndSecret)
			g.Expect(planIn(g, manager, c.kind, c.settings, unscoped)).To(HaveField("Overrides", "0,1,2"))

			g.Expect(checkAcrossNamespaces(g, c.kind, c.settings, scoped)).To(BeEmpty())
			g.Expect(planIn(g, "unit-a", c.kind, c.settings, scoped)).To(HaveField("Overrides", "0,1,2"))
			g.Expect(planIn(g, "unit-b", c.kind, c.settings, scoped)).To(HaveField("Overrides", "0,2"))
		})
	}
}

func TestAnOverrideThatBringsInNoSecretNeedsNoNamespaces(t *testing.T) {
	for name, c := range map[string]struct{ kind, settings, patch string }{
		"the same key":          {"NodeAgent", datadogSpec, "{datadog: {apiKey: {name: keys, key: shared}}}"},
		"a ConfigMap":           {"ManifestBundle", bundleSpec, "{sources: [{kind: ConfigMap, name: unit}]}"},
		"fewer pull Secrets":    {"ManifestBundle", bundleSpec + ", images: {pullSecrets: [{name: a}, {name: b}]}", "{images: {pullSecrets: [{name: b}]}}"},
		"the same template":     {"NodeMetricsSet", sensorSpec("bmc-{{ .Node.Name }}"), "{" + sensorSpec("bmc-{{ .Node.Name }}") + "}"},
		"a certificate dropped": {"DCGMExporter", "tls: {secretName: shared}", "{tls: null}"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(checkAcrossNamespaces(g, c.kind, c.settings, byLabel(c.patch))).To(BeEmpty())
			g.Expect(planIn(g, "unit-b", c.kind, c.settings, byLabel(c.patch))).To(HaveField("Overrides", "0"))
		})
	}
}

func TestOverridesThatBringInASecretOnlyTogetherNeedNamespaces(t *testing.T) {
	g := NewWithT(t)
	// The first override has namespaces, and the second alone picks a key that the spec already uses.
	const settings = "datadog: {apiKey: {name: keys, key: shared}, clusterAgentToken: {name: keys, key: token}}"
	otherSecret := byNamespace("{datadog: {apiKey: {name: unit}}}")
	otherKey := byLabel("{datadog: {apiKey: {key: token}}}")
	g.Expect(checkAcrossNamespaces(g, "NodeAgent", settings, otherSecret)).To(BeEmpty())
	g.Expect(checkAcrossNamespaces(g, "NodeAgent", settings, otherKey)).To(BeEmpty())

	both := otherSecret + "," + otherKey
	namesFieldAndSecret := MatchError(And(ContainSubstring("spec.overrides[1].namespaces"), ContainSubstring("key token of Secret unit")))
	g.Expect(checkAcrossNamespaces(g, "NodeAgent", settings, both)).To(ConsistOf(namesFieldAndSecret))
	g.Expect(planIn(g, "unit-a", "NodeAgent", settings, both)).Error().To(namesFieldAndSecret)

	neverBoth := otherSecret + ", {clusterSelector: {matchLabels: {unit: b}}, patch: {datadog: {apiKey: {key: token}}}}"
	g.Expect(checkAcrossNamespaces(g, "NodeAgent", settings, neverBoth)).To(BeEmpty())
}

func TestAnOverridesNamespacesMustBeNames(t *testing.T) {
	g := NewWithT(t)
	errs := checkAcrossNamespaces(g, "NodeAgent", datadogSpec, "{namespaces: ['unit-*'], clusterSelector: {}, patch: "+unitKey+"}")
	g.Expect(errs).To(ConsistOf(HaveField("Field", "spec.overrides[0].namespaces[0]")))
}

func TestAcceleratedComputeFollowsAnOverridesNamespaces(t *testing.T) {
	g := NewWithT(t)
	_, addon := platformAddon(g, "NodeAgent", datadogSpec, "{namespaces: [unit-a], clusterSelector: {}, patch: {acceleratedCompute: true}}")
	snapshot := &revision.Snapshot{Settings: []byte("{}"), Overrides: addon.GetAddonSpec().Overrides}
	g.Expect(AcceleratedCompute(snapshot, &metav1.ObjectMeta{Namespace: "unit-a"})).To(BeTrue())
	g.Expect(AcceleratedCompute(snapshot, &metav1.ObjectMeta{Namespace: "unit-b"})).To(BeFalse())
}

// A revision's name is the hash of its JSON, so a new field must be absent from it unless it is set.
func TestAnOverrideWithoutNamespacesIsStoredWithoutTheField(t *testing.T) {
	g := NewWithT(t)
	_, addon := platformAddon(g, "NodeAgent", datadogSpec, "{clusterSelector: {}, patch: {adopt: Always}}")
	g.Expect(json.Marshal(addon.GetAddonSpec().Overrides)).To(BeEquivalentTo(`[{"clusterSelector":{},"patch":{"adopt":"Always"}}]`))
}
