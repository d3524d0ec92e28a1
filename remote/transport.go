package remote

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/fleetwright/fleetwright/internal/common/fence"
	"github.com/fleetwright/fleetwright/remote/informer"
)

// placeholderHost is the address that every client is given, and that the transport
// replaces with the real address. client-go keeps metric series for each host that it
// has seen, and would leak the series of deleted clusters.
const placeholderHost = "https://workload-cluster"

// clientConfig returns the config for a client that uses a transport.
func clientConfig() *rest.Config {
	return &rest.Config{
		Host: placeholderHost,
		QPS:  -1,
		// A server's warnings may quote a Secret, and would end up in the log.
		WarningHandler: rest.NoWarnings{},
	}
}

// transport carries every request of one connection. Its credentials can be
// replaced while watches stay open.
type transport struct {
	// ctx ends with the connection, and ends every request with it.
	ctx      context.Context
	timeout  time.Duration
	dialer   *connrotation.Dialer
	endpoint *url.URL
	// requestFailed, which may be nil, is notified when a request gets no answer or a 401.
	requestFailed chan<- struct{}
	credentials   atomic.Pointer[credentials]
}

// credentials are the round trippers for one version of a kubeconfig.
type credentials struct {
	config *rest.Config
	// base holds the TCP connections and the client certificate.
	base *http.Transport
	// authenticated wraps base, and adds the token or the password.
	authenticated http.RoundTripper
}

func newTransport(ctx context.Context, config *rest.Config, timeout time.Duration, requestFailed chan<- struct{}) (*transport, error) {
	endpoint, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}

	dialer := &net.Dialer{Timeout: timeout, KeepAlive: 30 * time.Second}
	t := &transport{
		ctx:           ctx,
		timeout:       timeout,
		dialer:        connrotation.NewDialer(dialer.DialContext),
		endpoint:      endpoint,
		requestFailed: requestFailed,
	}
	context.AfterFunc(ctx, t.dialer.CloseAll)
	if err := t.setCredentials(config); err != nil {
		return nil, err
	}
	return t, nil
}

// httpClient returns a client that uses this transport, and follows no redirect.
func (t *transport) httpClient() *http.Client {
	return &http.Client{
		Transport:     t,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// hasSameRoute reports whether config names the same server and proxy as this transport.
func (t *transport) hasSameRoute(config *rest.Config) bool {
	return routeOf(config) == routeOf(t.credentials.Load().config)
}

func routeOf(config *rest.Config) string {
	route := strings.TrimRight(config.Host, "/")
	if config.Proxy != nil {
		proxy, _ := config.Proxy(nil) // A kubeconfig's proxy is one fixed URL.
		route += " via " + proxy.String()
	}
	return route
}

// setCredentials makes new requests authenticate as config says. A new token keeps the TCP
// connections. A new certificate needs new connections, and the old connections close when idle.
func (t *transport) setCredentials(config *rest.Config) error {
	previous := t.credentials.Load()
	base, err := t.baseFor(config, previous)
	if err != nil {
		return err
	}
	authenticated, err := rest.HTTPWrappersForConfig(config, base)
	if err != nil {
		return err
	}

	t.credentials.Store(&credentials{config: config, base: base, authenticated: authenticated})
	if previous != nil && previous.base != base {
		previous.base.CloseIdleConnections()
	}
	return nil
}

// baseFor returns the previous base transport if the TLS settings are unchanged, or else a new transport.
func (t *transport) baseFor(config *rest.Config, previous *credentials) (*http.Transport, error) {
	if previous != nil && reflect.DeepEqual(previous.config.TLSClientConfig, config.TLSClientConfig) {
		return previous.base, nil
	}

	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	return utilnet.SetTransportDefaults(&http.Transport{
		Proxy:                  config.Proxy,
		OnProxyConnectResponse: checkConnectResponse,
		DialContext:            t.dialer.DialContext,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    t.timeout,
		MaxIdleConnsPerHost:    25,
	}), nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := fence.CheckRequest(request); err != nil {
		return nil, err
	}
	ctx, cancel := t.requestContext(request)
	request = request.Clone(ctx)
	request.Host = ""
	request.URL.Scheme = t.endpoint.Scheme
	request.URL.Host = t.endpoint.Host
	request.URL.Path = strings.TrimRight(t.endpoint.Path, "/") + request.URL.Path
	request.URL.RawPath = ""
	request.Header.Set("User-Agent", "fleetwright")

	response, err := t.credentials.Load().roundTrip(request)
	if err != nil {
		canceled := errors.Is(ctx.Err(), context.Canceled)
		if !canceled {
			notify(t.requestFailed)
		}
		cancel()
		return nil, err
	}

	if response.StatusCode == http.StatusUnauthorized {
		notify(t.requestFailed)
	}
	response.Body = responseBody{ReadCloser: response.Body, contentType: response.Header.Get("Content-Type"), cancel: cancel}
	return response, nil
}

func (c *credentials) roundTrip(request *http.Request) (*http.Response, error) {
	// The proxy comes from the kubeconfig or, if that names no proxy, from the environment.
	proxy, err := c.base.Proxy(request)
	if err != nil || proxy == nil {
		return c.authenticated.RoundTrip(request)
	}
	return roundTripThrough(proxy, c.authenticated, request)
}

// requestContext returns a context that ends with the request's context or with the connection.
// It adds the timeout, unless the request is a watch or has a deadline of its own.
func (t *transport) requestContext(request *http.Request) (context.Context, context.CancelFunc) {
	_, hasDeadline := request.Context().Deadline()
	isWatch := request.URL.Query().Get("watch") == "true"

	var ctx context.Context
	var cancel context.CancelFunc
	if hasDeadline || isWatch {
		ctx, cancel = context.WithCancel(request.Context())
	} else {
		ctx, cancel = context.WithTimeout(request.Context(), t.timeout)
	}

	detach := context.AfterFunc(t.ctx, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

// responseBody ends its request's context when it is closed. It also carries the
// Content-Type to the informers, since client-go's Stream returns only the body.
type responseBody struct {
	io.ReadCloser
	contentType string
	cancel      context.CancelFunc
}

var _ informer.ResponseBody = responseBody{}

func (b responseBody) ContentType() string {
	return b.contentType
}

func (b responseBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
