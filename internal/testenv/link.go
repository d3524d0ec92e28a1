package testenv

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Link is a loopback TLS proxy in front of an API server, for tests to break.
// It passes the client's token on and has no credentials of its own.
type Link struct {
	// Config reaches the API server through the link, as an administrator.
	Config *rest.Config

	server  *httptest.Server
	forward http.Handler

	mu       sync.Mutex
	fault    Fault
	requests []Request
	identity types.UID
}

// Fault handles one of Fleetwright's requests in place of the link. It may call
// forward to let the request through.
type Fault func(w http.ResponseWriter, r *http.Request, forward http.Handler)

// Request is one request of Fleetwright's that reached a Link.
type Request struct {
	Method, Path, Token string
	Watch               bool
}

// NewLink starts a link to the server. Call Close when done.
func (a *APIServer) NewLink() (*Link, error) {
	target, err := url.Parse(a.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(a.Config))
	if err != nil {
		return nil, err
	}
	serving, err := tls.X509KeyPair(a.env.Authority.Serving.Cert, a.env.Authority.Serving.Key)
	if err != nil {
		return nil, err
	}

	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}
	link := &Link{Config: rest.CopyConfig(a.Config), forward: proxy}

	link.server = httptest.NewUnstartedServer(http.HandlerFunc(link.serve))
	link.server.EnableHTTP2 = true
	link.server.Config.ErrorLog = quiet
	link.server.TLS = &tls.Config{Certificates: []tls.Certificate{serving}, MinVersion: tls.VersionTLS12}
	link.server.StartTLS()
	link.Config.Host = link.server.URL
	return link, nil
}

func (l *Link) serve(w http.ResponseWriter, r *http.Request) {
	// Cluster API's controllers share the kubeconfig, and are not under test.
	if !strings.HasPrefix(r.UserAgent(), "fleetwright") {
		l.forward.ServeHTTP(w, r)
		return
	}

	l.mu.Lock()
	fault := l.fault
	forward := l.forward
	readsIdentity := r.Method == http.MethodGet && r.URL.Path == "/api/v1/namespaces/kube-system"
	if readsIdentity && l.identity != "" {
		forward = withIdentity(l.forward, l.identity)
	}
	l.requests = append(l.requests, Request{
		Method: r.Method,
		Path:   r.URL.Path,
		Watch:  IsWatch(r),
		Token:  strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
	})
	l.mu.Unlock()

	if fault == nil {
		forward.ServeHTTP(w, r)
		return
	}
	fault(w, r, forward)
}

// SetIdentity has Fleetwright see another UID on the namespace kube-system, and so
// take the server for another cluster. That lets tests share an API server. "" shows the real UID.
func (l *Link) SetIdentity(uid types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.identity = uid
}

func withIdentity(forward http.Handler, uid types.UID) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		r.Header.Set("Accept", "application/json")
		forward.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.Code)

		var namespace corev1.Namespace
		err := json.Unmarshal(answer.Body.Bytes(), &namespace)
		if err != nil || answer.Code != http.StatusOK {
			_, _ = answer.Body.WriteTo(w)
			return
		}
		namespace.UID = uid
		_ = json.NewEncoder(w).Encode(namespace)
	})
}

// IsWatch reports whether r starts a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// SetFault decides what happens to new requests. Nil lets them through.
func (l *Link) SetFault(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault = fault
}

// Hang is the Fault of a server that accepts requests and never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// Cut drops every connection, and every request until SetFault is called.
func (l *Link) Cut() {
	l.SetFault(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	l.DropConnections()
}

// DropConnections ends the open connections, and with them the watches.
func (l *Link) DropConnections() { l.server.CloseClientConnections() }

// Requests returns Fleetwright's requests so far.
func (l *Link) Requests() []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests)
}

// Close stops the link.
func (l *Link) Close() { _ = l.server.Config.Close() }
