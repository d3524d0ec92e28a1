package gate_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// endpoint is a server on loopback that gives a set answer, and records its requests.
type endpoint struct {
	*httptest.Server

	mu       sync.Mutex
	status   int
	body     string
	received []received
}

type received struct {
	Header http.Header
	Query  string
	Body   string
}

func newEndpoint(t *testing.T, status int, body string) *endpoint {
	e := &endpoint{status: status, body: body}
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := e.record(r)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) record(r *http.Request) (status int, body string) {
	sent, _ := io.ReadAll(r.Body)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.received = append(e.received, received{Header: r.Header, Query: r.URL.Query().Get("query"), Body: string(sent)})
	return e.status, e.body
}

// answer makes the endpoint succeed with this body.
func (e *endpoint) answer(body string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status = http.StatusOK
	e.body = body
}

func (e *endpoint) requests() []received {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.received)
}

func (e *endpoint) count() int { return len(e.requests()) }
