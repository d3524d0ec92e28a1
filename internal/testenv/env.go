// Package testenv runs real Kubernetes servers for tests: etcd, API servers, controller managers,
// schedulers and simulated kubelets. Everything listens on loopback, or in a network namespace of
// the test's own, and nothing reads the user's kubeconfig.
//
// This folder holds what the tests beside the code share with the sandbox in test/:
//
//   - testenv itself starts the servers, and puts links that a test can break in front of them.
//   - fixture gives one test a namespace on a hub, and helpers to create and await objects.
//   - inprocess runs Fleetwright's controllers inside the test process, on a clock that can jump.
//   - devices simulates BMCs and GPU exporters.
//   - checkout finds the checkout and its tools.
//
// Only tests and the module in test/ import these packages. They may import any package of the
// product, and nothing from test/. What needs Cluster API's own controllers belongs in test/sandbox.
package testenv

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// The networks of every cluster.
const (
	PodRange     = "10.244.0.0/16"
	ServiceRange = "10.96.0.0/16"
)

// NodeAddress is the address of the sandbox's real node, on a bridge that leads nowhere.
const NodeAddress = "10.250.0.1"

const loopbackAddress = "127.0.0.1"

// serverVariables are the environment of etcd and of Kubernetes' programs. They trade memory for
// processor time, which is what tests are short of.
var serverVariables = []string{"GOGC=200"}

// Env is a set of running servers that share one etcd and one certificate authority.
type Env struct {
	// Root is the checkout.
	Root string
	// Dir holds the kubeconfigs, the logs and all state.
	Dir string
	// Scheme has the kinds that the servers' clients know.
	Scheme *runtime.Scheme
	// APIServerAddress is where API servers listen. The default is loopback.
	APIServerAddress string
	// APIServerFlags are further flags for the API servers that are started from now on.
	APIServerFlags []string
	// Etcd stores each API server's objects under the server's name.
	Etcd *Process
	// EtcdConfig has etcd's address and a client certificate.
	EtcdConfig *rest.Config
	// Authority signs every certificate.
	Authority *Authority

	mu         sync.Mutex
	processes  []*Process
	portClaims []net.Listener
}

// New starts an environment in dir with nothing but etcd. Call Stop when done.
func New(ctx context.Context, dir string) (*Env, error) {
	root, err := checkout.Root()
	if err != nil {
		return nil, err
	}
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	env := &Env{Root: root, Dir: dir, Scheme: scheme, APIServerAddress: loopbackAddress}

	for _, subdirectory := range []string{"logs", "state"} {
		if err := os.MkdirAll(env.Path(subdirectory), 0o700); err != nil {
			return nil, err
		}
	}
	if err := env.createAuthority(); err != nil {
		return nil, err
	}
	if err := env.startEtcd(ctx); err != nil {
		env.Stop()
		return nil, err
	}
	return env, nil
}

// NewScheme returns a scheme with the kinds of Kubernetes, Cluster API and Fleetwright.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme,
		v1alpha1.AddToScheme,
	)
	return scheme, kinds.AddToScheme(scheme)
}

// Stop ends every process. The files stay.
func (e *Env) Stop() {
	e.mu.Lock()
	defer e.mu.Unlock()

	for _, process := range slices.Backward(e.processes) {
		process.Kill()
	}
	for _, claim := range e.portClaims {
		_ = claim.Close()
	}
}

// Path returns a path below Dir.
func (e *Env) Path(elements ...string) string {
	return filepath.Join(e.Dir, filepath.Join(elements...))
}

// Tool returns the path of a program or manifest in bin/tools.
func (e *Env) Tool(name string) string {
	return checkout.Tool(e.Root, name)
}

// WriteState writes files into the directory state, by their names.
func (e *Env) WriteState(files map[string][]byte) error {
	for name, content := range files {
		if err := os.WriteFile(e.Path("state", name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
