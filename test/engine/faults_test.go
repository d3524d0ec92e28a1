package engine

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// faultKind is what happens to one request.
type faultKind int

const (
	// The request fails, and the engine goes on.
	failsBefore faultKind = iota + 1
	failsAfter
	// The manager dies: no further request gets out, and its memory is lost.
	crashesBefore
	crashesAfter
	// The request gets no answer, and reaches the API server some time later.
	timesOutAndArrivesLate
	crashesAndArrivesLate
)

var faultNames = map[faultKind]string{
	failsBefore:            "fails before",
	failsAfter:             "fails after",
	crashesBefore:          "crashes before",
	crashesAfter:           "crashes after",
	timesOutAndArrivesLate: "times out and arrives late",
	crashesAndArrivesLate:  "crashes and arrives late",
}

func (k faultKind) String() string { return faultNames[k] }

// fault fires at the nth request of a pass, or at its nth write.
type fault struct {
	kind       faultKind
	nth        int
	writesOnly bool
}

var noFault = fault{}

var errInjected = errors.New("injected failure")

// injector is the transport of one run of the manager.
type injector struct {
	next http.RoundTripper

	mu       sync.Mutex
	fault    fault
	requests int
	writes   int
	fired    bool
	crashed  bool
	// late has the write that is still on its way, if any.
	late *http.Request
}

func (in *injector) startPass(f fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fault = f
	in.requests = 0
	in.writes = 0
	in.fired = false
	in.late = nil
}

// kindFor counts a request, and returns its fault or 0. The watches and their lists are not a pass's requests.
func (in *injector) kindFor(request *http.Request) faultKind {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.crashed {
		return crashesBefore
	}
	if request.URL.Query().Get("labelSelector") == "fleetwright.dev/managed=true" {
		return 0
	}
	in.requests++
	isWrite := request.Method != http.MethodGet
	if isWrite {
		in.writes++
	}

	isDue := in.requests == in.fault.nth
	if in.fault.writesOnly {
		isDue = isWrite && in.writes == in.fault.nth
	}
	if !isDue {
		return 0
	}
	kind := in.fault.kind
	in.fired = true
	in.crashed = kind == crashesBefore || kind == crashesAfter || kind == crashesAndArrivesLate
	return kind
}

func (in *injector) RoundTrip(request *http.Request) (*http.Response, error) {
	kind := in.kindFor(request)
	// A request that has been sent takes effect, whatever becomes of the pass.
	if request.Method != http.MethodGet {
		request = request.WithContext(context.WithoutCancel(request.Context()))
	}
	switch kind {
	case failsBefore, crashesBefore:
		return nil, errInjected
	case failsAfter, crashesAfter:
		response, err := in.next.RoundTrip(request)
		if err == nil {
			_ = response.Body.Close()
		}
		return nil, errInjected
	case timesOutAndArrivesLate, crashesAndArrivesLate:
		in.holdBack(request)
		return nil, context.DeadlineExceeded
	}
	return in.next.RoundTrip(request)
}

// holdBack keeps a copy of a write, to be sent later.
func (in *injector) holdBack(request *http.Request) {
	if request.Method == http.MethodGet {
		return
	}
	body, _ := io.ReadAll(request.Body) // It is in memory.
	late := request.Clone(context.Background())
	late.Body = io.NopCloser(bytes.NewReader(body))
	in.mu.Lock()
	defer in.mu.Unlock()
	in.late = late
}
