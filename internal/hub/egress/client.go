package egress

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	// Timeout is how long a request may take, with its redirects and the body of its answer.
	Timeout = 15 * time.Second

	// maxSilence is how long an answer may take to begin, for a caller that allows more than Timeout.
	maxSilence = 30 * time.Second

	maxRedirects   = 5
	maxHeaderBytes = 64 << 10
	byteOrderMark  = "\uFEFF"
)

// Client returns a client that dials only what the guard allows. With a caBundle in PEM, it trusts
// only those authorities. It keeps no connection open, so it needs no closing. Its errors hold the
// URL: report them through Explain.
func (g *Guard) Client(caBundle []byte) (*http.Client, error) {
	roots, err := parseCABundle(caBundle)
	if err != nil {
		return nil, err
	}

	direct := newTransport(roots)
	direct.DialContext = g.Dialer().DialContext

	// The proxy is the operator's choice, so its own address is not checked.
	proxied := newTransport(roots)
	proxied.Proxy = g.Proxy
	if proxied.Proxy == nil {
		proxied.Proxy = http.ProxyFromEnvironment
	}
	proxied.OnProxyConnectResponse = checkTunnel

	return &http.Client{
		Transport:     &router{guard: g, direct: direct, proxied: proxied},
		CheckRedirect: checkRedirect,
		Timeout:       Timeout,
	}, nil
}

// Dialer returns a dialer that connects only to what the guard allows.
func (g *Guard) Dialer() *net.Dialer {
	return &net.Dialer{ControlContext: g.checkSocket, Timeout: Timeout}
}

// parseCABundle returns nil, which stands for the system's authorities, if the bundle is empty.
func parseCABundle(bundle []byte) (*x509.CertPool, error) {
	var roots *x509.CertPool
	bundle = bytes.TrimSpace(bytes.TrimPrefix(bundle, []byte(byteOrderMark)))
	if len(bundle) == 0 {
		return roots, nil
	}
	roots = x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, &explainedError{text: "the CA bundle holds no certificate in PEM"}
	}
	return roots, nil
}

func newTransport(roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    Timeout,
		ResponseHeaderTimeout:  maxSilence,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// checkSocket runs after the name is resolved, and before the socket connects.
func (g *Guard) checkSocket(ctx context.Context, _, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return &RefusedError{Class: "an address that is not an IP address"}
	}
	return g.Check(ctx, target.Addr())
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	return &explainedError{text: fmt.Sprintf("the manager's HTTPS_PROXY answered with status %d", response.StatusCode)}
}

// router sends each request, and each redirect, either directly or through the proxy.
type router struct {
	guard           *Guard
	direct, proxied *http.Transport
}

func (r *router) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := r.choose(request)
	if err == nil {
		return transport.RoundTrip(request)
	}
	if request.Body != nil {
		err = errors.Join(err, request.Body.Close())
	}
	return nil, err
}

func (r *router) choose(request *http.Request) (*http.Transport, error) {
	// Without TLS, nothing would show that a proxy has reached the host that was checked.
	if request.URL.Scheme != "https" {
		return r.direct, nil
	}
	proxy, err := r.proxied.Proxy(request)
	if err != nil {
		return nil, &explainedError{text: "the manager's HTTPS_PROXY is not valid", cause: err}
	}
	if proxy == nil {
		return r.direct, nil
	}
	return r.proxied, r.guard.checkProxied(request.Context(), strings.ToLower(request.URL.Hostname()))
}

// checkRedirect lets a read go to another origin without its headers. Any other request must
// keep its origin and its method.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	previous := via[len(via)-1]
	isRead := first.Method == http.MethodGet || first.Method == http.MethodHead
	leavesOrigin := next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host)
	dropsTLS := previous.URL.Scheme == "https" && next.URL.Scheme != "https"

	switch {
	case len(via) > maxRedirects:
		return &explainedError{text: fmt.Sprintf("it redirects more than %d times", maxRedirects)}
	case dropsTLS:
		return &explainedError{text: "it redirects from HTTPS to HTTP"}
	case next.Method != first.Method:
		return &explainedError{text: "it answers with a redirect that would drop the request's body. Use the final address"}
	case leavesOrigin && !isRead:
		return &explainedError{text: "it redirects to another server. Use the final address"}
	}
	if leavesOrigin {
		next.Header = http.Header{"Accept": first.Header.Values("Accept")} //nolint:gosec // Accept is no credential.
	}
	return nil
}
