package inprocess

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// parallelTests is how many tests run at a time by default. They mostly wait for the servers.
const parallelTests = "4"

// libraryLog is where libraries log what belongs to no one test's controllers.
const libraryLog = "libraries.log"

// Suite has the servers that the tests of one package share. Each starts when a test first asks for
// it, so the package's unit tests need none. The zero value is ready for Run.
type Suite struct {
	dir string
	env func() (*testenv.Env, error)
	hub func() (*Hub, error)
	// started is set once env has been started.
	started *testenv.Env

	mu      sync.Mutex
	servers map[string]func() (*testenv.APIServer, error)
}

// Run runs a package's tests and returns their exit code. Call it from TestMain. It keeps the logs
// if a test fails.
func (s *Suite) Run(m *testing.M) int {
	// This outlasts the two minutes for which delivery expects a late write after an interrupted apply.
	fixture.SetDefaultTimeouts(3*time.Minute, time.Second)
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", parallelTests); err != nil {
		panic(err)
	}
	if err := s.prepare(); err != nil {
		fmt.Println("The tests cannot start:", err)
		return 1
	}

	code := m.Run()
	if s.started != nil {
		s.started.Stop()
	}
	if code != 0 {
		fmt.Println("The logs are in", s.dir)
		return code
	}
	_ = os.RemoveAll(s.dir)
	return 0
}

func (s *Suite) prepare() error {
	dir, err := os.MkdirTemp("", "fleetwright-test-")
	if err != nil {
		return err
	}
	s.dir = dir

	// Setting these loggers is safe only before any goroutine logs.
	log, _, err := openLog(s.libraryLogPath())
	if err != nil {
		return err
	}
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	s.servers = map[string]func() (*testenv.APIServer, error){}
	s.env = sync.OnceValues(func() (*testenv.Env, error) {
		env, err := testenv.New(context.Background(), dir)
		s.started = env
		return env, err
	})
	s.hub = sync.OnceValues(func() (*Hub, error) {
		return startHub(context.Background(), s.started, "hub")
	})
	return nil
}

func (s *Suite) libraryLogPath() string {
	return filepath.Join(s.dir, libraryLog)
}

// openLog returns a logger that appends to a file, at the manager's default level and in its default format.
func openLog(path string) (logr.Logger, *os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return logr.Logger{}, nil, err
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(file, nil)), file, nil
}

// Env returns the environment in which all of the suite's servers run.
func (s *Suite) Env(t *testing.T) *testenv.Env {
	t.Helper()
	env, err := s.env()
	if err != nil {
		t.Fatal("etcd did not start:", err)
	}
	return env
}

// Hub returns the shared hub.
func (s *Suite) Hub(t *testing.T) *Hub {
	t.Helper()
	s.Env(t)
	hub, err := s.hub()
	if err != nil {
		t.Fatal("the hub did not start:", err)
	}
	return hub
}

// PrivateHub starts a hub for one test and its subtests. A test needs one if it changes what every
// manager sees, such as a CRD or an object in the manager's namespace.
func (s *Suite) PrivateHub(t *testing.T) *Hub {
	t.Helper()
	hub, err := startHub(t.Context(), s.Env(t), "hub-"+fixture.NewID())
	if err != nil {
		t.Fatal("the hub did not start:", err)
	}
	t.Cleanup(func() {
		if err := hub.stop(); err != nil {
			t.Error("the webhooks failed:", err)
		}
	})
	return hub
}

// APIServer returns the shared API server of this name. It has no controllers, so its objects keep
// the status that a test writes.
func (s *Suite) APIServer(t *testing.T, name string) *testenv.APIServer {
	t.Helper()
	return s.sharedServer(t, name, s.Env(t).StartAPIServer)
}

// Workload returns the shared API server of this name, which has Kubernetes' controllers, a
// scheduler and simulated kubelets. It has no Nodes until a test creates them.
func (s *Suite) Workload(t *testing.T, name string) *testenv.APIServer {
	t.Helper()
	return s.sharedServer(t, name, s.Env(t).StartWorkload)
}

func (s *Suite) sharedServer(t *testing.T, name string, start func(context.Context, string) (*testenv.APIServer, error)) *testenv.APIServer {
	t.Helper()
	s.mu.Lock()
	get := s.servers[name]
	if get == nil {
		get = sync.OnceValues(func() (*testenv.APIServer, error) { return start(context.Background(), name) })
		s.servers[name] = get
	}
	s.mu.Unlock()

	server, err := get()
	if err != nil {
		t.Fatalf("the API server %s did not start: %v", name, err)
	}
	return server
}
