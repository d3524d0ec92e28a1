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
)

// placeholderHost is the address that every client is given; the transport puts
// the real one in. client-go keeps metric series for each host it has seen, and
// would leak those of deleted clusters.
const placeholderHost = "https://workload-cluster"

// transport carries every request of one connection. Its credentials can be
// replaced while watches stay open.
type transport struct {
	// ctx ends with the connection, and ends every request with it.
	ctx      context.Context
	timeout  time.Duration
	dialer   *connrotation.Dialer
	endpoint *url.URL
	// suspect is nudged when a request gets no answer.
	suspect chan<- struct{}
	current atomic.Pointer[credentials]
}

type credentials struct {
	config        *rest.Config
	base          *http.Transport
	authenticated http.RoundTripper
}

func newTransport(ctx context.Context, config *rest.Config, timeout time.Duration, suspect chan<- struct{}) (*transport, error) {
	endpoint, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: timeout, KeepAlive: 30 * time.Second}
	t := &transport{ctx: ctx, timeout: timeout, dialer: connrotation.NewDialer(dialer.DialContext), endpoint: endpoint, suspect: suspect}
	context.AfterFunc(ctx, t.dialer.CloseAll)
	return t, t.use(config)
}

// leadsTo reports whether config takes the same route as this transport.
func (t *transport) leadsTo(config *rest.Config) bool {
	route := func(config *rest.Config) string {
		route := strings.TrimRight(config.Host, "/")
		if config.Proxy != nil {
			proxy, _ := config.Proxy(nil) // A kubeconfig's proxy is one fixed URL.
			route += " via " + proxy.String()
		}
		return route
	}
	return route(config) == route(t.current.Load().config)
}

// use has new requests authenticate as config says. A new token keeps the TCP
// connections; a new certificate needs new ones, and the old close when idle.
func (t *transport) use(config *rest.Config) error {
	next, previous := &credentials{config: config}, t.current.Load()
	if previous != nil && reflect.DeepEqual(previous.config.TLSClientConfig, config.TLSClientConfig) {
		next.base = previous.base
	} else {
		tlsConfig, err := rest.TLSConfigFor(config)
		if err != nil {
			return err
		}
		next.base = utilnet.SetTransportDefaults(&http.Transport{
			Proxy: config.Proxy, DialContext: t.dialer.DialContext, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: t.timeout, MaxIdleConnsPerHost: 25,
			OnProxyConnectResponse: checkConnectResponse,
		})
	}
	var err error
	if next.authenticated, err = rest.HTTPWrappersForConfig(config, next.base); err != nil {
		return err
	}
	t.current.Store(next)
	if previous != nil && previous.base != next.base {
		previous.base.CloseIdleConnections()
	}
	return nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, finish := t.bound(request)
	request = request.Clone(ctx)
	request.Host = ""
	request.URL.Scheme, request.URL.Host = t.endpoint.Scheme, t.endpoint.Host
	request.URL.Path, request.URL.RawPath = strings.TrimRight(t.endpoint.Path, "/")+request.URL.Path, ""
	request.Header.Set("User-Agent", "fleetwright")
	response, err := t.current.Load().roundTrip(request)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			nudge(t.suspect)
		}
		finish()
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized {
		nudge(t.suspect)
	}
	response.Body = finishingBody{response.Body, finish}
	return response, nil
}

func (c *credentials) roundTrip(request *http.Request) (*http.Response, error) {
	// The proxy is the kubeconfig's or, if that has none, the environment's.
	proxy, err := c.base.Proxy(request)
	if err != nil || proxy == nil {
		return c.authenticated.RoundTrip(request)
	}
	return roundTripThrough(proxy, c.authenticated, request)
}

// bound ties a request to the connection's life, and gives it the timeout
// unless it is a watch or has a deadline of its own.
func (t *transport) bound(request *http.Request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(request.Context())
	release := context.AfterFunc(t.ctx, cancel)
	finish := func() {
		release()
		cancel()
	}
	if _, bounded := ctx.Deadline(); bounded || request.URL.Query().Get("watch") == "true" {
		return ctx, finish
	}
	ctx, cancelTimer := context.WithTimeout(ctx, t.timeout)
	return ctx, func() {
		finish()
		cancelTimer()
	}
}

type finishingBody struct {
	io.ReadCloser
	finish func()
}

func (b finishingBody) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}
