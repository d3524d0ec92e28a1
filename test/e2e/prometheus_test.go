package e2e

// This file runs a real Prometheus, and lets an API server reach it through its Service proxy.

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// prometheusServer is a Prometheus on loopback.
type prometheusServer struct {
	*scenario
	address string
	process *testenv.Process
}

// newPrometheus describes a Prometheus that scrapes an exporter five times a second. It does not run yet.
func (s *scenario) newPrometheus(exporter http.Handler) *prometheusServer {
	s.T.Helper()
	target := httptest.NewServer(exporter)
	s.T.Cleanup(target.Close)
	port, err := s.Env.ReservePort(s.Ctx)
	s.Must(err)

	p := &prometheusServer{scenario: s, address: net.JoinHostPort("127.0.0.1", port)}
	s.WriteFile(p.path("prometheus.yaml"), fmt.Sprintf(`
global: {scrape_interval: 200ms}
scrape_configs: [{job_name: app, static_configs: [{targets: ['%s']}]}]`, target.Listener.Addr()))
	s.T.Cleanup(p.stop)
	return p
}

func (p *prometheusServer) path(name string) string {
	return p.Env.Path("state", p.ID+"-prometheus", name)
}

func (p *prometheusServer) start() {
	p.T.Helper()
	process, err := p.Env.Run(p.ID+"-prometheus", p.Env.Tool("prometheus-server"), nil,
		"--config.file="+p.path("prometheus.yaml"), "--storage.tsdb.path="+p.path("data"), "--web.listen-address="+p.address)
	p.Must(err)
	p.process = process
	p.Must(process.Await(p.Ctx, testenv.Answers(&rest.Config{Host: "http://" + p.address}, "/-/ready")))
}

func (p *prometheusServer) stop() {
	if p.process != nil {
		p.process.Kill()
		p.process = nil
	}
}

// startAPIServer starts an API server with the Service $ID/prometheus.
//
// Kubernetes admits no endpoint on loopback. So the API server is set up as for Konnectivity: it
// dials no pod itself, and asks a proxy on a Unix socket. That proxy dials only this Prometheus.
func (p *prometheusServer) startAPIServer() *testenv.APIServer {
	p.T.Helper()
	p.WriteFile(p.path("egress.yaml"), fmt.Sprintf(`
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}`, p.serveTunnel()))

	usualFlags := p.Env.APIServerFlags
	p.Env.APIServerFlags = append(slices.Clone(usualFlags), "--egress-selector-config-file="+p.path("egress.yaml"))
	defer func() { p.Env.APIServerFlags = usualFlags }()
	server := p.StartAPIServer()

	p.Workload = server
	p.ApplyInWorkload(`
{apiVersion: v1, kind: Namespace, metadata: {name: $ID}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: default}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: $ID, name: prometheus}, spec: {containers: [{name: a, image: registry.invalid/a}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: $ID, name: prometheus}, spec: {ports: [{port: 9090}]}}
---
apiVersion: v1
kind: Endpoints
metadata: {namespace: $ID, name: prometheus}
subsets: [{ports: [{port: 9090}], addresses: [{ip: 192.0.2.1, targetRef: {kind: Pod, namespace: $ID, name: prometheus}}]}]`)
	p.Kubectl(server, "patch", "pod", "prometheus", "-n="+p.ID, "--subresource=status", "--type=merge",
		`--patch={"status":{"podIP":"192.0.2.1","podIPs":[{"ip":"192.0.2.1"}]}}`)
	return server
}

// serveTunnel returns the path of a Unix socket that leads every CONNECT to this Prometheus.
func (p *prometheusServer) serveTunnel() string {
	p.T.Helper()
	// A test's own directory may be too long for a socket's path.
	dir, err := os.MkdirTemp("", "tunnel")
	p.Must(err)
	p.T.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	listener, err := (&net.ListenConfig{}).Listen(p.Ctx, "unix", socket)
	p.Must(err)

	server := &http.Server{Handler: http.HandlerFunc(p.tunnel), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	p.T.Cleanup(func() { _ = server.Close() })
	return socket
}

func (p *prometheusServer) tunnel(w http.ResponseWriter, r *http.Request) {
	backend, err := (&net.Dialer{}).DialContext(r.Context(), "tcp", p.address)
	if err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	defer func() { _ = backend.Close() }()
	front, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = front.Close() }()

	_, _ = io.WriteString(front, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(backend, front) }()
	_, _ = io.Copy(front, backend)
}
