// Package remote keeps the connections to workload clusters. Each cluster has a
// supervisor that dials, probes and reconnects on its own, so no call into this
// package waits for a workload cluster unless it says so. It reads kubeconfig
// Secrets on the hub and writes nothing anywhere.
package remote

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// Options tune a Pool. Every duration must be set.
type Options struct {
	// Timeout bounds a probe and every other request but watches.
	Timeout time.Duration
	// ProbeInterval is the time between probes of a connected cluster.
	ProbeInterval time.Duration
	// MaxBackoff is the longest wait between attempts to connect.
	MaxBackoff time.Duration
	// MaxSilence is how long the Node watch may send nothing, not even a
	// bookmark, before the Nodes are listed again.
	MaxSilence time.Duration
}

// DefaultOptions returns the options that the manager starts from.
func DefaultOptions() Options {
	return Options{
		Timeout:       15 * time.Second,
		ProbeInterval: 10 * time.Second,
		MaxBackoff:    30 * time.Second,
		// API servers send a bookmark every minute.
		MaxSilence: 90 * time.Second,
	}
}

// Change tells a subscriber what has changed about a cluster.
type Change int

const (
	// ConnectionChanged means that the cluster's Status has changed.
	ConnectionChanged Change = iota
	// FreshnessChanged means that the Nodes were listed, or became fresh or stale.
	FreshnessChanged
	// NodeChanged means that a Node changed in more than its heartbeat, but not
	// in its placement.
	NodeChanged
	// PlacementChanged means that a Node came or went, or that its labels, its
	// spec or its addresses changed.
	PlacementChanged
)

// Status is the state of the connection to a cluster.
type Status struct {
	// Connection is nil unless the cluster is connected.
	Connection *Connection
	// Reason and Message say why the cluster is not connected.
	Reason  string
	Message string
	// LastSeen is when the cluster last answered, or zero.
	LastSeen time.Time
}

// Pool has one supervisor for each Cluster that has a user. A user is a string that
// names something in the manager that needs the cluster.
type Pool struct {
	hub     client.Reader
	options Options
	log     logr.Logger
	running sync.WaitGroup
	// Clusters that keep failing wait for redialSlots, so that they delay no other cluster.
	dialSlots   *semaphore.Weighted
	redialSlots *semaphore.Weighted

	mu          sync.RWMutex
	stopped     bool
	supervisors map[client.ObjectKey]*supervisor
	// users has the cluster of each user.
	users       map[string]client.ObjectKey
	subscribers []func(client.ObjectKey, Change)
}

// NewPool returns an empty pool. The hub reader must read live Secrets.
func NewPool(hub client.Reader, options Options, log logr.Logger) *Pool {
	return &Pool{
		hub:         hub,
		options:     options,
		log:         log,
		dialSlots:   semaphore.NewWeighted(maxConcurrentDials),
		redialSlots: semaphore.NewWeighted(maxConcurrentDials),
		supervisors: map[client.ObjectKey]*supervisor{},
		users:       map[string]client.ObjectKey{},
	}
}

// NeedLeaderElection is false, because every replica connects to its own clusters.
func (*Pool) NeedLeaderElection() bool { return false }

// Start waits for ctx to end, and then closes every connection.
func (p *Pool) Start(ctx context.Context) error {
	<-ctx.Done()
	p.mu.Lock()
	p.stopped = true
	for key := range p.supervisors {
		p.stop(key)
	}
	p.mu.Unlock()
	p.running.Wait()
	return nil
}

// Connect keeps the cluster connected until the user calls Release, and returns
// the state of the connection. A user has one cluster at a time.
func (p *Pool) Connect(cluster *clusterv1.Cluster, user string) Status {
	if !conditions.IsTrue(cluster, clusterv1.ClusterControlPlaneInitializedCondition) {
		p.Release(user)
		return Status{Reason: v1alpha1.WaitingForControlPlaneReason, Message: "Waiting for Cluster API to initialise the control plane"}
	}

	key := client.ObjectKeyFromObject(cluster)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return connecting()
	}
	if previous, ok := p.users[user]; ok && previous != key {
		p.release(user)
	}

	s := p.supervisors[key]
	if s == nil || s.uid != cluster.UID {
		s = p.startSupervisor(key, cluster.UID)
	}
	s.users.Insert(user)
	p.users[user] = key
	return s.status()
}

// startSupervisor starts a cluster's supervisor. It replaces the supervisor of an earlier
// Cluster of the same name, and takes over its users.
func (p *Pool) startSupervisor(key client.ObjectKey, uid types.UID) *supervisor {
	ctx, cancel := context.WithCancel(context.Background())
	s := newSupervisor(p, key, uid, cancel)
	if previous, ok := p.supervisors[key]; ok {
		s.users = previous.users
		p.stop(key)
	}
	p.supervisors[key] = s
	p.running.Go(func() { s.run(ctx) })
	return s
}

// Release says that a user no longer needs its cluster. A cluster without users is disconnected.
func (p *Pool) Release(user string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(user)
}

func (p *Pool) release(user string) {
	key := p.users[user]
	delete(p.users, user)

	s, ok := p.supervisors[key]
	if !ok {
		return
	}
	s.users.Delete(user)
	if s.users.Len() == 0 {
		p.stop(key)
	}
}

func (p *Pool) stop(key client.ObjectKey) {
	p.supervisors[key].cancel()
	delete(p.supervisors, key)
}

// Status returns the state of a cluster's connection. Unlike Connect, it starts no connection.
func (p *Pool) Status(cluster client.ObjectKey) Status {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if s, ok := p.supervisors[cluster]; ok {
		return s.status()
	}
	return connecting()
}

// SecretChanged makes the supervisor that uses this Secret, if any, read it again.
func (p *Pool) SecretChanged(secret client.ObjectKey) {
	cluster, isKubeconfig := strings.CutSuffix(secret.Name, kubeconfigSuffix)
	if !isKubeconfig {
		return
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	key := client.ObjectKey{Namespace: secret.Namespace, Name: cluster}
	if s, ok := p.supervisors[key]; ok {
		notify(s.secretChanged)
	}
}

// Subscribe registers a callback for changes in any cluster. The callback must not block.
func (p *Pool) Subscribe(callback func(cluster client.ObjectKey, change Change)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.subscribers = append(p.subscribers, callback)
}

func (p *Pool) publish(cluster client.ObjectKey, change Change) {
	p.mu.RLock()
	subscribers := p.subscribers
	p.mu.RUnlock()
	for _, callback := range subscribers {
		callback(cluster, change)
	}
}

func connecting() Status {
	return Status{Reason: v1alpha1.ConnectingReason, Message: "Connecting to the cluster"}
}

// notify sends on a channel, unless a notification is already waiting there.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
