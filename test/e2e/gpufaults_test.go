package e2e

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/test/devices"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func TestAFatalXIDMarksItsNodeAloneUntilItReboots(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// With no kubelet, the pods keep the addresses that they are given.
	server, err := shared.StartAPIServer(w.ctx, w.id)
	w.must(err)
	t.Cleanup(server.Kill)
	w.addonCluster(server)
	sick, busy := &devices.Exporter{HostLabel: `Hostname="sick"`}, &devices.Exporter{HostLabel: `hostname="busy"`}
	port := w.serveAt(map[int]http.Handler{2: sick, 3: busy})
	boot := func(node, id string) {
		w.kubectl(server, "patch", "node", node, "--subresource=status", `-p={"status":{"nodeInfo":{"bootID":"`+id+`"}}}`)
	}
	w.must(server.ApplyManifest(w.ctx, []byte("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: default}}")))
	for i, name := range []string{"sick", "busy"} {
		w.must(server.Create(w.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		boot(name, "first")
		w.must(server.ApplyManifest(w.ctx, fmt.Appendf(nil,
			"{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, labels: {app: theirs}}, spec: {nodeName: %[1]s, containers: [{name: e, image: e}]}}", name)))
		w.kubectl(server, "patch", "pod", name, "--subresource=status", fmt.Sprintf(`-p={"status":{"phase":"Running","podIP":"127.0.0.%d"}}`, i+2))
	}
	w.apply(addonManifest("DCGMExporter", "$ID", "dcgm", "removal: {gracePeriod: 0s}", "faults: {enabled: true, interval: 1s, samples: 2, bootGrace: 2s}",
		"existing: {namespace: default, podSelector: {matchLabels: {app: theirs}}, port: "+port+"}"))
	collector := w.runCollector(server)
	fault := func(node string) func() (string, error) {
		return w.nodeCondition(server, node, v1alpha1.GPUFaultCondition)
	}
	w.Expect(w.kubectl(server, "get", "daemonsets", "-A", "-o=name")).To(BeEmpty())
	w.Eventually(fault("sick")).Should(HavePrefix("False NoFault"))

	sick.XID.Store(79)
	busy.XID.Store(31)
	w.Eventually(fault("sick")).Should(HavePrefix("True FatalXID: GPU 1 (GPU-1) reported XID 79"))
	w.Eventually(fault("busy")).Should(HavePrefix("False"))
	w.Consistently(fault("busy")).Should(HavePrefix("False"))

	sick.XID.Store(0)
	before := w.writes(server, bySpoke)
	collector.Kill()
	w.runCollector(server)
	w.Consistently(func() []sandbox.Write { return w.writes(server, bySpoke) }, "5s").Should(Equal(before), "collector and exporter have restarted")

	busy.Down.Store(true)
	w.Eventually(fault("busy")).Should(And(HavePrefix("Unknown NoData"), ContainSubstring("503")))
	w.Expect(fault("sick")()).To(HavePrefix("True"))
	boot("sick", "second")
	w.Eventually(fault("sick")).Should(HavePrefix("False"))

	sick.XID.Store(48)
	w.Eventually(fault("sick")).Should(ContainSubstring("XID 48"))
	sick.XID.Store(0)
	w.kubectl(server, "annotate", "--overwrite", "node", "sick", names.ConditionMemory(w.id)+"=")
	w.Eventually(fault("sick")).Should(HavePrefix("False"), "a person can clear a fault")

	sick.XID.Store(79)
	w.Eventually(fault("sick")).Should(HavePrefix("True"))
	w.kubectl(server, "label", "pod", "sick", "app-")
	w.kubectl(server, "annotate", "node", "sick", names.ConditionMemory(w.id)+"-")
	w.Eventually(fault("sick")).Should(HavePrefix("Unknown"), "also once its exporter is gone")

	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.meta("dcgm")}
	w.must(w.hub.Delete(w.ctx, exporter))
	w.awaitGone(w.hub, exporter)
	w.Consistently(func() string { return w.kubectl(server, "get", "nodes", "-o=yaml") }).ShouldNot(ContainSubstring("GPUFault"))
}
