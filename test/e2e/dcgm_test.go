package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestTheExporterFollowsItsSettingsAndTheClustersAPIs(t *testing.T) {
	w, c := newAddonWorld(t)
	pair, err := shared.AdminCertificate("exporter")
	w.must(err)
	w.must(w.hub.Create(w.ctx, &corev1.Secret{ObjectMeta: w.meta("tls"), Data: map[string][]byte{"tls.crt": pair.Cert, "tls.key": pair.Key, "other": []byte("stays home")}}))
	w.apply(addonManifest("DCGMExporter", "$ID", "dcgm", "tls: {secretName: tls}", "runtimeClassName: nvidia", "tolerations: [{operator: Exists}]"))
	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.meta("dcgm")}

	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason, "0 of 0 pods")
	w.Expect(live(w, addonServer, &corev1.Secret{ObjectMeta: w.meta("$ID-tls")})()).To(HaveField("Data", HaveLen(2)))
	w.Expect(live(w, w.hub, exporter)()).To(HaveField("Spec.Image", BeEmpty()), "no default is written into the spec")

	original, err := live(w, addonServer, w.daemonSet())()
	w.must(err)
	w.patch(w.hub, exporter, `{"spec":{"counters":"  # mine\r\nDCGM_FI_DEV_GPU_TEMP,\tgauge,\t\"Heat, in C\"\r\n"}}`)
	w.awaitReady(exporter, v1alpha1.ReadyReason)
	w.Expect(live(w, addonServer, w.configMap("$ID-counters"))()).To(HaveField("Data", HaveKeyWithValue("counters.csv", "DCGM_FI_DEV_GPU_TEMP,gauge,\"Heat, in C\"\n")))
	w.Expect(live(w, addonServer, w.daemonSet())()).NotTo(HaveField("Spec.Template.Annotations", original.Spec.Template.Annotations), "the pods roll")

	w.must(addonServer.ApplyManifest(w.ctx, []byte(crd("ServiceMonitor", "monitoring.coreos.com", ""))))
	w.Eventually(func() string {
		return w.kubectl(addonServer, "get", "servicemonitors", "-n", "$ID", "-o=jsonpath={..scheme}")
	}).Should(Equal("https"))

	w.kubectl(addonServer, "delete", "crd", "servicemonitors.monitoring.coreos.com")
	w.Eventually(live(w, addonServer, w.inventory())).Should(HaveField("Data", HaveKeyWithValue("inventory.json", Not(ContainSubstring("ServiceMonitor")))))
	w.awaitReady(exporter, v1alpha1.ReadyReason)
}
