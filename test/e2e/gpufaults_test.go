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
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestAFatalXIDMarksItsNodeAloneUntilItReboots(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	// With no kubelet, the pods keep the addresses that they are given.
	server, err := shared.StartAPIServer(w.Ctx, w.ID)
	w.Must(err)
	t.Cleanup(server.Kill)
	w.addonCluster(server)
	sick, busy := &devices.Exporter{HostLabel: `Hostname="sick"`}, &devices.Exporter{HostLabel: `hostname="busy"`}
	port := w.serveAt(map[int]http.Handler{2: sick, 3: busy})
	boot := func(node, id string) {
		w.Kubectl(server, "patch", "node", node, "--subresource=status", `-p={"status":{"nodeInfo":{"bootID":"`+id+`"}}}`)
	}
	w.Must(server.ApplyManifest(w.Ctx, []byte("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: default}}")))
	for i, name := range []string{"sick", "busy"} {
		w.Must(server.Create(w.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		boot(name, "first")
		w.Must(server.ApplyManifest(w.Ctx, fmt.Appendf(nil,
			"{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, labels: {app: theirs}}, spec: {nodeName: %[1]s, containers: [{name: e, image: e}]}}", name)))
		w.Kubectl(server, "patch", "pod", name, "--subresource=status", fmt.Sprintf(`-p={"status":{"phase":"Running","podIP":"127.0.0.%d"}}`, i+2))
	}
	w.Apply(fixture.AddonManifest("DCGMExporter", "$ID", "dcgm", "removal: {gracePeriod: 0s}", "faults: {enabled: true, interval: 1s, samples: 2, bootGrace: 2s}",
		"existing: {namespace: default, podSelector: {matchLabels: {app: theirs}}, port: "+port+"}"))
	collector := w.runCollector(server)
	fault := func(node string) func() (string, error) {
		return w.nodeCondition(server, node, v1alpha1.GPUFaultCondition)
	}
	w.Expect(w.Kubectl(server, "get", "daemonsets", "-A", "-o=name")).To(BeEmpty())
	w.Eventually(fault("sick")).Should(HavePrefix("False NoFault"))

	sick.XID.Store(79)
	busy.XID.Store(31)
	w.Eventually(fault("sick")).Should(HavePrefix("True FatalXID: GPU 1 (GPU-1) reported XID 79"))
	w.Eventually(fault("busy")).Should(HavePrefix("False"))
	w.Consistently(fault("busy")).Should(HavePrefix("False"))

	sick.XID.Store(0)
	before := w.AuditedWrites(server, bySpoke)
	collector.Kill()
	w.runCollector(server)
	w.Consistently(func() []testenv.Write { return w.AuditedWrites(server, bySpoke) }, "5s").Should(Equal(before), "collector and exporter have restarted")

	busy.Down.Store(true)
	w.Eventually(fault("busy")).Should(And(HavePrefix("Unknown NoData"), ContainSubstring("503")))
	w.Expect(fault("sick")()).To(HavePrefix("True"))
	boot("sick", "second")
	w.Eventually(fault("sick")).Should(HavePrefix("False"))

	sick.XID.Store(48)
	w.Eventually(fault("sick")).Should(ContainSubstring("XID 48"))
	sick.XID.Store(0)
	w.Kubectl(server, "annotate", "--overwrite", "node", "sick", names.ConditionMemory(w.ID)+"=")
	w.Eventually(fault("sick")).Should(HavePrefix("False"), "a person can clear a fault")

	sick.XID.Store(79)
	w.Eventually(fault("sick")).Should(HavePrefix("True"))
	w.Kubectl(server, "label", "pod", "sick", "app-")
	w.Kubectl(server, "annotate", "node", "sick", names.ConditionMemory(w.ID)+"-")
	w.Eventually(fault("sick")).Should(HavePrefix("Unknown"), "also once its exporter is gone")

	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.Meta("dcgm")}
	w.Must(w.Hub.Delete(w.Ctx, exporter))
	w.AwaitGone(w.Hub, exporter)
	w.Consistently(func() string { return w.Kubectl(server, "get", "nodes", "-o=yaml") }).ShouldNot(ContainSubstring("GPUFault"))
}
