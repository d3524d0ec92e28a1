// Package fakecluster simulates workload clusters, by the thousand in one process. Each is a TLS
// endpoint on loopback that answers as an API server does, as far as Fleetwright and Cluster API's
// controllers ask. Field ownership is computed by the API server's own code. Nothing is defaulted or
// validated. A DaemonSet rolls pod by pod, and a Deployment is ready half a second after it is written.
package fakecluster

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Options are the same for all clusters of a fleet.
type Options struct {
	// Certificate is for 127.0.0.1, and chains to CA.
	Certificate tls.Certificate
	CA          []byte
	// RoundTrip is added to every request. Handshakes and watch events are not delayed.
	RoundTrip time.Duration
	// Heartbeat is how often each Node's status is written.
	Heartbeat time.Duration
	// Bookmarks is how often a watch gets a bookmark.
	Bookmarks time.Duration
	// PodTime is how long a DaemonSet's pod takes to become ready, at most.
	PodTime time.Duration
	// OnWrite, if set, hears of each request to change something that is served. It must not block.
	OnWrite func(*Cluster, Write)
}

// Write is a request to change an object.
type Write struct {
	// Program is the name in the user agent.
	Program   string
	Method    string
	Resource  string
	Namespace string
	Name      string
	// Created is set if the request created the object.
	Created bool
	// Changed is set if the request created the object or gave it a new version.
	Changed bool
}

// Fault is what is wrong with a cluster.
type Fault int

// The faults.
const (
	None Fault = iota
	// Hung accepts requests and never answers, and its watches say nothing.
	Hung
	// Partitioned drops every connection.
	Partitioned
	// Throttled answers every other request with 429.
	Throttled
)

// Cluster is one simulated API server.
type Cluster struct {
	Name    string
	options Options
	server  *http.Server
	address string
	stop    context.CancelFunc

	mu sync.Mutex
	store
	fault       Fault
	requests    int
	tokens      []string
	connections map[net.Conn]bool
}

// initialObjects are what every API server creates when it starts, by their paths.
var initialObjects = map[string]string{
	"/api/v1/namespaces/kube-system":                 `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system"}}`,
	"/api/v1/namespaces/default":                     `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"default"}}`,
	"/api/v1/namespaces/default/services/kubernetes": `{"apiVersion":"v1","kind":"Service","metadata":{"name":"kubernetes"}}`,
}

// New starts a cluster with these Nodes. Call Close when done.
func New(ctx context.Context, name string, options Options, nodes ...string) (*Cluster, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.WithStack(err)
	}
	c := &Cluster{
		Name:        name,
		options:     options,
		address:     listener.Addr().String(),
		store:       newStore(),
		tokens:      []string{rand.Text()},
		connections: map[net.Conn]bool{},
	}
	c.server = &http.Server{
		Handler:           http.HandlerFunc(c.serve),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		ConnState:         c.track,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{options.Certificate}, MinVersion: tls.VersionTLS12},
	}

	for path, body := range initialObjects {
		target, _ := parsePath(path)
		_, _, err := c.write(change{target: target, method: http.MethodPost, manager: "kube-apiserver", body: []byte(body)})
		if err != nil {
			return nil, err
		}
	}
	for _, node := range nodes {
		c.putNode(testenv.TypicalNode(node))
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	go c.sendHeartbeats(ctx)
	go func() { _ = c.server.ServeTLS(listener, "", "") }()
	return c, nil
}

// Close stops the cluster.
func (c *Cluster) Close() {
	c.stop()
	_ = c.server.Close()
}

// Config returns the cluster's address and its newest token.
func (c *Cluster) Config() *rest.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &rest.Config{
		Host:            "https://" + c.address,
		BearerToken:     c.tokens[len(c.tokens)-1],
		TLSClientConfig: rest.TLSClientConfig{CAData: c.options.CA},
		QPS:             -1,
		UserAgent:       "sandbox",
	}
}

// RotateToken issues a new token. Of the earlier tokens only the first stays valid, which the sandbox itself uses.
func (c *Cluster) RotateToken() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = []string{c.tokens[0], rand.Text()}
}

// SetFault lasts until it is called again. A request that hangs is not answered even then.
func (c *Cluster) SetFault(fault Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = fault
	for w := range c.watchers {
		w.nudge()
	}
	for connection := range c.connections {
		if fault == Partitioned {
			go func() { _ = connection.Close() }()
		}
	}
}

func (c *Cluster) track(connection net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state == http.StateClosed {
		delete(c.connections, connection)
		return
	}
	c.connections[connection] = true
}

func (c *Cluster) serve(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	c.requests++
	fault := c.fault
	isEvenRequest := c.requests%2 == 0
	hasValidToken := slices.Contains(c.tokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	c.mu.Unlock()
	time.Sleep(c.options.RoundTrip)
	switch {
	case fault == Hung:
		<-r.Context().Done()
	case fault == Partitioned:
		panic(http.ErrAbortHandler)
	case fault == Throttled && isEvenRequest:
		w.Header().Set("Retry-After", "1")
		fail(w, apierrors.NewTooManyRequests("too many requests", 1))
	case !hasValidToken:
		fail(w, apierrors.NewUnauthorized("Unauthorized"))
	case r.URL.Path == "/" || r.URL.Path == "/version":
		serveVersion(w)
	case r.URL.Path == "/api" || r.URL.Path == "/apis":
		serveDiscovery(w, r)
	default:
		c.serveResource(w, r)
	}
}
