// Package bench measures the shipped programs from the outside.
package bench

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const (
	nodes = 2000
	// Every tenth BMC hangs.
	hungEvery    = 10
	healthyNodes = nodes - nodes/hungEvery

	interval = v1alpha1.DefaultFetchInterval
	// rounds span the Go runtime's two-minute housekeeping.
	rounds = 12
)

const sensorManifest = `
apiVersion: v1
kind: Secret
metadata: {name: bmc, namespace: default}
stringData: {username: %[1]s, password: %[1]s}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: sensors, namespace: default}
spec:
  clusterSelector: {}
  allowedNetworks: [127.1.0.0/16]
  customMetricsAPI: true
  nodes:
    - nodeSelector: {}
      inletTemp:
        type: Redfish
        endpoint: "https://{{ .Node.IPv4.Address }}:%[2]s"
        tls: {caBundle: %[3]q, serverName: bmc.test}
        basicAuthSecret: {name: bmc}
        overheatCelsius: 35
`

// rack is all the BMCs. Each is at an address of its own, over TLS.
type rack struct {
	mu sync.Mutex
	// polls are the times at which each healthy BMC's inlet was read.
	polls map[int][]time.Time
}

func addressOf(node int) string { return fmt.Sprintf("127.1.%d.%d", node/250, node%250+1) }

// serve starts the BMCs, and returns their port.
func (r *rack) serve(b *testing.B, s *sandbox.Sandbox) string {
	g := NewWithT(b)
	port, err := s.ReservePort(b.Context())
	g.Expect(err).NotTo(HaveOccurred())
	pair, err := s.ServingCertificate("bmc.test")
	g.Expect(err).NotTo(HaveOccurred())
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	g.Expect(err).NotTo(HaveOccurred())
	for node := range nodes {
		bmc := new(devices.BMC)
		bmc.Celsius.Store(22)
		bmc.Hung.Store(node%hungEvery == 0)
		listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", addressOf(node)+":"+port)
		g.Expect(err).NotTo(HaveOccurred())
		server := &http.Server{
			Handler:           r.handler(node, bmc),
			ReadHeaderTimeout: time.Minute,
			ErrorLog:          log.New(io.Discard, "", 0),
		}
		go func() {
			_ = server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
		}()
		b.Cleanup(func() { _ = server.Close() })
	}
	return port
}

// handler records each poll of a BMC's inlet, and answers as slowly as a real BMC.
func (r *rack) handler(node int, bmc *devices.BMC) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/Thermal") {
			r.mu.Lock()
			r.polls[node] = append(r.polls[node], time.Now())
			r.mu.Unlock()
		}

		time.Sleep(200 * time.Millisecond)
		bmc.ServeHTTP(w, request)
	}
}

// gaps returns how many polls of healthy BMCs are missing in a window, and the longest time between two polls.
func (r *rack) gaps(from, to time.Time) (int, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()

	missed := 0
	var longest time.Duration
	for node := range nodes {
		if node%hungEvery == 0 {
			continue
		}

		previous := from
		for _, at := range append(r.polls[node], to) {
			isInWindow := at.After(from) && !at.After(to)
			if !isInWindow {
				continue
			}

			gap := at.Sub(previous)
			intervals := int(gap.Round(interval) / interval)
			missed += max(0, intervals-1)
			longest = max(longest, gap)
			previous = at
		}
	}
	return missed, longest
}

// createNodes makes Nodes about as large as real Nodes, which list their images.
func createNodes(b *testing.B, server *testenv.APIServer) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range nodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i), Labels: map[string]string{}}}
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: addressOf(i)}}
		for n := range 30 {
			node.Labels[fmt.Sprint("feature.node.kubernetes.io/cpu-", n)] = "true"
			imageNames := []string{fmt.Sprintf("registry.example.com/team/image@sha256:%064d", n), "registry.example.com/team/image:v1"}
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: imageNames})
		}
		group.Go(func() error { return server.Create(b.Context(), node) })
	}
	return group.Wait()
}

func BenchmarkCollector(b *testing.B) {
	klog.SetLogger(logr.Discard())
	g := NewWithT(b)
	ctx := b.Context()
	bmcs := &rack{polls: map[int][]time.Time{}}

	s, err := sandbox.New(ctx, b.TempDir(), io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	defer s.Stop()
	g.Expect(s.StartHub(ctx)).To(Succeed())
	server, err := s.StartAPIServer(ctx, "workload")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(createNodes(b, server)).To(Succeed())
	cluster := client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "large"}
	g.Expect(s.CreateCluster(ctx, sandbox.Cluster{ObjectKey: cluster, Server: server, Stalled: true})).To(Succeed())
	g.Expect(s.Initialise(ctx, cluster)).To(Succeed())
	port := bmcs.serve(b, s)
	g.Expect(s.Hub.ApplyManifest(ctx, fmt.Appendf(nil, sensorManifest, devices.Login, port, s.CA()))).To(Succeed())
	g.Eventually(func() (string, error) {
		return s.Hub.Kubectl(ctx, nil, "get", "clusteraddons", "-o=jsonpath={..appliedRevision}")
	}, "3m", "1s").ShouldNot(BeEmpty())

	collector, err := s.RunCollector(ctx, server, client.ObjectKey{Namespace: v1alpha1.DefaultTargetNamespace, Name: "node-metrics-collector"})
	g.Expect(err).NotTo(HaveOccurred())
	readings := func() (int, error) {
		metrics, err := collector.Metrics(ctx)
		return strings.Count(metrics, "\nfleetwright_node_inlet_temperature_celsius{"), err
	}
	g.Eventually(readings, "3m", "5s").Should(Equal(healthyNodes))
	from := time.Now()
	before, err := collector.Usage()
	g.Expect(err).NotTo(HaveOccurred())
	for range rounds {
		time.Sleep(interval)
		g.Expect(readings()).To(Equal(healthyNodes), "as Prometheus would scrape")
	}
	missed, longest := bmcs.gaps(from, time.Now())
	after, err := collector.Usage()
	g.Expect(err).NotTo(HaveOccurred())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((after.CPU-before.CPU).Seconds()/time.Since(from).Seconds(), "cores")
	b.ReportMetric(after.PeakMiB, "peak-RSS-MiB")
	b.ReportMetric(float64(missed), "missed-polls")
	b.ReportMetric(longest.Seconds(), "longest-gap-s")
}
