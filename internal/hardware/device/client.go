// Package device speaks HTTP to BMCs and sensors, and keeps their credentials from
// going anywhere else.
package device

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fleetwright/fleetwright/internal/common/fence"
)

const (
	// MaxReplyBytes bounds one reply.
	MaxReplyBytes = 4 << 20
	maxRedirects  = 3

	byteOrderMark = "\uFEFF"
)

// Client talks to one device, over one connection at a time and with no session.
// It is not safe for concurrent use.
type Client struct {
	Endpoint *url.URL
	// HTTP and Now can be replaced in tests.
	HTTP *http.Client
	Now  func() time.Time

	credentials     *Credentials
	allowsLegacyTLS bool
	login           login
	accounts        *Accounts
}

// Reply is a successful reply.
type Reply struct {
	Status int
	// Location is the header of that name.
	Location string
	body     []byte
}

// Decode reports whether the body is JSON. A field of an unexpected type is left empty,
// and the other fields are still decoded.
func (r *Reply) Decode(into any) bool {
	return decode(r.body, into)
}

func decode(body []byte, into any) bool {
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte(byteOrderMark)), into)
	return err == nil || errors.As(err, new(*json.UnmarshalTypeError))
}

// NewClient checks the options and returns a Client. It makes no request.
func NewClient(options Options) (*Client, error) {
	endpoint, err := ParseEndpoint(options.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("endpoint: %w", err)
	}
	tlsConfig, err := TLSConfig(options.TLS)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	if options.TLS.Fingerprint != "" && endpoint.Scheme != "https" {
		return nil, errors.New("tls: a fingerprint needs an https endpoint, since plain HTTP has no certificate to check")
	}

	// Control sees the address that a name resolved to, just before it is dialled.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		return options.checkAddress(address)
	}}
	c := &Client{
		Endpoint:        endpoint,
		Now:             time.Now,
		credentials:     options.Credentials,
		allowsLegacyTLS: options.TLS.AllowLegacy,
		accounts:        cmp.Or(options.Accounts, &Accounts{}),
	}
	c.HTTP = &http.Client{
		// The transport uses no proxy, or the proxy's address would be checked instead of the device's.
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSClientConfig:        tlsConfig,
			MaxConnsPerHost:        1,
			TLSHandshakeTimeout:    30 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: c.checkRedirect,
	}
	return c, nil
}

func (c *Client) checkRedirect(request *http.Request, earlier []*http.Request) error {
	if len(earlier) <= maxRedirects && c.IsSameOrigin(request.URL) {
		return nil
	}
	return fmt.Errorf("it redirects to %s://%s: set the endpoint to that if it is the device", request.URL.Scheme, Clip(request.URL.Host))
}

// IsSameOrigin reports whether a link has this device's scheme, host and port.
func (c *Client) IsSameOrigin(link *url.URL) bool {
	return origin(link) == origin(c.Endpoint)
}

// PathPrefix returns the path under which the endpoint serves /redfish, as a proxy for several BMCs may.
func (c *Client) PathPrefix() string {
	prefix, _, _ := strings.Cut(c.Endpoint.Path, "/redfish")
	return prefix
}

// origin returns a URL's scheme and host, without a default port.
func origin(link *url.URL) string {
	host := strings.ToLower(link.Host)
	switch link.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return link.Scheme + "://" + host
}

// Disconnect closes the connection, and is called after each poll. Thousands of idle
// TLS connections would cost more memory than everything else, and a BMC allows only a few.
func (c *Client) Disconnect() {
	c.HTTP.CloseIdleConnections()
}

// Get decodes the JSON at the target's path and query, as Reply.Decode does.
func (c *Client) Get(ctx context.Context, target *url.URL, into any) error {
	reply, err := c.Send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	if !reply.Decode(into) {
		return &ReplyError{Path: target.Path, Problem: "did not answer with JSON"}
	}
	return nil
}

// Send makes one request to the target's path and query, and does not retry. content is JSON, or nil.
func (c *Client) Send(ctx context.Context, method string, target *url.URL, content []byte) (*Reply, error) {
	if c.mustWaitToLogIn() {
		return nil, c.loginError()
	}

	request, err := c.newRequest(ctx, method, target, content)
	if err != nil {
		return nil, &ReplyError{Path: target.Path, Problem: "is not a valid path"}
	}
	response, err := c.do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()

	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	status := response.StatusCode
	switch {
	case response.Request.Method != method:
		// A redirect can turn a POST into a GET, whose answer says nothing about the POST.
		return nil, &ReplyError{Path: target.Path, Problem: "redirects"}
	case status == http.StatusUnauthorized:
		c.recordRefusedLogin(method, target.Path, c.Quote(parseMessages(body)))
		return nil, c.loginError()
	case err != nil:
		return nil, Explain(c.Endpoint.Host, err)
	case status < http.StatusOK || status >= http.StatusMultipleChoices:
		return nil, c.statusError(target.Path, status, body)
	case len(body) > MaxReplyBytes:
		return nil, &ReplyError{Path: target.Path, Problem: fmt.Sprintf("answered with more than %d MiB", MaxReplyBytes>>20)}
	}

	c.recordAcceptedLogin(method, target.Path)
	return &Reply{Status: status, Location: response.Header.Get("Location"), body: body}, nil
}

// do sends a request. Its error is an UnsentError if the device cannot have seen the request.
func (c *Client) do(request *http.Request) (*http.Response, error) {
	if err := fence.CheckRequest(request); err != nil {
		return nil, UnsentError{err}
	}
	var connected, handshakeFailed atomic.Bool
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn:          func(httptrace.GotConnInfo) { connected.Store(true) },
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { handshakeFailed.Store(err != nil) },
	})
	response, err := c.HTTP.Do(request.WithContext(ctx))
	if err == nil {
		return response, nil
	}

	explained := Explain(c.Endpoint.Host, err)
	if handshakeFailed.Load() {
		explained = fmt.Errorf("%w%s", explained, handshakeAdvice(err, c.allowsLegacyTLS))
	}
	if connected.Load() {
		return nil, explained
	}
	return nil, UnsentError{explained}
}

func (c *Client) statusError(path string, status int, body []byte) error {
	messages := parseMessages(body)
	problem := fmt.Sprintf("answered %d %s", status, http.StatusText(status))
	if len(messages) > 0 {
		problem += ": " + c.Quote(messages)
	}
	return &ReplyError{Path: path, Problem: problem, Status: status, Messages: messages}
}

// newRequest addresses the device's own host, whichever host the target names.
func (c *Client) newRequest(ctx context.Context, method string, target *url.URL, content []byte) (*http.Request, error) {
	address := url.URL{
		Scheme:   c.Endpoint.Scheme,
		Host:     c.Endpoint.Host,
		Path:     target.Path,
		RawPath:  target.RawPath,
		RawQuery: target.RawQuery,
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(content))
	if err != nil {
		return nil, err
	}

	request.Header.Set("Accept", "application/json")
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.credentials != nil {
		request.SetBasicAuth(c.credentials.Username, c.credentials.Password)
	}
	return request, nil
}
