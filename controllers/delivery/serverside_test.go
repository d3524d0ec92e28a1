package delivery_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestServerSideApply(t *testing.T) {
	t.Parallel()

	t.Run("applies a change that a defaulted or foreign field forbids", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		web := fixture.Deployment(0, "web", webImage)
		with := func(object, field string) string {
			return strings.Replace(object, "replicas: 0", "replicas: 0"+field, 1)
		}
		db := statefulSet("db", "Retain", "db")
		const service = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}\n"
		bundle := f.Bundle("app", web+db+service)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		original := f.UIDs("deployment/web", "statefulset/db", "service/web")
		f.Kubectl(f.Workload, "patch", "-n=$ID", "deployment/web",
			"--field-manager=tuner", "--patch",
			`{"spec":{"minReadySeconds":7,"strategy":{"rollingUpdate":{"maxSurge":3}}}}`)

		// An object that is invalid in itself takes nothing from anybody.
		f.Source("app", with(web, "\n  strategy: {type: Unheard}")+db+service)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, "Unheard")
		f.EditBundle(bundle, web+db+service)
		f.Expect(f.JSONPath("{..maxSurge}", "deployment/web")).To(Equal("3"))

		f.EditBundle(bundle, with(web, "\n  strategy: {type: Recreate}")+with(db, ", updateStrategy: {type: OnDelete}")+service)
		f.Expect(f.JSONPath("{.spec.strategy} {.spec.minReadySeconds}", "deployment/web")).To(Equal(`{"type":"Recreate"} 7`))
		f.Expect(f.JSONPath("{.spec.updateStrategy}", "statefulset/db")).To(Equal(`{"type":"OnDelete"}`))

		f.Kubectl(f.Workload, "patch", "-n=$ID", "service/web",
			"--field-manager=dashboard", "--type=json", "--patch",
			`[{"op":"replace","path":"/spec/ports/0/port","value":8080}]`)
		f.Eventually(func() string { return f.JSONPath("{.spec.ports[*].port}", "service/web") }).Should(Equal("80"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.UIDs("deployment/web", "statefulset/db", "service/web")).To(Equal(original))
	})

	t.Run("keeps the values of fields that are left to others", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		web := func(replicas, resources string) string {
			text := strings.Replace(fixture.Deployment(0, "web", webImage), "replicas: 0", replicas, 1)
			return strings.Replace(text, "name: web, image", resources+"name: web, image", 1)
		}
		ignoring := strings.NewReplacer("name: web}", "name: ignoring}")
		live := func() string {
			return f.JSONPath("{..spec.replicas} {..limits.cpu}", "deployment/web", "deployment/ignoring")
		}
		f.Bundle("app", fixture.ConfigMaps("1", "a")+web("replicas: 5", "")+ignoring.Replace(web("replicas: 4", "resources: {limits: {cpu: 2}}, ")),
			"ignore: [{name: ignoring, paths: [/spec/replicas, /spec/template/spec/containers/web/resources/limits/cpu]}]")
		f.Eventually(live).Should(Equal("5 4 2"))

		const autoscaler = `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}`
		f.Source("app", web("", "")+ignoring.Replace(web("", ""))+autoscaler)
		f.Eventually(func() string { return f.JSONPath("{.metadata.name}", "hpa/web") }).Should(Equal("web"))
		f.Consistently(live).Should(Equal("5 4 2"))
	})

	t.Run("keeps an injected CA", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const client = "{service: {namespace: $ID, name: missing}, caBundle: Cg==}"
		const conversion = "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + client + "}}\n"
		gizmos := strings.Replace(fixture.CRD("Gizmo", "$ID.example.com", ""), "  scope:", conversion+"  scope:", 1)
		hooks := webhook(client, "", "nothing") + gizmos
		bundle := f.Bundle("app", hooks)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		ca := base64.StdEncoding.EncodeToString(f.Env.CA())
		objects := map[string]string{"validatingwebhookconfiguration/$ID": "/webhooks/0", "crd/gizmos.$ID.example.com": "/spec/conversion/webhook"}
		for object, path := range objects {
			f.Kubectl(f.Workload, "patch", object,
				"--field-manager=injector", "--type=json", "--patch",
				`[{"op":"replace","path":"`+path+`/clientConfig/caBundle","value":"`+ca+`"}]`)
		}

		f.EditBundle(bundle, strings.ReplaceAll(hooks, "name: missing", "name: other"))
		for object := range objects {
			f.Expect(f.JSONPath("{..clientConfig.caBundle} {..service.name}", object)).To(Equal(ca + " other"))
		}
		f.Expect(f.Events("DriftRepaired")()).To(BeEmpty())
		f.ExpectNoDeletion(c)
	})

	t.Run("moves a custom object to a version that defaults a new field", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		version := func(name, fields string, storage bool) string {
			return fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
		  spec: {type: object, properties: {size: {type: integer}, %s}},
  status: {type: object, properties: {phase: {type: string}}}}}}}`, name, storage, fields)
		}
		manifests := func(use string, size int, versions ...string) string {
			return strings.ReplaceAll(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: stores.$ID.example.com},
		  spec: {group: $ID.example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [%s]}}
---
{apiVersion: $ID.example.com/%s, kind: Store, metadata: {name: s}, spec: {size: %d}}`, strings.Join(versions, ", "), use, size), "\t", "")
		}
		writeStatus := func(phase string) {
			f.Kubectl(f.Workload, "patch", "-n=$ID",
				"stores.v1beta1.$ID.example.com/s", "--subresource=status", "--type=merge", "--field-manager=operator",
				"--patch",
				`{"status":{"phase":"`+phase+`"}}`)
		}
		bundle := f.Bundle("app", manifests("v1beta1", 1, version("v1beta1", "", true)))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		original := f.UIDs("stores.$ID.example.com/s")

		for size := 2; size < 5; size++ {
			writeStatus(fmt.Sprint("at-", size))
			f.EditBundle(bundle, manifests("v1", size, version("v1beta1", "", false), version("v1", "mode: {type: string, default: fast}", true)))
			f.Expect(f.JSONPath("{.spec} {.status.phase}", "stores.v1.$ID.example.com/s")).
				To(Equal(fmt.Sprintf(`{"mode":"fast","size":%d} at-%[1]d`, size)))
		}
		f.Expect(f.UIDs("stores.$ID.example.com/s")).To(Equal(original))
	})

	t.Run("sees no drift in nulls, a needless namespace or token Secrets", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		manifests := strings.Replace(fixture.Deployment(0, "web", webImage), "{name: web}", "{name: web, annotations: null}", 1) +
			"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {}}, data: null}\n" +
			"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $ID, namespace: stray}}\n"
		const accounts = 12
		for i := range accounts {
			manifests += fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
  metadata: {name: a%d, annotations: {kubernetes.io/service-account.name: a%[1]d}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a%[1]d}}
`, i)
		}
		bundle := f.Bundle("app", manifests, fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Eventually(fixture.Live(f.Fixture, f.Workload, &corev1.Secret{ObjectMeta: f.Meta("a0")})).Should(HaveField("Data", HaveKey("token")))
		before := c.Writes()
		firstToken := slices.IndexFunc(before, func(write string) bool { return strings.Contains(write, f.ID+"/secrets/") })
		f.Expect(before[firstToken:]).NotTo(ContainElement(ContainSubstring("serviceaccounts")))

		f.Kubectl(f.Workload, "annotate", "-n=$ID", "configmap/a", "note=mine")
		f.Consistently(c.Writes).Should(Equal(before))
		f.Expect(f.Events("DriftRepaired")()).To(BeEmpty())

		// The ClusterRole is the same object without its stray namespace.
		role := f.UIDs("clusterrole/$ID")
		f.EditBundle(bundle, strings.Replace(manifests, ", namespace: stray", "", 1))
		f.Expect(f.UIDs("clusterrole/$ID")).To(Equal(role))
		f.Must(f.Hub.Delete(f.Ctx, bundle))
		f.AwaitGone(f.Hub, f.ClusterAddon(c))
		f.Expect(f.JSONPath("{.metadata.name}", "clusterrole/$ID")).To(BeEmpty())
	})
}
