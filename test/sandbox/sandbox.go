// Package sandbox runs a Cluster API fleet on one machine, for the demo and the
// tests: real etcd, API servers, controller managers and schedulers, stock
// Cluster API and the real manager. Hosts and kubelets are simulated.
// Everything listens on loopback, or in a network namespace of the sandbox's own.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
	"github.com/fleetwright/fleetwright/test/tools"
)

const (
	podRange     = "10.244.0.0/16"
	serviceRange = "10.96.0.0/16"
)

// Sandbox is a set of running servers.
type Sandbox struct {
	// Root is the checkout.
	Root string
	// Dir holds the kubeconfigs, the logs and all state.
	Dir string
	// Hub and Manager are set by StartHub.
	Hub     *APIServer
	Manager *Manager
	// Program is fleetwright, and the flags are further ones for stock and for API servers. Change them before StartHub.
	Program                         string
	ClusterAPIFlags, APIServerFlags []string

	progress     io.Writer
	scheme       *runtime.Scheme
	ca           *authority
	etcd         *Process
	etcdURL      string
	etcdConfig   *rest.Config
	stopProvider func()
	clusterAPI   *Process

	mu         sync.Mutex
	processes  []*Process
	portClaims []net.Listener
	workloads  map[client.ObjectKey]*APIServer
}

// New starts a sandbox with nothing but etcd in it. Call Stop when done.
func New(ctx context.Context, dir string, progress io.Writer) (*Sandbox, error) {
	root, err := tools.Root()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Root: root, Dir: dir, Program: filepath.Join(root, "bin", "fleetwright"), progress: progress, workloads: map[client.ObjectKey]*APIServer{}}
	if s.scheme, err = NewScheme(); err != nil {
		return nil, err
	}
	for _, sub := range []string{"logs", "state"} {
		if err := os.MkdirAll(s.path(sub), 0o700); err != nil {
			return nil, err
		}
	}
	if err := s.createAuthority(); err != nil {
		return nil, err
	}
	if err := s.startEtcd(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// NewScheme returns a scheme with every kind that the sandbox serves.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, v1alpha1.AddToScheme, infra.AddToScheme)
	return scheme, kinds.AddToScheme(scheme)
}

// Stop ends every process. The files stay.
func (s *Sandbox) Stop() {
	if s.stopProvider != nil {
		s.stopProvider()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, process := range slices.Backward(s.processes) {
		process.Kill()
	}
	for _, claim := range s.portClaims {
		_ = claim.Close()
	}
}

func (s *Sandbox) startEtcd(ctx context.Context) error {
	port, err := s.ReservePort(ctx)
	if err != nil {
		return err
	}
	peerPort, err := s.ReservePort(ctx)
	if err != nil {
		return err
	}
	s.etcdURL = "https://" + loopback(port)
	peerURL := "http://" + loopback(peerPort)
	admin, err := s.AdminCertificate("etcd-client")
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{"etcd-client.crt": admin.Cert, "etcd-client.key": admin.Key} {
		if err := os.WriteFile(s.path("state", name), content, 0o600); err != nil {
			return err
		}
	}
	s.etcd, err = s.run("etcd", s.tool("etcd"), nil,
		"--data-dir="+s.path("state", "etcd"), "--unsafe-no-fsync", "--log-level=warn", "--enable-grpc-gateway=false",
		"--listen-client-urls="+s.etcdURL, "--advertise-client-urls="+s.etcdURL,
		"--cert-file="+s.path("state", "tls.crt"), "--key-file="+s.path("state", "tls.key"),
		"--client-cert-auth", "--trusted-ca-file="+s.path("state", "ca.crt"),
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
		"--watch-progress-notify-interval=5s") // As kubeadm sets it.
	if err != nil {
		return err
	}
	s.etcdConfig = &rest.Config{Host: s.etcdURL, TLSClientConfig: rest.TLSClientConfig{CAData: s.CA(), CertData: admin.Cert, KeyData: admin.Key}}
	return s.etcd.await(ctx, answers(s.etcdConfig, "/health"))
}

// answers returns a check that a server answers 200 at path.
func answers(config *rest.Config, path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := Get(ctx, config, path)
		return err
	}
}

// Get fetches a path from a server. Any status but 200 is an error.
func Get(ctx context.Context, config *rest.Config, path string) (string, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return "", err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", errors.Errorf("%s answered %s", path, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (s *Sandbox) path(elements ...string) string {
	return filepath.Join(append([]string{s.Dir}, elements...)...)
}

func (s *Sandbox) tool(name string) string { return tools.Path(s.Root, name) }

func (s *Sandbox) say(message string) { _, _ = fmt.Fprintln(s.progress, message) }
