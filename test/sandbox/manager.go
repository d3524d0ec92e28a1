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
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Manager is bin/fleetwright, run with the flags and the ServiceAccount of the
// shipped Deployment.
type Manager struct {
	*testenv.Process
	// MetricsURL is the address of its metrics server, and ProfileURL that of Go's profiles.
	MetricsURL, ProfileURL string

	sandbox   *Sandbox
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
		lease:      &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: installed.Namespace, Name: v1alpha1.LeaseName}},
		healthURL:  "http://" + testenv.Loopback(healthPort),
		args: slices.Concat(installed.Args, []string{
			"--kubeconfig=" + installed.Kubeconfig,
			"--webhook-bind-address=" + testenv.Loopback(installed.WebhookPort), "--webhook-cert-dir=" + s.Path("state"),
			"--metrics-bind-address=" + testenv.Loopback(metricsPort), "--metrics-cert-dir=" + s.Path("state"),
			"--health-probe-bind-address=" + testenv.Loopback(healthPort), "--pprof-bind-address=" + testenv.Loopback(profilePort), "--bmc-networks=127.0.0.1",
		}),
	}, nil
}

// Start runs the manager with extra flags, and waits until it is ready and
// leads. One that is running is killed first.
func (m *Manager) Start(ctx context.Context, flags ...string) error {
	if m.Process != nil {
		m.Kill()
		// Spares the wait for the dead leader's lease to run out.
		if err := m.sandbox.Hub.Delete(ctx, m.lease); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return m.Recover(ctx, flags...)
}

// Recover runs it again after it has died, as a kubelet would. It leads once the old Lease has run out.
func (m *Manager) Recover(ctx context.Context, flags ...string) (err error) {
	s := m.sandbox
	m.Process, err = s.Run("fleetwright", s.Program,
		[]string{"POD_NAMESPACE=" + m.lease.Namespace}, slices.Concat(m.args, flags)...)
	if err != nil {
		return err
	}
	return m.Await(ctx, func(ctx context.Context) error {
		if err := testenv.Answers(&rest.Config{Host: m.healthURL}, "/readyz")(ctx); err != nil {
			return err
		}
		var lease coordinationv1.Lease
		if err := s.Hub.Get(ctx, client.ObjectKeyFromObject(m.lease), &lease); err != nil {
			return err
		}
		if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
			return errors.New("it does not lead yet")
		}
		return nil
	})
}

// Metric returns the values of all series of one.
func (m *Manager) Metric(ctx context.Context, name string) (values []float64, _ error) {
	config := rest.CopyConfig(m.sandbox.Hub.Config)
	config.Host = m.MetricsURL
	text, err := testenv.Get(ctx, config, "/metrics")
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			values = append(values, value)
		}
	}
	return values, err
}
