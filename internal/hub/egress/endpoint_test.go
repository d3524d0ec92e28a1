package egress_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

var now = time.Unix(1800000000, 0)

func post(t *testing.T, address, token string) (egress.Response, error) {
	t.Helper()
	endpoint, err := egress.ParseEndpoint(map[string][]byte{"address": []byte(address), "token": []byte(token)})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(fmt.Sprintf("%+v", endpoint)).NotTo(ContainSubstring("127.0.0.1"))
	return endpoint.Post(t.Context(), loopbackGuard(), "id-1", []byte(`{"a":1}`), now)
}

func TestPostSigns(t *testing.T) {
	// printf 'id-1.1800000000.{"a":1}' | openssl dgst -sha256 -hmac a-signing-key -binary | base64
	const signature = "v1,vdx4jkaJqrsoDz3sxMa/MGwWkJy9zl1koujJltL99R8="
	g := NewWithT(t)
	requests := make(recorder, 9)
	address := serve(t, "127.0.0.1", requests)

	for _, token := range []string{"a-signing-key", "\uFEFFa-signing-key\r\n", "whsec_YS1zaWduaW5nLWtleQ==\n"} {
		g.Expect(post(t, "\uFEFF"+address+"\r\n", token)).To(HaveField("StatusCode", http.StatusOK))
		header := <-requests
		g.Expect(header.Get("Webhook-Id")).To(Equal("id-1"))
		g.Expect(header.Get("Webhook-Timestamp")).To(Equal("1800000000"))
		g.Expect(header.Get("Webhook-Signature")).To(Equal(signature), token)
	}
	g.Expect(post(t, address, "")).To(HaveField("StatusCode", http.StatusOK))
	g.Expect(<-requests).NotTo(HaveKey("Webhook-Signature"))
}

func TestPostKeepsItsBodyAndOriginOnARedirect(t *testing.T) {
	g := NewWithT(t)
	requests := make(recorder, 9)
	mux := http.NewServeMux()
	mux.Handle("/final", requests)
	mux.Handle("/found", http.RedirectHandler("/final", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(serve(t, "127.0.0.1", requests), http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/final", http.StatusPermanentRedirect))
	address := serve(t, "127.0.0.1", mux)

	g.Expect(post(t, address+"/found", "key")).Error().To(MatchError(ContainSubstring("drop the request's body")))
	g.Expect(post(t, address+"/away", "key")).Error().To(MatchError(ContainSubstring("another server")))
	g.Expect(requests).To(BeEmpty())
	g.Expect(post(t, address+"/moved", "key")).To(HaveField("StatusCode", http.StatusOK))
	g.Expect(<-requests).To(HaveKey("Webhook-Signature"))
}

func TestPostBoundsTheAnswer(t *testing.T) {
	g := NewWithT(t)
	waits := map[string]time.Duration{
		"30": 30 * time.Second, "4000000000": time.Hour, "-1": 0, "soon": 0,
		now.Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
	}
	for header, wait := range waits {
		response, err := post(t, serve(t, "127.0.0.1", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = w.Write(bytes.Repeat([]byte("x"), 3*egress.MaxBodyBytes))
		})), "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.StatusCode).To(Equal(http.StatusTooManyRequests))
		g.Expect(response.Body).To(HaveLen(egress.MaxBodyBytes))
		g.Expect(response.RetryAfter).To(Equal(wait), header)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	g := NewWithT(t)
	for key, value := range map[string]string{"address": "ftp://s3cret", "token": "whsec_s3cret!", "ca.crt": "s3cret"} {
		data := map[string][]byte{"address": []byte("http://127.0.0.1")}
		data[key] = []byte(value)
		g.Expect(egress.ParseEndpoint(data)).Error().To(MatchError(And(ContainSubstring(key), Not(ContainSubstring("s3cret")))))
	}
	g.Expect(egress.ParseEndpoint(nil)).Error().To(MatchError("the key address is missing or empty"))

	handlers := map[string]http.HandlerFunc{
		"it closed the connection without a full answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"it gave no valid HTTP answer": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/s3cret/%zz")
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
	}
	for want, handler := range handlers {
		address := strings.Replace(serve(t, "127.0.0.1", handler), "//", "//s3cret:s3cret@", 1) + "/s3cret?s3cret"
		g.Expect(post(t, address, "")).Error().To(MatchError(want))
	}
}
