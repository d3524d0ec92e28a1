package sandbox

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Manager is bin/fleetwright, run with the flags and the ServiceAccount of the
// shipped Deployment.
type Manager struct {
	*testenv.Process
	// MetricsURL is the address of its metrics server.
	MetricsURL string
	// ProfileURL is where it serves Go's profiles.
	ProfileURL string

	sandbox *Sandbox
	// name names its log.
	name      string
	installed testenv.Installation
	// added has the replicas that AddReplica has started beside this one.
	added     []*Manager
	lease     *coordinationv1.Lease
	args      []string
	healthURL string
}

func (s *Sandbox) newManager(ctx context.Context, installed testenv.Installation) (*Manager, error) {
	healthPort, err := s.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	metricsPort, err := s.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	profilePort, err := s.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	return &Manager{
		ProfileURL: "http://" + testenv.Loopback(profilePort),
		MetricsURL: "https://" + testenv.Loopback(metricsPort),
		sandbox:    s,
		name:       "fleetwright",
		installed:  installed,
		lease:      &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: installed.Namespace, Name: v1alpha1.LeaseName}},
		healthURL:  "http://" + testenv.Loopback(healthPort),
		args: slices.Concat(installed.Args, []string{
			"--kubeconfig=" + installed.Kubeconfig,
			"--webhook-bind-address=" + testenv.Loopback(installed.WebhookPort),
			"--webhook-cert-dir=" + s.Path("state"),
			"--metrics-bind-address=" + testenv.Loopback(metricsPort),
			"--metrics-cert-dir=" + s.Path("state"),
			"--health-probe-bind-address=" + testenv.Loopback(healthPort),
			"--pprof-bind-address=" + testenv.Loopback(profilePort),
			"--bmc-networks=127.0.0.1",
			"--allow-networks=127.0.0.1/32",
		}),
	}, nil
}

// Start runs the manager with extra flags, and waits until it is ready and
// leads. A manager that is running is killed first.
func (m *Manager) Start(ctx context.Context, flags ...string) error {
	if m.Process != nil {
		m.Kill()
	}
	isAlone := m.Process != nil && len(m.sandbox.Replicas()) == 0
	if isAlone {
		if err := m.deleteLeases(ctx); err != nil {
			return err
		}
	}
	return m.Recover(ctx, flags...)
}

// Recover runs the manager again after it has died, as a kubelet would. It leads once the old Lease has run out.
func (m *Manager) Recover(ctx context.Context, flags ...string) error {
	variables := []string{"POD_NAMESPACE=" + m.lease.Namespace}
	process, err := m.sandbox.Run(m.name, m.sandbox.Program, variables, slices.Concat(m.args, flags)...)
	if err != nil {
		return err
	}
	m.Process = process
	return process.Await(ctx, m.checkLeads)
}

func (m *Manager) checkLeads(ctx context.Context) error {
	if _, err := testenv.Get(ctx, &rest.Config{Host: m.healthURL}, "/readyz"); err != nil {
		return err
	}

	var lease coordinationv1.Lease
	if err := m.sandbox.Hub.Get(ctx, client.ObjectKeyFromObject(m.lease), &lease); err != nil {
		return err
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if holder == "" || holder == shard.VacantLeader {
		return errors.New("it does not lead yet")
	}
	return nil
}

// Metric returns the values of all series of a metric.
func (m *Manager) Metric(ctx context.Context, name string) ([]float64, error) {
	config := rest.CopyConfig(m.sandbox.Hub.Config)
	config.Host = m.MetricsURL
	text, err := testenv.Get(ctx, config, "/metrics")
	if err != nil {
		return nil, err
	}

	var values []float64
	for line := range strings.Lines(text) {
		isSeries := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		if !isSeries {
			continue
		}
		words := strings.Fields(line)
		value, err := strconv.ParseFloat(words[len(words)-1], 64)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
