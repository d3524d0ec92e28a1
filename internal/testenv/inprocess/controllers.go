package inprocess

import (
	"context"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/fleetwright/fleetwright/controllers"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/remote"
)

// Options say which controllers a test runs.
type Options struct {
	// Addons runs rollout and delivery.
	Addons bool
	// Repair runs health, budget and repair.
	Repair bool
	// Notifiers runs the notifier controller. Addons and Repair each run it too.
	Notifiers bool
	// Hub is a hub from PrivateHub, on which the controllers watch every namespace. Without it they run
	// on the shared hub, and watch only the test's namespace and the manager's, as with --namespace.
	Hub *Hub
	// Configure may change the controllers' options. It is called at each start.
	Configure func(*controllers.Options)
}

// runningManager is one run of a test's controllers.
type runningManager struct {
	stop     func() error
	logFile  *os.File
	registry *prometheus.Registry
}

// registryLock guards controller-runtime's global registry of metrics.
var registryLock sync.Mutex

// StartControllers starts a new manager with empty caches. The clock keeps its time.
func (t *Test) StartControllers() {
	t.T.Helper()
	log, logFile, err := openLog(t.logPath())
	t.Must(err)
	mgr, err := t.newManager(log)
	t.Must(err)

	registry := prometheus.NewRegistry()
	t.Must(withRegistry(registry, func() error { return t.addControllers(mgr) }))
	t.running = &runningManager{stop: runInBackground(mgr), logFile: logFile, registry: registry}
}

// StopControllers stops the manager if it runs, and waits for it.
func (t *Test) StopControllers() {
	t.T.Helper()
	running := t.running
	if running == nil {
		return
	}
	t.running = nil

	err := running.stop()
	_ = running.logFile.Close()
	t.Must(err)
	if strings.Contains(t.ReadFile(t.logPath()), "Observed a panic") {
		t.T.Error("a controller panicked: see", t.logPath())
	}
}

// RestartControllers makes the controllers forget all that is not in API objects.
func (t *Test) RestartControllers() {
	t.T.Helper()
	t.StopControllers()
	t.StartControllers()
}

// Log returns what the test's controllers have logged, and what libraries have logged for any test.
func (t *Test) Log() string {
	t.T.Helper()
	return t.ReadFile(t.logPath()) + t.ReadFile(t.suite.libraryLogPath())
}

// Metrics returns Fleetwright's metrics from the running manager, in Prometheus' text format.
func (t *Test) Metrics() (string, error) {
	families, err := t.running.registry.Gather()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}

func (t *Test) logPath() string {
	return t.Env.Path("logs", t.ID+"-controllers.log")
}

// newManager returns a manager that acts as the shipped ServiceAccount, so a missing right fails the test.
func (t *Test) newManager(log logr.Logger) (ctrl.Manager, error) {
	installed := t.hub.installation
	isConfined := t.options.Hub == nil

	cacheOptions := cache.Options{DefaultTransform: inputs.Trim}
	if isConfined {
		cacheOptions.DefaultNamespaces = map[string]cache.Config{t.ID: {}, installed.Namespace: {}}
	}
	mgr, err := ctrl.NewManager(installed.Config, ctrl.Options{
		Scheme:     inputs.NewScheme(),
		Cache:      cacheOptions,
		Logger:     log,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), Logger: log},
	})
	if err != nil {
		return nil, err
	}

	wrapped := testManager{Manager: mgr, clock: t.Clock, reader: mgr.GetAPIReader()}
	if isConfined {
		wrapped.reader = confinedReader{Reader: wrapped.reader, namespace: t.ID}
	}
	return wrapped, nil
}

func (t *Test) addControllers(mgr ctrl.Manager) error {
	// These are the defaults of the manager's flags, but with fewer workers.
	options := controllers.Options{
		Namespace:       t.hub.installation.Namespace,
		Kinds:           kinds.All(spokeImage),
		Clock:           t.Clock,
		Remote:          remote.DefaultOptions(),
		DeliveryWorkers: 32,
		EgressNetworks:  []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		Program:         t.Program,
		Repair: controllers.RepairOptions{
			Workers:     8,
			Ceiling:     budget.Ceiling{Concurrent: 100, PerHour: 300},
			BMCNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		},
	}
	if t.options.Configure != nil {
		t.options.Configure(&options)
	}

	set, err := controllers.NewSet(t.Ctx, mgr, options)
	if err != nil {
		return err
	}
	if t.options.Addons || t.options.Repair || t.options.Notifiers {
		if err := set.AddNotifierController(); err != nil {
			return err
		}
	}
	if t.options.Addons {
		if err := set.AddAddonControllers(t.Ctx); err != nil {
			return err
		}
	}
	if t.options.Repair {
		return set.AddRepairControllers(t.Ctx)
	}
	return nil
}

// withRegistry has setUp register its metrics in registry. The global registry would refuse the
// metrics of a second manager as duplicates.
func withRegistry(registry *prometheus.Registry, setUp func() error) error {
	registryLock.Lock()
	defer registryLock.Unlock()

	global := metrics.Registry
	metrics.Registry = registry
	defer func() { metrics.Registry = global }()
	return setUp()
}

// testManager puts the work queue of each controller on the test's clock.
type testManager struct {
	ctrl.Manager
	clock  *Clock
	reader client.Reader
}

func (m testManager) Add(runnable manager.Runnable) error {
	if err := putQueueOnClock(runnable, m.clock); err != nil {
		return err
	}
	return m.Manager.Add(runnable)
}

func (m testManager) GetAPIReader() client.Reader {
	return m.reader
}

// confinedReader keeps the objects of other tests out of live lists that name no namespace.
type confinedReader struct {
	client.Reader
	namespace string
}

func (r confinedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	withDefault := append([]client.ListOption{client.InNamespace(r.namespace)}, options...)
	return r.Reader.List(ctx, list, withDefault...)
}

// ProbeOften is a value for Options.Configure. The pool of workload clusters runs on real time, and
// with this it notices within a second that a link has been cut or mended.
func ProbeOften(options *controllers.Options) {
	options.Remote.ProbeInterval = 500 * time.Millisecond
	options.Remote.MaxBackoff = 500 * time.Millisecond
}
