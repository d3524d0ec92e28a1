package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func settings(name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}\n", name, data)
}

func TestAdoptionTakesTheFieldsOver(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Kubectl(addonServer, "create", "namespace", "$ID")
	const both, secret = "stays: a, goes: b", "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: admin%s}}\n"
	w.KubectlInstall(settings("set", both), "create", "--field-manager=manager") // As a ClusterResourceSet creates.
	w.KubectlInstall(settings("helm", both)+fixture.Deployment(0, "web", "registry.invalid/web")+fmt.Sprintf(secret, ", password: generated"), "apply", "--server-side", "--field-manager=helm")
	w.KubectlInstall(settings("more", both), "create", "--field-manager=helm")
	w.Patch(addonServer, w.ConfigMap("set"), `{"metadata":{"annotations":{"note":"theirs"}}}`)
	w.Patch(addonServer, &corev1.Secret{ObjectMeta: w.Meta("login")}, `{"stringData":{"key":"filled"}}`)
	rest := fixture.Deployment(0, "web", "registry.invalid/web") + fmt.Sprintf(secret, ", key: ''")

	bundle := w.Bundle("app", settings("set", both)+settings("helm", both)+rest, "adopt: IfIdentical")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.JSONPath("{.metadata.generation}", "deployment/web")).To(Equal("1"))

	w.EditBundle(bundle, settings("set", "stays: a")+settings("helm", "stays: a")+rest)
	w.Expect(w.JSONPath("{..data}", "configmap/set", "configmap/helm")).To(Equal(`{"stays":"a"} {"stays":"a"}`))
	w.Expect(w.JSONPath("{.metadata.annotations.note}", "configmap/set")).To(Equal("theirs"))
	w.Expect(w.JSONPath("{.data.password} {.data.key}", "secret/login")).To(Equal("Z2VuZXJhdGVk ZmlsbGVk"), "a rollback could not bring them back")

	w.Source("app", settings("set", "stays: a")+settings("helm", "stays: a")+rest+settings("more", "stays: a"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectExistsReason, "more", "differs")
	w.Patch(w.Hub, bundle, `{"spec":{"adopt":"Always"}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.JSONPath("{.data}", "configmap/more")).To(Equal(`{"stays":"a"}`))
}

func TestAdoptionTellsInstallersFromOperators(t *testing.T) {
	w, _ := newAddonScenario(t)
	w.Kubectl(addonServer, "create", "namespace", "$ID")
	applyAs := func(manager, manifests string) {
		w.KubectlInstall(manifests, "apply", "--server-side", "--force-conflicts", "--field-manager="+manager)
	}
	w.KubectlInstall(settings("patched", "value: a, old: a")+settings("operated", "value: a"), "create", "--field-manager=helm")
	w.Kubectl(addonServer, "patch", "-n=$ID", "configmap/patched", "-p", "data: {value: b}")
	applyAs("operator", settings("operated", "value: b, volume: one"))
	applyAs("helm", settings("twice", "value: b, old: a")+settings("renamed", "old: a"))
	applyAs("kustomize-controller", settings("twice", "value: b, old: a"))

	bundle := w.Bundle("app", fixture.ConfigMaps("b", "patched", "twice", "renamed", "operated"), "adopt: Always")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.JSONPath("{..data}", "configmap/patched", "configmap/twice", "configmap/renamed")).To(Equal(`{"value":"b"} {"value":"b"} {"value":"b"}`))
	w.Expect(w.JSONPath("{.data}", "configmap/operated")).To(Equal(`{"value":"b","volume":"one"}`))
}

func TestAChangeIsAppliedThoughADefaultedOrForeignFieldForbidsIt(t *testing.T) {
	w, c := newAddonScenario(t)
	web := fixture.Deployment(0, "web", "registry.invalid/web")
	with := func(object, field string) string {
		return strings.Replace(object, "replicas: 0", "replicas: 0"+field, 1)
	}
	db := statefulSet("db", "Retain", "db")
	const service = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}\n"
	bundle := w.Bundle("app", web+db+service)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	original := w.UIDs("deployment/web", "statefulset/db", "service/web")
	w.Kubectl(addonServer, "patch", "-n=$ID", "deployment/web", "--field-manager=tuner", "--patch", `{"spec":{"minReadySeconds":7,"strategy":{"rollingUpdate":{"maxSurge":3}}}}`)

	// An object that is invalid in itself takes nothing from anybody.
	w.Source("app", with(web, "\n  strategy: {type: Unheard}")+db+service)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "Unheard")
	w.EditBundle(bundle, web+db+service)
	w.Expect(w.JSONPath("{..maxSurge}", "deployment/web")).To(Equal("3"))

	w.EditBundle(bundle, with(web, "\n  strategy: {type: Recreate}")+with(db, ", updateStrategy: {type: OnDelete}")+service)
	w.Expect(w.JSONPath("{.spec.strategy} {.spec.minReadySeconds}", "deployment/web")).To(Equal(`{"type":"Recreate"} 7`))
	w.Expect(w.JSONPath("{.spec.updateStrategy}", "statefulset/db")).To(Equal(`{"type":"OnDelete"}`))

	w.Kubectl(addonServer, "patch", "-n=$ID", "service/web", "--field-manager=dashboard", "--type=json", "--patch", `[{"op":"replace","path":"/spec/ports/0/port","value":8080}]`)
	w.Eventually(func() string { return w.JSONPath("{.spec.ports[*].port}", "service/web") }).Should(Equal("80"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.UIDs("deployment/web", "statefulset/db", "service/web")).To(Equal(original))
}

func TestFieldsThatLeaveForOthersKeepTheirValues(t *testing.T) {
	w, _ := newAddonScenario(t)
	web := func(replicas, resources string) string {
		text := strings.Replace(fixture.Deployment(0, "web", "registry.invalid/web"), "replicas: 0", replicas, 1)
		return strings.Replace(text, "name: web, image", resources+"name: web, image", 1)
	}
	ignoring := strings.NewReplacer("name: web}", "name: ignoring}")
	live := func() string {
		return w.JSONPath("{..spec.replicas} {..limits.cpu}", "deployment/web", "deployment/ignoring")
	}
	w.Bundle("app", fixture.ConfigMaps("1", "a")+web("replicas: 5", "")+ignoring.Replace(web("replicas: 4", "resources: {limits: {cpu: 2}}, ")),
		"ignore: [{name: ignoring, paths: [/spec/replicas, /spec/template/spec/containers/web/resources/limits/cpu]}]")
	w.Eventually(live).Should(Equal("5 4 2"))

	w.Source("app", web("", "")+ignoring.Replace(web("", ""))+"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}")
	w.Eventually(func() string { return w.JSONPath("{.metadata.name}", "hpa/web") }).Should(Equal("web"))
	w.Consistently(live).Should(Equal("5 4 2"))
}

func TestAnInjectedCAStays(t *testing.T) {
	w, c := newAddonScenario(t)
	const client = "{service: {namespace: $ID, name: missing}, caBundle: Cg==}"
	hooks := webhook(client, "", "nothing") +
		strings.Replace(fixture.CRD("Gizmo", "$ID.example.com", ""), "  scope:", "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: "+client+"}}\n  scope:", 1)
	bundle := w.Bundle("app", hooks)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	ca := base64.StdEncoding.EncodeToString(w.sandbox.CA())
	objects := map[string]string{"validatingwebhookconfiguration/$ID": "/webhooks/0", "crd/gizmos.$ID.example.com": "/spec/conversion/webhook"}
	for object, path := range objects {
		w.Kubectl(addonServer, "patch", object, "--field-manager=injector", "--type=json", "--patch", `[{"op":"replace","path":"`+path+`/clientConfig/caBundle","value":"`+ca+`"}]`)
	}

	w.EditBundle(bundle, strings.ReplaceAll(hooks, "name: missing", "name: other"))
	for object := range objects {
		w.Expect(w.JSONPath("{..clientConfig.caBundle} {..service.name}", object)).To(Equal(ca + " other"))
	}
	w.Expect(w.Events("DriftRepaired")()).To(BeEmpty())
	w.ExpectNoDeletion(c)
}

func TestACustomObjectMovesToAVersionThatDefaultsANewField(t *testing.T) {
	w, _ := newAddonScenario(t)
	version := func(name, fields string, storage bool) string {
		return fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
		  spec: {type: object, properties: {size: {type: integer}, %s}}, status: {type: object, properties: {phase: {type: string}}}}}}}`, name, storage, fields)
	}
	manifests := func(use string, size int, versions ...string) string {
		return strings.ReplaceAll(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.$ID.example.com},
		  spec: {group: $ID.example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [%s]}}
---
{apiVersion: $ID.example.com/%s, kind: Store, metadata: {name: s}, spec: {size: %d}}`, strings.Join(versions, ", "), use, size), "\t", "")
	}
	writeStatus := func(phase string) {
		w.Kubectl(addonServer, "patch", "-n=$ID", "stores.v1beta1.$ID.example.com/s", "--subresource=status", "--type=merge", "--field-manager=operator", "--patch", `{"status":{"phase":"`+phase+`"}}`)
	}
	bundle := w.Bundle("app", manifests("v1beta1", 1, version("v1beta1", "", true)))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	original := w.UIDs("stores.$ID.example.com/s")

	for size := 2; size < 5; size++ {
		writeStatus(fmt.Sprint("at-", size))
		w.EditBundle(bundle, manifests("v1", size, version("v1beta1", "", false), version("v1", "mode: {type: string, default: fast}", true)))
		w.Expect(w.JSONPath("{.spec} {.status.phase}", "stores.v1.$ID.example.com/s")).To(Equal(fmt.Sprintf(`{"mode":"fast","size":%d} at-%[1]d`, size)))
	}
	w.Expect(w.UIDs("stores.$ID.example.com/s")).To(Equal(original))
}

func TestNullsAStrayNamespaceAndTokenSecretsNeedNoRepair(t *testing.T) {
	w, c := newAddonScenario(t)
	manifests := strings.Replace(fixture.Deployment(0, "web", "registry.invalid/web"), "{name: web}", "{name: web, annotations: null}", 1) +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {}}, data: null}\n" +
		"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $ID, namespace: stray}}\n"
	const accounts = 12
	for i := range accounts {
		manifests += fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: a%d, annotations: {kubernetes.io/service-account.name: a%[1]d}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a%[1]d}}
`, i)
	}
	bundle := w.Bundle("app", manifests, fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Eventually(fixture.Live(w.Fixture, addonServer, &corev1.Secret{ObjectMeta: w.Meta("a0")})).Should(HaveField("Data", HaveKey("token")))
	before := c.Writes()
	firstToken := slices.IndexFunc(before, func(write string) bool { return strings.Contains(write, w.ID+"/secrets/") })
	w.Expect(before[firstToken:]).NotTo(ContainElement(ContainSubstring("serviceaccounts")))

	w.Kubectl(addonServer, "annotate", "-n=$ID", "configmap/a", "note=mine")
	w.Consistently(func() []string { return c.Writes() }).Should(Equal(before))
	w.Expect(w.Events("DriftRepaired")()).To(BeEmpty())

	// The ClusterRole is the same object without its stray namespace.
	role := w.UIDs("clusterrole/$ID")
	w.EditBundle(bundle, strings.Replace(manifests, ", namespace: stray", "", 1))
	w.Expect(w.UIDs("clusterrole/$ID")).To(Equal(role))
	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitGone(w.Hub, w.ClusterAddon(c))
	w.Expect(w.JSONPath("{.metadata.name}", "clusterrole/$ID")).To(BeEmpty())
}

func TestARefusalThatQuotesPartOfASecretIsNotRepeated(t *testing.T) {
	w, c := newAddonScenario(t)
	secret := func(value string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {config: %q}}, stringData: {config: %[1]q}}\n", value)
	}
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a")+secret("user: admin\npassword: Fragment1"), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.denyIf("", "secrets", "true", `'bad line: ' + (object == null ? oldObject : object).metadata.annotations.config.split('\n')[1].upperAscii()`)

	w.Source("app", fixture.ConfigMaps("1", "a")+secret("user: admin\npassword: Fragment2"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, w.ID+"-theirs denied it")
	w.Source("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovingReason, "could not be deleted", w.ID+"-theirs denied it")

	log, err := os.ReadFile(shared.Manager.Log)
	w.Must(err)
	w.Expect(strings.ToUpper(string(log) + w.Kubectl(w.Hub, "get", "-n=$ID", "-o=yaml", "fleetwright,events"))).NotTo(ContainSubstring("FRAGMENT"))
}

func TestAClaimThatWasBoundByHandIsAdoptedWithItsVolume(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Kubectl(addonServer, "create", "namespace", "$ID")
	w.KubectlInstall(strings.Replace(claim("data"), "spec: {", "spec: {volumeName: restored, ", 1), "apply")

	w.Bundle("app", claim("data"), "adopt: IfIdentical")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "not Bound")
	w.Expect(w.JSONPath("{.spec.volumeName}", "pvc/data")).To(Equal("restored"))
}
