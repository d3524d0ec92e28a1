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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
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

// NewRack also lists its BMCs in a BMCSet. Call Close when done.
func (s *Sandbox) NewRack(ctx context.Context, c Cluster) (*Rack, error) {
	var machines clusterv1.MachineList
	if err := s.Hub.List(ctx, &machines, client.InNamespace(c.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: c.Name}); err != nil {
		return nil, err
	}
	routes, meta := http.NewServeMux(), metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: c.Name + "-bmcs"}
	server := httptest.NewServer(routes)
	address, _ := url.Parse(server.URL)
	rack := &Rack{URL: server.URL, Port: address.Port(), Hosts: map[string]*Host{}, Close: func() { _ = server.Config.Close() }}
	set := &v1alpha1.BMCSet{ObjectMeta: meta, Spec: v1alpha1.BMCSetSpec{ClusterNamespace: c.Namespace, BasicAuthSecret: &v1alpha1.SecretReference{Name: meta.Name}}}
	for _, machine := range machines.Items {
		name, host := machine.Name, &Host{}
		host.BMC.Celsius.Store(22)
		host.GPUs.HostLabel = fmt.Sprintf("Hostname=%q", name)
		host.BMC.OnPower = func(on bool) {
			if err := host.follow(ctx, c.Server, name, on); err != nil && ctx.Err() == nil {
				s.report("Host " + name + ": " + err.Error())
			}
		}
		rack.Hosts[name] = host
		routes.Handle("/"+name+"/", http.StripPrefix("/"+name, &host.BMC))
		set.Spec.Hosts = append(set.Spec.Hosts, v1alpha1.HostBMC{ProviderID: machine.Spec.ProviderID, Endpoint: rack.URL + "/" + name})
	}
	routes.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		// A collector takes a series that names no other Node for that of the node it asked.
		var nodes corev1.NodeList
		_ = c.Server.List(r.Context(), &nodes) // An empty reply is no data.
		for _, node := range nodes.Items {
			if host := rack.Hosts[node.Name]; host != nil && !host.BMC.IsOff() {
				host.GPUs.ServeHTTP(w, r)
			}
		}
	})
	return rack, s.create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"username": devices.Login, "password": devices.Login}}, set)
}

func (h *Host) follow(ctx context.Context, workload client.Client, node string, on bool) error {
	if !on {
		return testenv.FailNode(ctx, workload, node)
	}
	if !h.Stubborn.Load() {
		h.GPUs.XID.Store(0)
	}
	boot := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"nodeInfo":{"bootID":%q}}}`, uuid.NewUUID()))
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
  allowedNetworks: [127.0.0.1]
  nodes:
    - nodeSelector: {}
      inletTemp: {type: Redfish, endpoint: "$URL/{{ .Node.Name }}", basicAuthSecret: {name: bmc-readonly}, fetchInterval: 1s, overheatCelsius: 35}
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
