package fence

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

var errFenced = errors.New("fenced")

func TestAClosedFenceStopsWritesAndNoReads(t *testing.T) {
	g := NewWithT(t)
	var arrived atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer server.Close()
	send := func(ctx context.Context, method string) error {
		request, err := http.NewRequestWithContext(ctx, method, server.URL, nil)
		g.Expect(err).NotTo(HaveOccurred())
		response, err := Wrap(server.Client().Transport).RoundTrip(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}

	closed := With(t.Context(), func() error { return errFenced })
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		g.Expect(send(closed, method)).To(MatchError(errFenced))
	}
	g.Expect(arrived.Load()).To(BeZero())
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
