package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestTheExporterFollowsItsSettingsAndTheClustersAPIs(t *testing.T) {
	w, c := newAddonScenario(t)
	pair, err := shared.AdminCertificate("exporter")
	w.Must(err)
	w.Must(w.Hub.Create(w.Ctx, &corev1.Secret{ObjectMeta: w.Meta("tls"), Data: map[string][]byte{"tls.crt": pair.Cert, "tls.key": pair.Key, "other": []byte("stays home")}}))
	w.Apply(fixture.AddonManifest("DCGMExporter", "$ID", "dcgm", "tls: {secretName: tls}", "runtimeClassName: nvidia", "tolerations: [{operator: Exists}]"))
	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.Meta("dcgm")}

	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason, "0 of 0 pods")
	w.Expect(fixture.Live(w.Fixture, addonServer, &corev1.Secret{ObjectMeta: w.Meta("$ID-tls")})()).To(HaveField("Data", HaveLen(2)))
	w.Expect(fixture.Live(w.Fixture, w.Hub, exporter)()).To(HaveField("Spec.Image", BeEmpty()), "no default is written into the spec")

	original, err := fixture.Live(w.Fixture, addonServer, w.DaemonSet())()
	w.Must(err)
	w.Patch(w.Hub, exporter, `{"spec":{"counters":"  # mine\r\nDCGM_FI_DEV_GPU_TEMP,\tgauge,\t\"Heat, in C\"\r\n"}}`)
	w.AwaitReason(exporter, v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, addonServer, w.ConfigMap("$ID-counters"))()).To(HaveField("Data", HaveKeyWithValue("counters.csv", "DCGM_FI_DEV_GPU_TEMP,gauge,\"Heat, in C\"\n")))
	w.Expect(fixture.Live(w.Fixture, addonServer, w.DaemonSet())()).NotTo(HaveField("Spec.Template.Annotations", original.Spec.Template.Annotations), "the pods roll")

	w.Must(addonServer.ApplyManifest(w.Ctx, []byte(fixture.CRD("ServiceMonitor", "monitoring.coreos.com", ""))))
	w.Eventually(func() string {
		return w.Kubectl(addonServer, "get", "servicemonitors", "-n", "$ID", "-o=jsonpath={..scheme}")
	}).Should(Equal("https"))

	w.Kubectl(addonServer, "delete", "crd", "servicemonitors.monitoring.coreos.com")
	w.Eventually(fixture.Live(w.Fixture, addonServer, w.Inventory())).Should(HaveField("Data", HaveKeyWithValue("inventory.json", Not(ContainSubstring("ServiceMonitor")))))
	w.AwaitReason(exporter, v1alpha1.ReadyReason)
}
