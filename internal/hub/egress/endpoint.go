package egress

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/internal/common/version"
)

// The keys of a Secret that describes an Endpoint.
const (
	AddressKey = "address"
	TokenKey   = "token"
	CAKey      = "ca.crt"
)

const (
	// MaxBodyBytes is how much of an answer Post reads.
	MaxBodyBytes = 64 << 10
	// maxRetryAfter limits the wait that a server can ask for.
	maxRetryAfter = time.Hour
	// encodedKeyPrefix marks a key in base64, as Standard Webhooks writes it.
	encodedKeyPrefix = "whsec_"
)

// Endpoint is a receiver of JSON. All of it is secret.
type Endpoint struct {
	address  string
	key      []byte
	caBundle []byte
}

// Response is a receiver's answer.
type Response struct {
	StatusCode int
	// Body has the first MaxBodyBytes of the answer.
	Body []byte
	// RetryAfter is the wait that the receiver asks for, up to an hour. It is zero if it asks for none.
	RetryAfter time.Duration
}

// ParseEndpoint reads a Secret's data. Its errors name the key, and quote no value.
func ParseEndpoint(data map[string][]byte) (Endpoint, error) {
	address := clean(data[AddressKey])
	if address == "" {
		return Endpoint{}, fmt.Errorf("the key %s is missing or empty", AddressKey)
	}
	parsed, err := url.Parse(address)
	isHTTP := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != ""
	if !isHTTP {
		return Endpoint{}, fmt.Errorf("the key %s must hold one URL that starts with https:// or http://", AddressKey)
	}

	key, err := parseKey(clean(data[TokenKey]))
	if err != nil {
		return Endpoint{}, err
	}
	if _, err := parseCABundle(data[CAKey]); err != nil {
		return Endpoint{}, fmt.Errorf("the key %s holds no certificate in PEM", CAKey)
	}
	return Endpoint{address: address, key: key, caBundle: data[CAKey]}, nil
}

func clean(value []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(value), byteOrderMark))
}

func parseKey(token string) ([]byte, error) {
	encoded, isEncoded := strings.CutPrefix(token, encodedKeyPrefix)
	if !isEncoded {
		return []byte(token), nil
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || len(key) == 0 {
		return nil, fmt.Errorf("the key %s starts with %s, so the rest of it must be base64", TokenKey, encodedKeyPrefix)
	}
	return key, nil
}

// Signs reports whether the Secret had a token. Without a token, Post sends no signature.
func (e Endpoint) Signs() bool { return len(e.key) > 0 }

// String keeps the address and the key out of logs.
func (e Endpoint) String() string { return "an endpoint from a Secret" }

// Post sends JSON with the headers of Standard Webhooks. The id must stay the same when a message
// is sent again, and have no dot. Any answer is a Response, whatever its status code. An error's
// text is what Explain returns.
func (e Endpoint) Post(ctx context.Context, guard *Guard, id string, body []byte, now time.Time) (Response, error) {
	if strings.Contains(id, ".") {
		return Response{}, errors.New("the id of a webhook's message must have no dot")
	}
	response, err := e.post(ctx, guard, id, body, now)
	if err != nil {
		return Response{}, &explainedError{text: Explain(err), cause: err}
	}
	return response, nil
}

func (e Endpoint) post(ctx context.Context, guard *Guard, id string, body []byte, now time.Time) (Response, error) {
	client, err := guard.Client(e.caBundle)
	if err != nil {
		return Response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address, bytes.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "fleetwright/"+version.String())
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	if e.Signs() {
		request.Header.Set("Webhook-Signature", e.sign(id, timestamp, body))
	}

	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, MaxBodyBytes))
	if err != nil {
		return Response{}, err
	}
	return Response{StatusCode: response.StatusCode, Body: answer, RetryAfter: RetryAfter(response.Header, now)}, nil
}

func (e Endpoint) sign(id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, e.key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// RetryAfter reads the header Retry-After, which has either seconds or a date.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), maxRetryAfter)
	}
	return 0
}
