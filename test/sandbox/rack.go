package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
)

// Rack is simulated hardware for the Machines that a cluster has now, on one loopback
// port. Each host's BMC is under /<node>, and /metrics has all their GPUs.
type Rack struct {
	URL, Port string
	// Hosts are by the names of their Nodes.
	Hosts map[string]*Host
	Close func()
}

// Host goes NotReady when its BMC cuts the power, and boots when it restores it.
type Host struct {
	BMC  devices.BMC
	GPUs devices.Exporter
	// Stubborn keeps a boot from curing its GPUs.
	Stubborn atomic.Bool
}

// NewRack starts a rack for a cluster, and lists its BMCs in a BMCSet. Call Close when done.
func (s *Sandbox) NewRack(ctx context.Context, c Cluster) (*Rack, error) {
	machines, err := s.listMachines(ctx, c.ObjectKey)
	if err != nil {
		return nil, err
	}

	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	address, _ := url.Parse(server.URL) // The test server's URL is valid.
	rack := &Rack{
		URL:   server.URL,
		Port:  address.Port(),
		Hosts: map[string]*Host{},
		Close: func() { _ = server.Config.Close() },
	}

	meta := metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: c.Name + "-bmcs"}
	login := &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"username": devices.Login, "password": devices.Login}}
	set := &v1alpha1.BMCSet{ObjectMeta: meta}
	set.Spec.ClusterNamespace = c.Namespace
	set.Spec.BasicAuthSecret = &v1alpha1.SecretReference{Name: login.Name}

	for _, machine := range machines {
		host := s.newHost(ctx, c.Server, machine.Name)
		path := "/" + machine.Name
		rack.Hosts[machine.Name] = host
		routes.Handle(path+"/", http.StripPrefix(path, &host.BMC))
		set.Spec.Hosts = append(set.Spec.Hosts, v1alpha1.HostBMC{ProviderID: machine.Spec.ProviderID, Endpoint: rack.URL + path})
	}
	routes.Handle("/metrics", rack.gpuMetrics(c.Server))
	return rack, s.create(ctx, login, set)
}

// gpuMetrics serves the GPUs of the hosts that are on and still have a Node. A collector would take a
// series that names no existing Node for a series of the node that it asked.
func (r *Rack) gpuMetrics(workload client.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var nodes corev1.NodeList
		_ = workload.List(request.Context(), &nodes) // An empty reply is no data.
		for _, node := range nodes.Items {
			host := r.Hosts[node.Name]
			if host != nil && !host.BMC.IsOff() {
				host.GPUs.ServeHTTP(w, request)
			}
		}
	}
}

func (s *Sandbox) newHost(ctx context.Context, workload client.Client, node string) *Host {
	host := &Host{}
	host.BMC.Celsius.Store(22)
	host.GPUs.HostLabel = fmt.Sprintf("Hostname=%q", node)
	host.BMC.OnPower = func(on bool) {
		err := host.followPower(ctx, workload, node, on)
		if err != nil && ctx.Err() == nil {
			s.report("Host " + node + ": " + err.Error())
		}
	}
	return host
}

// followPower makes the host's Node fail or boot.
func (h *Host) followPower(ctx context.Context, workload client.Client, node string, on bool) error {
	if !on {
		return testenv.FailNode(ctx, workload, node)
	}
	if !h.Stubborn.Load() {
		h.GPUs.XID.Store(0)
	}
	boot := testenv.MergePatch(`{"status":{"nodeInfo":{"bootID":%q}}}`, uuid.NewUUID())
	if err := workload.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, boot); err != nil {
		return errors.Wrap(err, "booting")
	}
	return testenv.RecoverNode(ctx, workload, node)
}

// The slots of the add-ons in Watchers.
const (
	GPUWatcher   = "gpu-faults"
	InletWatcher = "node-metrics"
)

// Watchers returns add-ons whose collectors read the rack once a second. They need the
// pods of a DCGMExporter in the slot dcgm-exporter, which all seem to be on loopback.
func (r *Rack) Watchers(c Cluster) string {
	return strings.NewReplacer("$NAMESPACE", c.Namespace, "$URL", r.URL, "$PORT", r.Port, "$LOGIN", devices.Login).Replace(`
{apiVersion: v1, kind: Secret, metadata: {name: bmc-readonly, namespace: $NAMESPACE}, stringData: {username: $LOGIN, password: $LOGIN}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: rack, namespace: $NAMESPACE}
spec:
  clusterSelector: {}
  priority: 1
  rollout: {settle: 0s}
  allowedNetworks: [127.0.0.1]
  nodes:
    - nodeSelector: {}
      inletTemp:
        type: Redfish
        endpoint: "$URL/{{ .Node.Name }}"
        basicAuthSecret: {name: bmc-readonly}
        fetchInterval: 1s
        overheatCelsius: 35
---
apiVersion: fleetwright.dev/v1alpha1
kind: DCGMExporter
metadata: {name: rack, namespace: $NAMESPACE}
spec:
  clusterSelector: {}
  slot: ` + GPUWatcher + `
  existing: {namespace: fleetwright-addons, podSelector: {matchLabels: {fleetwright.dev/workload: dcgm-exporter}}, port: $PORT}
  faults: {enabled: true, interval: 1s, samples: 2, bootGrace: 1s}
`)
}
