// Package device speaks HTTP to BMCs and sensors, and keeps their credentials from
// going anywhere else.
package device

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// MaxReplyBytes bounds one reply.
	MaxReplyBytes = 4 << 20
	maxRedirects  = 3
	// BMCs lock an account after a few refusals within minutes.
	firstLockout, longestLockout = 5 * time.Minute, time.Hour
)

// Client talks to one device, over one connection at a time and with no session.
type Client struct {
	Endpoint *url.URL
	// HTTP and Now can be replaced in tests.
	HTTP *http.Client
	Now  func() time.Time

	credentials *Credentials

	// refusal is repeated without asking until lockedUntil.
	refusal     error
	lockedUntil time.Time
	lockout     time.Duration
}

// NewClient makes no request. A Client is for one goroutine at a time.
func NewClient(o Options) (_ *Client, err error) {
	c := &Client{credentials: o.Credentials, Now: time.Now}
	if c.Endpoint, err = ParseEndpoint(o.Endpoint); err != nil {
		return nil, fmt.Errorf("endpoint: %w", err)
	}
	secure, err := TLSConfig(o.TLS)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	// The check is on the address that a name resolved to, just before it is dialled.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		allowed := func(network netip.Prefix) bool { return network.Contains(target.Addr().Unmap().WithZone("")) }
		if o.Credentials != nil && (err != nil || !slices.ContainsFunc(o.AllowedNetworks, allowed)) {
			return fmt.Errorf("%s is outside %s, so it gets no credentials", target.Addr(), cmp.Or(o.NetworksSetting, "allowedNetworks"))
		}
		return nil
	}}
	c.HTTP = &http.Client{
		// It uses no proxy, whose address would be the one that is checked.
		Transport: &http.Transport{
			DialContext: dialer.DialContext, TLSClientConfig: secure, MaxConnsPerHost: 1, TLSHandshakeTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(request *http.Request, earlier []*http.Request) error {
			if len(earlier) > maxRedirects || !c.IsOwn(request.URL) {
				return fmt.Errorf("it redirects to %s://%s: set the endpoint to that if it is the device", request.URL.Scheme, Clip(request.URL.Host))
			}
			return nil
		},
	}
	return c, nil
}

// IsOwn reports whether a link leads to this device.
func (c *Client) IsOwn(link *url.URL) bool {
	authority := func(u *url.URL) string {
		return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return authority(link) == authority(c.Endpoint)
}

// HangUp ends a poll. Thousands of idle TLS connections would cost more memory
// than all else, and a BMC allows only a few.
func (c *Client) HangUp() { c.HTTP.CloseIdleConnections() }

// ReplyError is a reply that is of no use, from a device that does answer.
type ReplyError struct {
	Path, Problem string
	Status        int
}

func (e *ReplyError) Error() string { return Clip(e.Path) + " " + e.Problem }

// Get decodes the JSON at a path, which may have a query. A field of an
// unexpected type is left empty, and spoils no other.
func (c *Client) Get(ctx context.Context, target *url.URL, into any) error {
	body, err := c.send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	var wrongType *json.UnmarshalTypeError
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), into); err != nil && !errors.As(err, &wrongType) {
		return &ReplyError{Path: target.Path, Problem: "did not answer with JSON"}
	}
	return nil
}

// Post sends JSON to a path, once.
func (c *Client) Post(ctx context.Context, target *url.URL, content []byte) error {
	_, err := c.send(ctx, http.MethodPost, target, content)
	return err
}

func (c *Client) send(ctx context.Context, method string, target *url.URL, content []byte) ([]byte, error) {
	if c.Now().Before(c.lockedUntil) {
		return nil, c.refusal
	}
	address := url.URL{Scheme: c.Endpoint.Scheme, Host: c.Endpoint.Host, Path: target.Path, RawPath: target.RawPath, RawQuery: target.RawQuery}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(content))
	if err != nil {
		return nil, &ReplyError{Path: target.Path, Problem: "is not a valid path"}
	}
	request.Header.Set("Accept", "application/json")
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.credentials != nil {
		request.SetBasicAuth(c.credentials.Username, c.credentials.Password)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, Explain(c.Endpoint.Host, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, c.refuse()
	case err != nil:
		return nil, Explain(c.Endpoint.Host, err)
	// A redirect can turn a POST into a GET, which does nothing.
	case response.Request.Method != method:
		return nil, &ReplyError{Path: target.Path, Problem: "redirects"}
	case response.StatusCode/100 != 2:
		return nil, &ReplyError{target.Path, fmt.Sprintf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)), response.StatusCode}
	case len(body) > MaxReplyBytes:
		return nil, &ReplyError{Path: target.Path, Problem: fmt.Sprintf("answered with more than %d MiB", MaxReplyBytes>>20)}
	}
	return body, nil
}

func (c *Client) refuse() error {
	if c.credentials == nil {
		return fmt.Errorf("%s answered 401 Unauthorized: it needs credentials", c.Endpoint.Host)
	}
	// A refusal long after the last starts afresh.
	if c.Now().Sub(c.lockedUntil) > longestLockout {
		c.lockout = 0
	}
	c.lockout = min(max(2*c.lockout, firstLockout), longestLockout)
	c.lockedUntil = c.Now().Add(c.lockout)
	c.refusal = fmt.Errorf("%s answered 401 Unauthorized: correct the credentials. They are tried less and less often, so as not to lock the account", c.Endpoint.Host)
	return c.refusal
}
