// Package fence keeps a process from writing once it has lost the right to. A context carries the
// check, and each transport makes it just before a request is sent. Cancelling the context would
// not do: a process that was paused goes on for a moment before its timers fire.
package fence

import (
	"context"
	"net/http"
	"time"
)

type key struct{}

// With returns a context whose writes are sent only while check returns nil. It replaces an earlier check.
func With(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, key{}, check)
}

// WithTimeout is context.WithTimeout, with a timeout that also holds after a pause of the process.
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	deadline := time.Now().Add(timeout)
	ctx := With(parent, func() error {
		if HasPassed(deadline) {
			return context.DeadlineExceeded
		}
		return Check(parent)
	})
	return context.WithDeadline(ctx, deadline)
}

// HasPassed reports whether a deadline has passed by either of the process's clocks. The
// monotonic clock stands still while a machine is suspended, and the wall clock can be set back.
func HasPassed(deadline time.Time) bool {
	now := time.Now()
	return !now.Before(deadline) || !now.Round(0).Before(deadline)
}

// Check returns an error if nothing may be written under ctx. A context without a fence may write.
func Check(ctx context.Context) error {
	check, isFenced := ctx.Value(key{}).(func() error)
	if !isFenced {
		return nil
	}
	return check()
}

// CheckRequest returns an error, and closes the request's body, if the request is a write that may not be sent.
func CheckRequest(request *http.Request) error {
	if request.Method == http.MethodGet {
		return nil
	}
	err := Check(request.Context())
	if err != nil && request.Body != nil {
		_ = request.Body.Close()
	}
	return err
}
