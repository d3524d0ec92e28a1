package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const exporterPod = `
apiVersion: v1
kind: Pod
metadata: {namespace: default, name: %[1]s, labels: {app: theirs}}
spec: {nodeName: %[1]s, containers: [{name: exporter, image: registry.invalid/exporter}]}
`

func TestGPUFaultsFromAnExistingExporter(t *testing.T) {
	t.Parallel()
	s := newScenario(t)

	// With no kubelet, the pods keep the addresses that they are given.
	server, err := shared.StartAPIServer(s.Ctx, s.ID)
	s.Must(err)
	t.Cleanup(server.Kill)
	s.addonCluster(server)

	sick := &devices.Exporter{HostLabel: `Hostname="sick"`}
	busy := &devices.Exporter{HostLabel: `hostname="busy"`}
	port := s.serveAt(map[int]http.Handler{2: sick, 3: busy})

	setBootID := func(node, id string) {
		s.Kubectl(server, "patch", "node", node, "--subresource=status", `-p={"status":{"nodeInfo":{"bootID":"`+id+`"}}}`)
	}
	addNodeWithExporter := func(name, podIP string) {
		s.Must(server.Create(s.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		setBootID(name, "first")
		s.Must(server.ApplyManifest(s.Ctx, fmt.Appendf(nil, exporterPod, name)))
		s.Kubectl(server, "patch", "pod", name, "--subresource=status", `-p={"status":{"phase":"Running","podIP":"`+podIP+`"}}`)
	}
	s.Kubectl(server, "create", "serviceaccount", "default")
	addNodeWithExporter("sick", "127.0.0.2")
	addNodeWithExporter("busy", "127.0.0.3")

	s.Apply(fixture.AddonManifest("DCGMExporter", "$ID", "dcgm",
		"removal: {gracePeriod: 0s}",
		"faults: {enabled: true, interval: 1s, samples: 2, bootGrace: 2s}",
		"existing: {namespace: default, podSelector: {matchLabels: {app: theirs}}, port: "+port+"}"))
	collector := s.runCollector(server)
	faultOfSick := s.nodeCondition(server, "sick", v1alpha1.GPUFaultCondition)
	faultOfBusy := s.nodeCondition(server, "busy", v1alpha1.GPUFaultCondition)

	s.Step("no second exporter is installed", func() {
		s.Expect(s.Kubectl(server, "get", "daemonsets", "-A", "-o=name")).To(BeEmpty())
		s.Eventually(faultOfSick).Should(HavePrefix("False NoFault"))
	})

	s.Step("only a fatal XID marks its node", func() {
		sick.XID.Store(79)
		busy.XID.Store(31)

		s.Eventually(faultOfSick).Should(HavePrefix("True FatalXID: GPU 1 (GPU-1) reported XID 79"))
		s.Eventually(faultOfBusy).Should(HavePrefix("False"))
		s.Consistently(faultOfBusy).Should(HavePrefix("False"))
	})

	// The exporter forgets the XID, as after a restart. The new collector must outlive the next step.
	sick.XID.Store(0)
	collectorWrites := func() []testenv.Write { return s.AuditedWrites(server, bySpoke) }
	writesBefore := collectorWrites()
	collector.Kill()
	s.runCollector(server)

	s.Step("a restart of the collector and the exporter changes nothing", func() {
		s.Consistently(collectorWrites, 5*time.Second).Should(Equal(writesBefore))
	})

	s.Step("an exporter that is down makes only its own node unknown", func() {
		busy.Down.Store(true)

		s.Eventually(faultOfBusy).Should(And(HavePrefix("Unknown NoData"), ContainSubstring("503")))
		s.Expect(faultOfSick()).To(HavePrefix("True"))
	})

	s.Step("a reboot clears the fault", func() {
		setBootID("sick", "second")
		s.Eventually(faultOfSick).Should(HavePrefix("False"))
	})

	s.Step("a person can clear a fault", func() {
		sick.XID.Store(48)
		s.Eventually(faultOfSick).Should(ContainSubstring("XID 48"))

		sick.XID.Store(0)
		s.Kubectl(server, "annotate", "--overwrite", "node", "sick", names.ConditionMemory(s.ID)+"=")
		s.Eventually(faultOfSick).Should(HavePrefix("False"))
	})

	s.Step("a person can clear a fault whose exporter is gone", func() {
		sick.XID.Store(79)
		s.Eventually(faultOfSick).Should(HavePrefix("True"))

		s.Kubectl(server, "label", "pod", "sick", "app-")
		s.Kubectl(server, "annotate", "node", "sick", names.ConditionMemory(s.ID)+"-")
		s.Eventually(faultOfSick).Should(HavePrefix("Unknown"))
	})

	s.Step("the conditions go with the add-on", func() {
		exporter := &v1alpha1.DCGMExporter{ObjectMeta: s.Meta("dcgm")}
		s.Must(s.Hub.Delete(s.Ctx, exporter))
		s.AwaitGone(s.Hub, exporter)

		nodes := func() string { return s.Kubectl(server, "get", "nodes", "-o=yaml") }
		s.Consistently(nodes).ShouldNot(ContainSubstring("GPUFault"))
	})
}
