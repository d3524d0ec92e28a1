package fence

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

var errFenced = errors.New("fenced")

func TestAClosedFenceStopsWritesAndNoReads(t *testing.T) {
	g := NewWithT(t)
	send := func(ctx context.Context, method string) error {
		return CheckRequest(httptest.NewRequestWithContext(ctx, method, "/", nil))
	}

	closed := With(t.Context(), func() error { return errFenced })
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		g.Expect(send(closed, method)).To(MatchError(errFenced))
	}
	g.Expect(send(closed, http.MethodGet)).To(Succeed())
	g.Expect(send(t.Context(), http.MethodPost)).To(Succeed())
	g.Expect(send(With(closed, func() error { return nil }), http.MethodPost)).To(Succeed())
}

func TestATimeoutAddsToTheFence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var outer error
		ctx, cancel := WithTimeout(With(t.Context(), func() error { return outer }), time.Second)
		defer cancel()
		g.Expect(Check(ctx)).To(Succeed())

		outer = errFenced
		g.Expect(Check(ctx)).To(MatchError(errFenced))
		outer = nil
		time.Sleep(2 * time.Second)
		g.Expect(Check(ctx)).To(MatchError(context.DeadlineExceeded))
	})
}
