package remote

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	minBackoff = 250 * time.Millisecond
	// One lost probe is ordinary while an API server behind a load balancer restarts.
	probesToDisconnect = 2
)

// supervisor owns the connection to one Cluster.
type supervisor struct {
	pool   *Pool
	key    client.ObjectKey
	uid    types.UID
	cancel context.CancelFunc
	// users is guarded by the pool's lock.
	users sets.Set[string]

	// secretChanged and requestFailed wake the supervisor before its next check is due.
	secretChanged chan struct{}
	requestFailed chan struct{}

	// Only the goroutine of run uses the fields from here to the mutex.
	// config is nil while the Secret holds no usable kubeconfig.
	config *rest.Config
	// configIsCurrent is true if the Secret has not changed since it was read.
	configIsCurrent bool
	connection      *Connection
	// failures counts the consecutive checks that failed.
	failures int
	// inOutage is true from a failure until the next connection.
	inOutage   bool
	regainedAt time.Time

	mu        sync.Mutex
	published Status
}

func newSupervisor(pool *Pool, key client.ObjectKey, uid types.UID, cancel context.CancelFunc) *supervisor {
	return &supervisor{
		pool:          pool,
		key:           key,
		uid:           uid,
		cancel:        cancel,
		users:         sets.New[string](),
		secretChanged: make(chan struct{}, 1),
		requestFailed: make(chan struct{}, 1),
		published:     connecting(),
	}
}

func (s *supervisor) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published
}

func (s *supervisor) run(ctx context.Context) {
	defer s.closeConnection()
	for ctx.Err() == nil {
		if s.connection == nil {
			s.checkWithDialSlot(ctx)
		} else {
			s.check(ctx)
		}
		s.waitForNextCheck(ctx)
	}
}

// waitForNextCheck waits for the probe interval or the backoff, or until ctx ends.
func (s *supervisor) waitForNextCheck(ctx context.Context) {
	delay := s.pool.options.ProbeInterval
	// A failed request brings a healthy cluster's probe forward, but must not cut a backoff short.
	requestFailed := s.requestFailed
	if s.failures > 0 {
		doublings := min(s.failures-1, 16)
		delay = min(minBackoff<<doublings, s.pool.options.MaxBackoff)
		requestFailed = nil
	}

	// The wait is between three quarters of the delay and all of it.
	timer := time.NewTimer(wait.Jitter(delay*3/4, 1.0/3))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-s.secretChanged:
			s.configIsCurrent = false
			s.failures = 0
			return
		case <-requestFailed:
			requestFailed = nil
			timer.Reset(minBackoff)
		}
	}
}

// checkWithDialSlot runs the check of a cluster that is not connected, and so will be dialled.
func (s *supervisor) checkWithDialSlot(ctx context.Context) {
	slots := s.pool.dialSlots
	if s.failures > 0 {
		slots = s.pool.redialSlots
	}
	release, err := acquireDialSlot(ctx, slots)
	if err != nil {
		// The supervisor is stopping.
		return
	}
	defer release()

	s.check(ctx)

	// The slot also covers the first list of the Nodes, which costs more than the dial.
	if s.connection != nil {
		select {
		case <-s.connection.Nodes.cache.FirstListDone():
		case <-time.After(maxDialSlotTime):
		}
	}
}

// check brings the connection in line with the Secret, tests it and publishes the result.
func (s *supervisor) check(ctx context.Context) {
	if !s.configIsCurrent {
		s.readConfig(ctx)
	}
	if s.config == nil {
		return
	}

	err := s.probeOrDial(ctx)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		s.recordFailure(err)
		return
	}
	s.failures = 0
	s.publish(Status{Connection: s.connection, LastSeen: time.Now()})
	s.checkVersion(ctx)
}

func (s *supervisor) probeOrDial(ctx context.Context) error {
	if s.connection != nil {
		identity, err := s.connection.probe(ctx)
		if err != nil {
			return err
		}
		if identity == s.connection.identity {
			return nil
		}
		// Another cluster now answers at the same address.
		s.disconnect(connecting())
	}

	connection, err := dial(ctx, s.config, s.pool.options, s.requestFailed)
	if err != nil {
		return err
	}
	if s.inOutage {
		s.inOutage = false
		s.regainedAt = connection.openedAt
	}
	connection.regainedAt = s.regainedAt
	connection.watchNodes(s.pool.options, func(change Change) { s.pool.publish(s.key, change) })
	s.connection = connection
	return nil
}

// recordFailure counts a failed probe or dial, and reports an outage unless it may be one lost probe.
func (s *supervisor) recordFailure(err error) {
	s.failures++
	if s.connection != nil && s.failures < probesToDisconnect {
		return
	}

	host := serverHost(s.config)
	secret := kubeconfigSecret(s.key).Name
	var proxy *proxyError
	switch {
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		s.reportOutage(v1alpha1.CredentialsRejectedReason,
			"The API server %s rejects the credentials in Secret %s: renew them", host, secret)
	case errors.As(err, &proxy):
		s.reportOutage(v1alpha1.ClusterUnreachableReason,
			"The API server %s is unreachable because %s. Check the proxy, and proxy-url in Secret %s or the manager's HTTPS_PROXY",
			host, proxy, secret)
	default:
		s.reportOutage(v1alpha1.ClusterUnreachableReason,
			"The API server %s is unreachable: %s. Check it, and the network from the hub", host, Explain(err))
	}
}

// serverHost returns the words that follow "The API server" in a message.
func serverHost(config *rest.Config) string {
	endpoint, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return "of the cluster"
	}
	return endpoint.Host
}

// readConfig reads the kubeconfig Secret, and applies it to the connection.
func (s *supervisor) readConfig(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.pool.options.Timeout)
	defer cancel()

	key := kubeconfigSecret(s.key)
	var secret corev1.Secret
	err := s.pool.hub.Get(ctx, key, &secret)
	if client.IgnoreNotFound(err) != nil {
		// An error from the hub is no reason to drop a working connection.
		if s.config == nil {
			s.failures++
			s.reportOutage(v1alpha1.HubErrorReason, "Secret %s cannot be read from the hub: %s", key.Name, Explain(err))
		}
		return
	}

	s.config = nil
	s.configIsCurrent = true
	kubeconfig := secret.Data[kubeconfigKey]
	if len(kubeconfig) == 0 {
		s.reportOutage(v1alpha1.KubeconfigMissingReason, "Waiting for Secret %s to hold a kubeconfig under the key %q", key.Name, kubeconfigKey)
		return
	}
	s.config, err = parseKubeconfig(kubeconfig)
	if err != nil {
		s.reportOutage(v1alpha1.KubeconfigRefusedReason, "The kubeconfig in Secret %s is refused: %s", key.Name, err)
		return
	}
	if s.connection != nil {
		s.updateConnection()
	}
}

// updateConnection gives the connection its new credentials. If the route has changed,
// it closes the connection instead, and the check dials again.
func (s *supervisor) updateConnection() {
	if !s.connection.transport.hasSameRoute(s.config) {
		s.disconnect(connecting())
		return
	}
	if err := s.connection.transport.setCredentials(s.config); err != nil {
		s.disconnect(connecting())
	}
}

// reportOutage disconnects the cluster because of a fault.
func (s *supervisor) reportOutage(reason, format string, args ...any) {
	s.inOutage = true
	s.disconnect(Status{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// disconnect publishes why the cluster is not connected, and then closes any connection.
func (s *supervisor) disconnect(status Status) {
	status.LastSeen = s.status().LastSeen
	s.publish(status)
	s.closeConnection()
}

func (s *supervisor) closeConnection() {
	if s.connection != nil {
		s.connection.close()
		s.connection = nil
	}
}

// publish stores the status. If more than LastSeen has changed, it tells the subscribers.
func (s *supervisor) publish(status Status) {
	s.mu.Lock()
	previous := s.published
	s.published = status
	s.mu.Unlock()
	if previous.Connection == status.Connection && previous.Message == status.Message {
		return
	}

	log := s.pool.log.WithValues("Cluster", s.key)
	if status.Connection != nil {
		log.Info("Connected")
	} else {
		log.Info("Not connected", "reason", status.Reason, "message", status.Message)
	}
	s.pool.publish(s.key, ConnectionChanged)
}
