// Package device speaks HTTP to BMCs and sensors, and keeps their credentials from
// going anywhere else.
package device

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	// MaxReplyBytes bounds one reply.
	MaxReplyBytes = 4 << 20
	maxRedirects  = 3

	// BMCs lock an account after a few refused logins within minutes, so a refused
	// login is retried with this backoff.
	minLoginBackoff = 5 * time.Minute
	maxLoginBackoff = time.Hour

	byteOrderMark = "\uFEFF"
)

// Client talks to one device, over one connection at a time and with no session.
// It is not safe for concurrent use.
type Client struct {
	Endpoint *url.URL
	// HTTP and Now can be replaced in tests.
	HTTP *http.Client
	Now  func() time.Time

	credentials *Credentials

	// Until nextLoginAt, every request fails with loginErr and is not sent.
	loginErr     error
	nextLoginAt  time.Time
	loginBackoff time.Duration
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

	// Control sees the address that a name resolved to, just before it is dialled.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		return options.checkAddress(address)
	}}
	c := &Client{Endpoint: endpoint, Now: time.Now, credentials: options.Credentials}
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

// Get decodes the JSON at the target's path and query. A field of an unexpected type
// is left empty, and the other fields are still decoded.
func (c *Client) Get(ctx context.Context, target *url.URL, into any) error {
	body, err := c.send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}

	err = json.Unmarshal(bytes.TrimPrefix(body, []byte(byteOrderMark)), into)
	wrongType := errors.As(err, new(*json.UnmarshalTypeError))
	if err != nil && !wrongType {
		return &ReplyError{Path: target.Path, Problem: "did not answer with JSON"}
	}
	return nil
}

// Post sends JSON to the target's path, and does not retry.
func (c *Client) Post(ctx context.Context, target *url.URL, content []byte) error {
	_, err := c.send(ctx, http.MethodPost, target, content)
	return err
}

func (c *Client) send(ctx context.Context, method string, target *url.URL, content []byte) ([]byte, error) {
	if c.Now().Before(c.nextLoginAt) {
		return nil, c.loginErr
	}

	request, err := c.newRequest(ctx, method, target, content)
	if err != nil {
		return nil, &ReplyError{Path: target.Path, Problem: "is not a valid path"}
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, Explain(c.Endpoint.Host, err)
	}
	defer func() { _ = response.Body.Close() }()

	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	status := response.StatusCode
	switch {
	case status == http.StatusUnauthorized:
		return nil, c.recordRefusedLogin()
	case err != nil:
		return nil, Explain(c.Endpoint.Host, err)
	case response.Request.Method != method:
		// A redirect can turn a POST into a GET, which does nothing.
		return nil, &ReplyError{Path: target.Path, Problem: "redirects"}
	case status < http.StatusOK || status >= http.StatusMultipleChoices:
		problem := fmt.Sprintf("answered %d %s", status, http.StatusText(status))
		return nil, &ReplyError{Path: target.Path, Problem: problem, Status: status}
	case len(body) > MaxReplyBytes:
		return nil, &ReplyError{Path: target.Path, Problem: fmt.Sprintf("answered with more than %d MiB", MaxReplyBytes>>20)}
	}
	return body, nil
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

// recordRefusedLogin lengthens the login backoff, and returns the error to report.
func (c *Client) recordRefusedLogin() error {
	if c.credentials == nil {
		return fmt.Errorf("%s answered 401 Unauthorized: it needs credentials", c.Endpoint.Host)
	}

	// A refusal long after the previous refusal starts the backoff again.
	if c.Now().Sub(c.nextLoginAt) > maxLoginBackoff {
		c.loginBackoff = 0
	}
	c.loginBackoff = min(max(2*c.loginBackoff, minLoginBackoff), maxLoginBackoff)
	c.nextLoginAt = c.Now().Add(c.loginBackoff)
	c.loginErr = fmt.Errorf("%s answered 401 Unauthorized: correct the credentials. "+
		"They are tried less and less often, so as not to lock the account", c.Endpoint.Host)
	return c.loginErr
}
