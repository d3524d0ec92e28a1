// Package sandbox runs a Cluster API fleet on one machine, for the demo and the end-to-end tests.
// To the servers of package testenv it adds Cluster API's own controllers, an infrastructure provider
// and the built manager. Hosts and kubelets are simulated. Everything listens on loopback, or in a
// network namespace of the sandbox's own.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// Sandbox is a hub and its workload clusters.
type Sandbox struct {
	*testenv.Env
	// Hub and Manager are set by StartHub.
	Hub     *testenv.APIServer
	Manager *Manager
	// Program is the path of fleetwright. Change it before StartHub.
	Program string
	// ClusterAPIFlags are further flags for Cluster API's controllers. Change them before StartHub.
	ClusterAPIFlags []string

	progress     io.Writer
	stopProvider func()
	clusterAPI   *testenv.Process
	// kubelet is set by StartRealNode.
	kubelet *testenv.Process

	mu        sync.Mutex
	workloads map[client.ObjectKey]*testenv.APIServer
}

// New starts a sandbox with nothing but etcd in it. Call Stop when done.
func New(ctx context.Context, dir string, progress io.Writer) (*Sandbox, error) {
	env, err := testenv.New(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := infra.AddToScheme(env.Scheme); err != nil {
		env.Stop()
		return nil, err
	}
	if IsIsolated() {
		// The real node's pods cannot reach loopback.
		env.APIServerAddress = testenv.NodeAddress
	}

	return &Sandbox{
		Env:       env,
		Program:   filepath.Join(env.Root, "bin", "fleetwright"),
		progress:  progress,
		workloads: map[client.ObjectKey]*testenv.APIServer{},
	}, nil
}

// Stop ends every process. The files stay.
func (s *Sandbox) Stop() {
	if s.stopProvider != nil {
		s.stopProvider()
	}
	s.Env.Stop()
}

func (s *Sandbox) report(message string) {
	_, _ = fmt.Fprintln(s.progress, message)
}
