package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// serveAt serves each device at 127.0.0.<its number>, all on one port, which it returns.
func (w *scenario) serveAt(byNumber map[int]http.Handler) (port string) {
	w.T.Helper()
	port, err := shared.ReservePort(w.Ctx)
	w.Must(err)
	for number, device := range byNumber {
		listener, err := new(net.ListenConfig).Listen(w.Ctx, "tcp", fmt.Sprintf("127.0.0.%d:%s", number, port))
		w.Must(err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: device}} //nolint:gosec // Some are meant to hang.
		server.Start()
		w.T.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	}
	return port
}

// addHost adds a Node at 10.0.0.<number>.
func (f *farm) addHost(name string, number int) {
	f.T.Helper()
	f.addNode(name, "")
	f.Kubectl(f.server, "patch", "node", name, "--subresource=status", fmt.Sprintf(`-p={"status":{"addresses":[{"type":"InternalIP","address":"10.0.0.%d"}]}}`, number))
}

func (w *scenario) login(name, password, labels string) {
	w.T.Helper()
	w.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: %s, labels: {%s}}, stringData: {username: %s, password: %s}}", name, labels, devices.Login, password))
}

func (w *scenario) runCollector(server *testenv.APIServer) *sandbox.Collector {
	w.T.Helper()
	collector, err := shared.RunCollector(w.Ctx, server, client.ObjectKey{Namespace: w.ID, Name: names.Collector(w.ID)})
	w.Must(err)
	w.T.Cleanup(collector.Kill)
	return collector
}

// nodeCondition returns a poll of a Node's condition, as "status reason: message", or "".
func (w *scenario) nodeCondition(server *testenv.APIServer, name string, kind corev1.NodeConditionType) func() (string, error) {
	return func() (string, error) {
		var node corev1.Node
		err := server.Get(w.Ctx, client.ObjectKey{Name: name}, &node)
		for _, c := range node.Status.Conditions {
			if c.Type == kind {
				return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), err
			}
		}
		return "", err
	}
}

func (w *scenario) sensorConfig(server *testenv.APIServer, node string) func() (*v1alpha1.NodeMetricsConfig, error) {
	return fixture.Live(w.Fixture, server, &v1alpha1.NodeMetricsConfig{ObjectMeta: w.Meta("$ID-" + node)})
}

func bySpoke(write testenv.Write) bool {
	return write.Program == "fleetwright-spoke" && write.Resource != "leases"
}

func TestTheCollectorReadsEachNodesBMCAndMovesInletOverheat(t *testing.T) {
	f := newFarm(t)
	a, b, hung := new(devices.BMC), new(devices.BMC), new(devices.BMC)
	a.Celsius.Store(21)
	b.Celsius.Store(22)
	hung.Hung.Store(true)
	port := f.serveAt(map[int]http.Handler{2: a, 3: b, 4: hung})
	for name, number := range map[string]int{"a": 2, "b": 3, "hung": 4, "outside": 200} {
		f.addHost(name, number)
	}
	f.login("bmc", devices.Login, "")
	f.Apply(fixture.AddonManifest("NodeMetricsSet", "$ID", "sensors", "allowedNetworks: [127.0.0.0/29]", "removal: {gracePeriod: 0s}", `nodes: [{nodeSelector: {}, deltaP: {type: Fake, fetchInterval: 1s},
		inletTemp: {type: Redfish, endpoint: "http://127.0.0.{{ .Node.IPv4.Octet4 }}:`+port+`", basicAuthSecret: {name: bmc}, fetchInterval: 2s, overheatCelsius: 35}}]`))
	set := &v1alpha1.NodeMetricsSet{ObjectMeta: f.Meta("sensors")}
	f.AwaitReason(set, v1alpha1.ReadyReason)
	collector := f.runCollector(f.server)
	metrics := func() (string, error) { return collector.Metrics(f.Ctx) }
	overheat := func(node string) func() (string, error) {
		return f.nodeCondition(f.server, node, v1alpha1.InletOverheatCondition)
	}

	f.Eventually(metrics).Should(And(
		ContainSubstring(`fleetwright_node_inlet_temperature_celsius{node="a",type="Redfish"} 21`), ContainSubstring(`fleetwright_node_power_watts{node="b",type="Redfish"} 420`),
		ContainSubstring(`fleetwright_node_differential_pressure_pascals{node="hung",type="Fake"} 7.5`), Not(ContainSubstring(`celsius{node="hung"`))))
	f.Eventually(f.sensorConfig(f.server, "a")).Should(HaveField("Status.InletTemp", HaveValue(HaveField("Sensor", HaveSuffix("#Inlet Temp")))))
	f.Eventually(overheat("hung")).Should(And(HavePrefix("Unknown NoData"), ContainSubstring("did not answer in time")))
	f.Eventually(overheat("outside")).Should(ContainSubstring("127.0.0.200 is outside allowedNetworks"))
	f.Eventually(overheat("a")).Should(HavePrefix("False"))

	a.Celsius.Store(36)
	f.Eventually(overheat("a")).Should(HavePrefix("True InletHot"))
	a.Celsius.Store(34)
	writes := func() int { return len(f.AuditedWrites(f.server, bySpoke)) }
	f.AwaitQuiet(writes)
	before := writes()
	collector.Kill()
	collector = f.runCollector(f.server)
	f.Eventually(metrics).Should(And(ContainSubstring(`{node="a",type="Redfish"} 34`), MatchRegexp(`errors_total\{node="hung",source="inletTemp"\} [2-9]`)))
	f.Expect(writes()).To(Equal(before), "neither a restart nor a new reading writes anything")
	a.Celsius.Store(33)
	f.Eventually(overheat("a")).Should(HavePrefix("False"))
	f.Expect(overheat("b")()).To(HavePrefix("False"))

	b.Password.Store(new("rotated"))
	f.Eventually(f.sensorConfig(f.server, "b")).Should(HaveField("Status.InletTemp.LastError", ContainSubstring("401")))
	f.Eventually(metrics).ShouldNot(ContainSubstring(`celsius{node="b"`), "a stale reading is absent")
	f.login("bmc", "rotated", "")
	f.Eventually(metrics).Should(ContainSubstring(`celsius{node="b"`))

	f.Must(f.server.ApplyManifest(f.Ctx, []byte(f.Expand(
		"{apiVersion: fleetwright.dev/v1alpha1, kind: NodeMetricsConfig, metadata: {namespace: $ID, name: zz-mine}, spec: {nodeName: hung, inletTemp: {type: Fake, fetchInterval: 1s, overheatCelsius: 1}}}"))))
	f.Eventually(metrics).Should(ContainSubstring(`celsius{node="hung",type="Fake"} 15.5`))
	f.Eventually(overheat("hung")).Should(BeEmpty(), "a fake reading is behind no condition")
	f.Eventually(f.sensorConfig(f.server, "hung")).Should(HaveField("Status.InletTemp.State", v1alpha1.SensorUnused))

	f.Must(f.server.Delete(f.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "outside"}}))
	f.Eventually(metrics).ShouldNot(ContainSubstring(`node="outside"`))

	f.Must(f.Hub.Delete(f.Ctx, set))
	f.AwaitGone(f.Hub, set)
	f.Consistently(func() string { return f.Kubectl(f.server, "get", "nodes", "-o=yaml") }).ShouldNot(Or(ContainSubstring("InletOverheat"), ContainSubstring("condition.fleetwright")))
}

func TestOneNodesBadTemplateOrMissingSecretStopsNoOther(t *testing.T) {
	f := newFarm(t)
	for i, name := range []string{"a", "b", "c"} {
		f.addHost(name, i+2)
	}
	const labelled = v1alpha1.SensorCredentialsLabel + ": 'true'"
	f.login("bmc-a", "of-a", labelled)
	f.login("bmc-b", "of-b", labelled)
	f.login("bmc-c", "not-for-sensors", "")
	f.Apply(fixture.AddonManifest("NodeMetricsSet", "$ID", "sensors", "allowedNetworks: [127.0.0.1]",
		`nodes: [{nodeSelector: {}, inletTemp: {type: Redfish, endpoint: "https://127.0.0.{{ .Node.IPv4.Octet4 }}", basicAuthSecret: {name: "bmc-{{ .Node.Hostname }}"}}}]`))

	f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.NodesFailingReason, "1 of 3 nodes", "For c: no Secret bmc-c has the label")
	secrets := func() string { return f.Kubectl(f.server, "get", "secrets", "-n", "$ID", "-o=name") }
	// The status may come from a pass that still waited for the CRD.
	f.Eventually(func() []string { return strings.Fields(secrets()) }).Should(ConsistOf(HaveSuffix("bmc-a"), HaveSuffix("bmc-b")))
	f.Eventually(fixture.Live(f.Fixture, f.Hub, &corev1.Secret{ObjectMeta: f.Meta("bmc-a")})).Should(HaveField("Labels", HaveKey("clusterctl.cluster.x-k8s.io/move")))

	f.login("bmc-c", "of-c", labelled)
	f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.ReadyReason)
	f.Kubectl(f.server, "patch", "node", "b", "--subresource=status", "--type=merge", `-p={"status":{"addresses":[]}}`)
	f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.NodesFailingReason, "For b: nodes[0].inletTemp.endpoint", "no internal IPv4 address")
	f.Must(f.server.Delete(f.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}))
	f.AwaitGone(f.server, &v1alpha1.NodeMetricsConfig{ObjectMeta: f.Meta("$ID-a")})
	f.Expect(f.sensorConfig(f.server, "b")()).To(HaveField("Spec.InletTemp.Endpoint", "https://127.0.0.3"), "it keeps its last good config")
	f.Expect(secrets()).To(ContainSubstring("bmc-b"))
}

func TestAddressAndCredentialsCanComeFromABareMetalHost(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	server, err := shared.StartAPIServer(w.Ctx, w.ID)
	w.Must(err)
	t.Cleanup(server.Kill)
	c := w.newCluster("one", server, false)
	w.Must(shared.CreateMachine(w.Ctx, specOf(c), metav1.ObjectMeta{Name: "metal", Labels: map[string]string{clusterv1.MachineControlPlaneLabel: "", "rack": "7"}}, infra.SandboxMachineSpec{}))
	w.login("host-login", "of-host", "")
	w.Apply(strings.Replace(fixture.CRD("BareMetalHost", "metal3.io", ""), "name: v1", "name: v1alpha1", 1) + `---
{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {namespace: $ID, name: host}, spec: {consumerRef: {kind: SandboxMachine, namespace: $ID, name: metal},
  bmc: {address: "redfish://127.0.0.9/redfish/v1/Systems/1", credentialsName: host-login, disableCertificateVerification: true}}}`)
	w.Must(shared.AwaitMachines(w.Ctx, specOf(c).ObjectKey, 1))

	w.Apply(fixture.AddonManifest("NodeMetricsSet", "$ID", "sensors", "allowedNetworks: [127.0.0.0/8]", `nodes: [{nodeSelector: {}, inletTemp: {type: Redfish, bareMetalHost: true},
		deltaP: {type: DifferentialPressureAPI, endpoint: "http://127.0.{{ .Machine.Labels.rack }}.1"}}]`))

	w.Eventually(w.sensorConfig(server, "metal")).Should(HaveField("Spec", And(
		HaveField("InletTemp.Endpoint", "https://127.0.0.9"), HaveField("InletTemp.TLS.InsecureSkipVerify", true),
		HaveField("InletTemp.BasicAuthSecret.Name", w.ID+"-host-host-login"), HaveField("DeltaP.Endpoint", "http://127.0.7.1"))))
	w.Expect(fixture.Live(w.Fixture, server, &corev1.Secret{ObjectMeta: w.Meta("$ID-host-host-login")})()).To(HaveField("Data", HaveKeyWithValue("password", []byte("of-host"))))
	w.Patch(w.Hub, &clusterv1.Machine{ObjectMeta: w.Meta("metal")}, `{"metadata":{"labels":{"rack":"8"}}}`)
	w.Eventually(w.sensorConfig(server, "metal")).Should(HaveField("Spec.DeltaP.Endpoint", "http://127.0.8.1"))
}

// It applies the design's example where that is beside the checkout. No collector runs, so its addresses are never dialled.
func TestAnotherOwnersAPIServiceIsNeverTaken(t *testing.T) {
	f := newFarm(t)
	f.addHost("a", 2)
	f.Must(f.server.ApplyManifest(f.Ctx, []byte(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.custom.metrics.k8s.io},
		spec: {group: custom.metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: monitoring, name: adapter}}}`)))
	if example, err := os.ReadFile(filepath.Join(shared.Root, "..", "shared", "examples", "node-metrics.yaml")); err == nil {
		f.Apply(strings.ReplaceAll(string(example), "namespace: default", "namespace: $ID"))
	} else {
		f.Apply(fixture.AddonManifest("NodeMetricsSet", "$ID", "sensors", "slot: node-metrics", "customMetricsAPI: true", "nodes: [{nodeSelector: {}, inletTemp: {type: Fake}}]"))
	}
	set := &v1alpha1.NodeMetricsSet{ObjectMeta: f.Meta("sensors")}
	f.Patch(f.Hub, set, `{"spec":{"adopt":"Always"}}`)
	owners := func() string {
		return f.Kubectl(f.server, "get", "apiservices", "-o=jsonpath={.items[*].spec.service.name}")
	}

	f.AwaitReason(set, v1alpha1.ClustersFailedReason, "v1beta1.custom.metrics.k8s.io is somebody else's")
	f.Expect(owners()).To(Equal("adapter"))
	// The first pass already says so, and may end before the configs' CRD is established.
	f.Eventually(func() (string, error) {
		return f.server.Kubectl(f.Ctx, nil, "get", "nodemetricsconfigs", "-A", "-o=name")
	}).Should(HaveSuffix("/node-metrics-a\n"))

	f.Kubectl(f.server, "delete", "apiservice", "v1beta1.custom.metrics.k8s.io")
	// With no collector behind it, the API is ours and is not available.
	f.AwaitReason(set, v1alpha1.ProgressingReason, "APIService v1beta1.custom.metrics.k8s.io", "Available=False")
	f.Expect(owners()).To(Equal("node-metrics-collector node-metrics-collector"))
}

func TestProbeReadsADeviceOnce(t *testing.T) {
	t.Parallel()
	w, device := newScenario(t), new(devices.BMC)
	device.Celsius.Store(23)
	url := "http://127.0.0.2:" + w.serveAt(map[int]http.Handler{2: device})
	probe := func(env ...string) (string, error) {
		command := exec.CommandContext(w.Ctx, filepath.Join(shared.Root, "bin", "fleetwright-spoke"), "probe", "redfish", url, "-o", "json")
		command.Env = append([]string{"HOME=" + t.TempDir()}, env...)
		out, err := command.CombinedOutput()
		return string(out), err
	}
	w.Expect(probe("FLEETWRIGHT_USERNAME="+devices.Login, "FLEETWRIGHT_PASSWORD="+devices.Login)).
		To(MatchJSON(`{"inletCelsius":23,"powerWatts":420,"sensor":"/redfish/v1/Chassis/1/Thermal#Inlet Temp"}`))
	out, err := probe()
	w.Expect(err).To(MatchError("exit status 1"))
	w.Expect(out).To(ContainSubstring("401 Unauthorized: it needs credentials"))
}
