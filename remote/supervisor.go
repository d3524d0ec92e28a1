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
	firstBackoff = 250 * time.Millisecond
	// One lost probe is ordinary while an API server behind a balancer restarts.
	probesToDisconnect = 2
)

// supervisor owns the connection to one Cluster.
type supervisor struct {
	pool   *Pool
	key    client.ObjectKey
	uid    types.UID
	cancel context.CancelFunc
	// users is guarded by the pool's lock.
	users                  sets.Set[string]
	secretChanged, suspect chan struct{}

	// These belong to run.
	config     *rest.Config
	configRead bool
	connection *Connection
	failures   int
	lost       bool
	regainedAt time.Time

	mu        sync.Mutex
	published Status
}

func newSupervisor(pool *Pool, key client.ObjectKey, uid types.UID, cancel context.CancelFunc) *supervisor {
	return &supervisor{
		pool: pool, key: key, uid: uid, cancel: cancel, users: sets.New[string](), published: connecting(),
		secretChanged: make(chan struct{}, 1), suspect: make(chan struct{}, 1),
	}
}

func (s *supervisor) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published
}

func (s *supervisor) run(ctx context.Context) {
	defer s.disconnect()
	for {
		s.check(ctx)
		if !s.sleep(ctx) {
			return
		}
	}
}

// sleep waits for the next check, and reports whether there is to be one.
func (s *supervisor) sleep(ctx context.Context) bool {
	delay := s.pool.options.ProbeInterval
	// A failed request brings a healthy cluster's probe forward, but must not
	// cut a backoff short.
	suspect := s.suspect
	if s.failures > 0 {
		delay, suspect = min(firstBackoff<<min(s.failures-1, 16), s.pool.options.MaxBackoff), nil
	}
	timer := time.NewTimer(wait.Jitter(delay*3/4, 1.0/3))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-s.secretChanged:
			s.configRead, s.failures = false, 0
			return true
		case <-suspect:
			suspect = nil
			timer.Reset(firstBackoff)
		case <-timer.C:
			return true
		}
	}
}

// check brings the connection in line with the Secret, and tests it.
func (s *supervisor) check(ctx context.Context) {
	if s.connection == nil {
		turns := s.pool.turns
		if s.failures > 0 {
			turns = s.pool.retryTurns
		}
		defer s.endOnceListed(turns.take(ctx))
	}
	if !s.configRead {
		s.readConfig(ctx)
	}
	if s.config == nil {
		return
	}
	err := s.probeOrDial(ctx)
	switch {
	case ctx.Err() != nil:
	case err == nil:
		s.failures = 0
		s.publish(Status{Connection: s.connection, LastSeen: time.Now()})
		s.checkVersion(ctx)
	default:
		s.failures++
		s.failed(err)
	}
}

// endOnceListed lets a turn cover the first list of the Nodes, which costs more than the dial.
func (s *supervisor) endOnceListed(end func()) {
	if s.connection != nil {
		select {
		case <-s.connection.Nodes.cache.Tried():
		case <-time.After(longestTurn):
		}
	}
	end()
}

func (s *supervisor) probeOrDial(ctx context.Context) (err error) {
	if s.connection != nil {
		if identity, err := s.connection.probe(ctx); err != nil || identity == s.connection.identity {
			return err
		}
		s.reconnect()
	}
	s.connection, err = s.dial(ctx, s.config)
	return err
}

func (s *supervisor) failed(err error) {
	if s.connection != nil && s.failures < probesToDisconnect {
		return
	}
	host := "of the cluster"
	if endpoint, _, err := rest.DefaultServerUrlFor(s.config); err == nil {
		host = endpoint.Host
	}
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		s.down(v1alpha1.CredentialsRejectedReason, "The API server %s rejects the credentials in Secret %s: renew them", host, s.secret().Name)
		return
	}
	var proxy *proxyError
	if errors.As(err, &proxy) {
		s.down(v1alpha1.ClusterUnreachableReason, "The API server %s is unreachable because %s. Check the proxy, and proxy-url in Secret %s or the manager's HTTPS_PROXY", host, proxy, s.secret().Name)
		return
	}
	s.down(v1alpha1.ClusterUnreachableReason, "The API server %s is unreachable: %s. Check it, and the network from the hub", host, Explain(err))
}

func (s *supervisor) readConfig(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.pool.options.Timeout)
	defer cancel()
	var secret corev1.Secret
	name := s.secret().Name
	err := s.pool.hub.Get(ctx, s.secret(), &secret)
	if client.IgnoreNotFound(err) != nil {
		// The hub's trouble is no reason to drop a working connection.
		if s.config == nil {
			s.failures++
			s.down(v1alpha1.HubErrorReason, "Secret %s cannot be read from the hub: %s", name, Explain(err))
		}
		return
	}
	s.config, s.configRead = nil, true
	if len(secret.Data["value"]) == 0 {
		s.down(v1alpha1.KubeconfigMissingReason, "Waiting for Secret %s to hold a kubeconfig under the key \"value\"", name)
		return
	}
	if s.config, err = parseKubeconfig(secret.Data["value"]); err != nil {
		s.down(v1alpha1.KubeconfigRefusedReason, "The kubeconfig in Secret %s is refused: %s", name, err)
		return
	}
	if c := s.connection; c != nil && (!c.transport.leadsTo(s.config) || c.transport.use(s.config) != nil) {
		s.reconnect()
	}
}

func (s *supervisor) secret() client.ObjectKey {
	return client.ObjectKey{Namespace: s.key.Namespace, Name: s.key.Name + kubeconfigSuffix}
}

func (s *supervisor) reconnect() { s.down(connecting().Reason, "%s", connecting().Message) }

func (s *supervisor) down(reason, format string, args ...any) {
	s.lost = s.lost || reason != v1alpha1.ConnectingReason
	s.publish(Status{Reason: reason, Message: fmt.Sprintf(format, args...), LastSeen: s.status().LastSeen})
	s.disconnect()
}

func (s *supervisor) disconnect() {
	if s.connection != nil {
		s.connection.close()
		s.connection = nil
	}
}

func (s *supervisor) publish(status Status) {
	s.mu.Lock()
	previous := s.published
	s.published = status
	s.mu.Unlock()
	if previous.Connection == status.Connection && previous.Message == status.Message {
		return
	}
	if log := s.pool.log.WithValues("Cluster", s.key); status.Connection != nil {
		log.Info("Connected")
	} else {
		log.Info("Not connected", "reason", status.Reason, "message", status.Message)
	}
	s.pool.publish(s.key, ConnectionChanged)
}
