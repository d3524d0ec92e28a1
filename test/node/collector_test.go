//go:build node

package node

import (
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func (u user) condition(kind string) func() (string, error) {
	return func() (string, error) {
		return u.kubectl(`get node ` + sandbox.NodeName + ` -o=jsonpath={.status.conditions[?(@.type=="` + kind + `")]}`)
	}
}

func readABMC(u user) {
	bmc := new(devices.BMC)
	bmc.Celsius.Store(24)
	pair, err := shared.ServingCertificate("bmc.test")
	u.must(err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	u.must(err)
	listener, err := new(net.ListenConfig).Listen(u.ctx, "tcp", testenv.NodeAddress+":443")
	u.must(err)
	server := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: bmc, ReadHeaderTimeout: time.Minute},
		TLS:      &tls.Config{Certificates: []tls.Certificate{certificate}},
	}
	server.StartTLS()
	defer server.Close()
	bundle, _ := json.Marshal(string(shared.CA()))
	u.apply(`
{apiVersion: v1, kind: Secret, metadata: {name: bmc, namespace: default}, stringData: {username: %[1]s, password: %[1]s}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: sensors, namespace: default}
spec:
  clusterSelector: {matchLabels: {name: self}}
  allowedNetworks: [%s]
  customMetricsAPI: true
  rollout: {settle: 0s}
  removal: {gracePeriod: 0s}
  nodes:
    - nodeSelector: {}
      inletTemp:
        type: Redfish
        endpoint: "https://{{ .Node.IPv4.Address }}"
        tls: {caBundle: %s, serverName: bmc.test}
        basicAuthSecret: {name: bmc}
        fetchInterval: 1s
        overheatCelsius: 35
      deltaP: {type: Fake, fetchInterval: 1s}
`, devices.Login, testenv.NodeAddress, bundle)
	u.awaitReady("nodemetricsset/sensors")

	const nodes = "/apis/custom.metrics.k8s.io/v1beta2/nodes/"
	u.Eventually(u.kubectl).WithArguments("get --raw " + nodes + sandbox.NodeName + "/inlet_temp").Should(ContainSubstring(`"value":"24"`))
	u.Eventually(u.kubectl).WithArguments("get --raw /apis/custom.metrics.k8s.io/v1beta1/nodes/*/delta_p").Should(And(ContainSubstring(`"value":"7500m"`), ContainSubstring(`"type":"Fake"`)))
	unprivileged, err := u.hub.ConfigAs(u.ctx, "default", "default")
	u.must(err)
	u.Expect(testenv.Get(u.ctx, unprivileged, nodes+"*/inlet_temp")).Error().To(MatchError(ContainSubstring("403")))
	serviceIP := u.run("get -n fleetwright-addons service/node-metrics-collector -o=jsonpath={.spec.clusterIP}")
	direct := &rest.Config{Host: "https://" + serviceIP + ":6443"}
	direct.Insecure = true
	// The API server dials the pod, and so can be ahead of kube-proxy.
	u.Eventually(func() error {
		_, err := testenv.Get(u.ctx, direct, nodes+"*/inlet_temp")
		return err
	}).Should(MatchError(ContainSubstring("403")), "the collector does its own authorisation")

	overheat := u.condition("InletOverheat")
	bmc.Celsius.Store(40)
	u.Eventually(overheat).Should(ContainSubstring(`"status":"True"`))
	bmc.Celsius.Store(25)
	u.Eventually(overheat).Should(ContainSubstring(`"status":"False"`))

	u.must(u.hub.ApplyManifest(u.ctx, []byte("{apiVersion: v1, kind: Node, metadata: {name: unmeasured}}")))
	u.Expect(u.run("get --raw " + nodes + "*/inlet_temp")).To(And(ContainSubstring(`"value":"25"`), Not(ContainSubstring("unmeasured"))))
	u.run("delete node unmeasured")
	bmc.Hung.Store(true)
	u.Eventually(u.kubectl).WithArguments("get --raw " + nodes + "*/inlet_temp").Should(ContainSubstring(`"items":[]`))
	u.Expect(u.kubectl("get --raw " + nodes + sandbox.NodeName + "/inlet_temp")).Error().To(MatchError(ContainSubstring("NotFound")))

	u.run("delete nodemetricsset/sensors --timeout=3m")
	u.Expect(overheat()).To(BeEmpty())
}

func findAGPUFault(u user) {
	const exporter = `{apiVersion: fleetwright.dev/v1alpha1, kind: DCGMExporter, metadata: {name: faults, namespace: default}, spec: {
		clusterSelector: {matchLabels: {name: self}}, nodeSelector: {}, removal: {gracePeriod: 0s}, image: "%s", env: [{name: XID, value: "%d"}],
		faults: {enabled: %t, interval: 1s, bootGrace: 0s}, rollout: {settle: 0s}}}`
	fault := u.condition("GPUFault")
	u.apply(exporter, sandbox.PauseImage, 31, true)
	u.Eventually(fault).Should(ContainSubstring(`"status":"False"`))
	u.apply(exporter, sandbox.PauseImage, 79, true)
	u.Eventually(fault).Should(ContainSubstring("reported XID 79"))
	u.Expect(u.run("get leases -A -l fleetwright.dev/condition=GPUFault -o=jsonpath={..holderIdentity}")).To(HavePrefix("dcgm-exporter-collector-"))

	u.apply(exporter, sandbox.PauseImage, 79, false)
	// Most of the add-on's objects belong to the collector, so removing it needs a confirmation.
	u.Eventually(u.kubectl).WithArguments("get dcgmexporter/faults").Should(ContainSubstring("WaitingForConfirmation"))
	revision := u.run("get dcgmexporter/faults -o=jsonpath={.status.revision}")
	u.run("annotate dcgmexporter/faults fleetwright.dev/confirm=" + revision + "/prune")
	u.Eventually(fault).Should(BeEmpty())
	u.run("delete dcgmexporter/faults --timeout=3m")
}
