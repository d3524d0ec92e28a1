package remote

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pkg/errors"
)

const loginRejected = "it does not accept the user name and password"

// proxyError is a request that failed before the proxy had opened a tunnel. It
// keeps neither the proxy's credentials nor the proxy's own words, which may quote them.
type proxyError struct {
	// proxy is the scheme and the host.
	proxy string
	fault string
}

func (e *proxyError) Error() string { return fmt.Sprintf("the proxy %s fails: %s", e.proxy, e.fault) }

func newProxyError(proxy *url.URL, err error) *proxyError {
	return &proxyError{proxy: proxy.Scheme + "://" + proxy.Host, fault: explainProxyFault(err)}
}

func explainProxyFault(err error) string {
	var refused connectRefusal
	if errors.As(err, &refused) {
		return refused.Error()
	}

	// The SOCKS client of net/http has no error types.
	var socks *net.OpError
	if errors.As(err, &socks) && socks.Op == "socks connect" {
		reply, isReply := strings.CutPrefix(socks.Err.Error(), "unknown error ")
		switch {
		case isReply:
			return fmt.Sprintf("it opens no tunnel to the API server (%s)", reply)
		case strings.Contains(reply, "authentication"):
			return loginRejected
		}
	}
	return Explain(err)
}

// connectRefusal is the status with which a proxy has refused a CONNECT.
type connectRefusal int

func (status connectRefusal) Error() string {
	if status == http.StatusProxyAuthRequired {
		return loginRejected
	}
	return fmt.Sprintf("it opens no tunnel to the API server (HTTP status %d)", int(status))
}

func checkConnectResponse(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return connectRefusal(response.StatusCode)
	}
	return nil
}

// roundTripThrough sends a request that goes through a proxy. A timeout or a
// broken connection does not say who is at fault, so it traces how far the request got.
func roundTripThrough(proxy *url.URL, next http.RoundTripper, request *http.Request) (*http.Response, error) {
	// The handshake with the API server starts once the tunnel is open. An HTTPS proxy has its own handshake before that.
	handshakesToServer := int32(1)
	if proxy.Scheme == "https" {
		handshakesToServer = 2
	}
	var handshakesLeft atomic.Int32
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn:           func(string) { handshakesLeft.Store(handshakesToServer) },
		TLSHandshakeStart: func() { handshakesLeft.Add(-1) },
		GotConn:           func(httptrace.GotConnInfo) { handshakesLeft.Store(0) },
	})

	response, err := next.RoundTrip(request.WithContext(ctx))
	noTunnel := handshakesLeft.Load() > 0
	canceled := errors.Is(ctx.Err(), context.Canceled)
	if err != nil && noTunnel && !canceled {
		return nil, newProxyError(proxy, err)
	}
	return response, err
}

// isProxyURL reports whether a proxy-url can be used. It refuses a URL whose password has an
// unescaped "/", "?" or "#", since a part of that password would be dialled and shown
// as the proxy's address.
func isProxyURL(text string) bool {
	proxy, err := url.Parse(text)
	if err != nil {
		return false
	}
	knownScheme := slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme)
	splitPassword := strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@")
	return knownScheme && proxy.Hostname() != "" && !splitPassword
}
