package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// newAddonWorld starts a parallel test with one Cluster to deliver to. Its
// add-ons go in the slot $ID and the workload namespace $ID.
func newAddonWorld(t *testing.T) (*world, cluster) {
	t.Parallel()
	w := newWorld(t)
	return w, w.addonCluster(addonServer)
}

func (w *world) addonCluster(server *sandbox.APIServer) cluster {
	w.t.Helper()
	c := w.newCluster("one", server, true)
	w.initialise(c)
	return c
}

// source creates or replaces the ConfigMap that a bundle of this name reads.
func (w *world) source(name, manifests string) {
	w.t.Helper()
	w.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: %s}, data: {objects.yaml: %q}}", name, manifests))
}

// bundle applies a ManifestBundle with its source. Settings are further fields
// of its spec, in YAML's flow style.
func (w *world) bundle(name, manifests string, settings ...string) *v1alpha1.ManifestBundle {
	w.t.Helper()
	w.source(name, manifests)
	return w.bundleWith(name, append(settings, "sources: [{kind: ConfigMap, name: "+name+"}]")...)
}

func (w *world) bundleWith(name string, settings ...string) *v1alpha1.ManifestBundle {
	w.t.Helper()
	w.apply(addonManifest("ManifestBundle", "$ID", name, settings...))
	return &v1alpha1.ManifestBundle{ObjectMeta: w.meta(name)}
}

func (w *world) agent(name, image string, settings ...string) *v1alpha1.NodeAgent {
	w.t.Helper()
	w.apply(addonManifest("NodeAgent", "$ID", name, append(settings, "template: {spec: {containers: [{name: agent, image: '"+image+"'}]}}")...))
	return &v1alpha1.NodeAgent{ObjectMeta: w.meta(name)}
}

func addonManifest(kind, namespace, name string, settings ...string) string {
	for _, fallback := range []string{"clusterSelector: {matchLabels: {env: test}}", "slot: $ID", "targetNamespace: $ID"} {
		key, _, _ := strings.Cut(fallback, ":")
		if !strings.Contains("\n"+strings.Join(settings, "\n"), "\n"+key+":") {
			settings = append(settings, fallback)
		}
	}
	return fmt.Sprintf("{apiVersion: fleetwright.dev/v1alpha1, kind: %s, metadata: {namespace: %s, name: %s}, spec: {%s}}", kind, namespace, name, strings.Join(settings, ", "))
}

func configMaps(value string, names ...string) string {
	var text strings.Builder
	for _, name := range names {
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: '%s'}}\n", name, value)
	}
	return text.String()
}

func deployment(replicas int, selector, image string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: %d
  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: web, image: '%s'}]}
`, replicas, selector, image)
}

func crd(kind, group, description string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[3]s}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true, description: '%[4]s'}}}
`, strings.ToLower(kind), kind, group, description)
}

func (w *world) clusterAddon(c cluster) *v1alpha1.ClusterAddon {
	return &v1alpha1.ClusterAddon{ObjectMeta: w.meta(names.ClusterAddon(c.Name, w.id))}
}

func (w *world) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: w.meta(name)}
}

func (w *world) daemonSet() *appsv1.DaemonSet { return &appsv1.DaemonSet{ObjectMeta: w.meta("$ID")} }

func (w *world) inventory() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: names.Inventory(w.id)}}
}

// value returns a poll of a delivered ConfigMap's value.
func (w *world) value(name string) func() (string, error) {
	return func() (string, error) {
		configMap := w.configMap(name)
		err := addonServer.Get(w.ctx, client.ObjectKeyFromObject(configMap), configMap)
		return configMap.Data["value"], err
	}
}

func (w *world) awaitGone(server *sandbox.APIServer, objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		w.Eventually(w.exists(server, object)).Should(BeFalse(), "%T %s", object, object.GetName())
	}
}

func expectNoDeletion(w *world, c cluster) {
	w.t.Helper()
	w.Expect(writesTo(c)).NotTo(ContainElement(HavePrefix("DELETE")))
}
