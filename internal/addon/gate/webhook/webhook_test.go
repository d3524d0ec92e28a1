package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

func TestAnswers(t *testing.T) {
	const pass, fail, unknown = v1alpha1.VerdictPass, v1alpha1.VerdictFail, v1alpha1.VerdictUnknown
	loopback := &egress.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	for _, c := range []struct {
		name     string
		status   int
		body     string
		verdict  v1alpha1.Verdict
		evidence string
	}{
		{"no body", 204, "", pass, "let wave canary start"},
		{"text", 200, "ok\n", pass, "start: ok"},
		{"JSON without a verdict", 200, `{"ticket":7,"message":{"a":1}}`, pass, "let wave canary start"},
		{"a pass", 200, `{"verdict":"Pass","message":"CHG-7"}`, pass, "CHG-7"},
		{"a refusal in the body", 200, "\uFEFF" + `{"verdict":"fail","message":"freeze"}`, fail, "says no: freeze"},
		{"no decision", 202, `{"verdict":"Unknown","message":"ask Tuesday"}`, unknown, "ask Tuesday"},
		{"a mistyped verdict", 200, `{"verdict":"Failed"}`, unknown, "not Pass, Fail or Unknown"},
		{"a verdict of another type", 200, `{"verdict":false}`, unknown, "not Pass, Fail or Unknown"},
		{"JSON beyond the limit", 200, `{"message":"` + strings.Repeat("a", egress.MaxBodyBytes) + `","verdict":"Fail"}`, unknown, "cut off"},
		{"a refusal", 409, "no\nticket", fail, "status 409: no ticket"},
		{"a refusal whose body passes", 403, `{"verdict":"Pass"}`, fail, "status 403"},
		{"a long refusal", 422, strings.Repeat("no ", 10000), fail, " ... "},
		{"a refusal that repeats the address", 412, "not for /path-s3cr3t", fail, "[redacted]"},
		{"a wrong signature", 401, "", unknown, "status 401"},
		{"a wrong address", 404, "no /path-s3cr3t", unknown, "status 404"},
		{"an error whose body refuses", 500, `{"verdict":"Fail"}`, unknown, "status 500"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer listener.Close()
			receiver, err := NewReceiver("hook", map[string][]byte{"address": []byte(listener.URL + "/path-s3cr3t\n"), "token": []byte("signing-key")}, loopback)
			g.Expect(err).NotTo(HaveOccurred())

			found := receiver.Ask(t.Context(), Question{ID: "1", Gate: "ticket", Wave: "canary"}, time.Unix(1e9, 0))
			g.Expect(found.Verdict).To(Equal(c.verdict), found.Evidence)
			g.Expect(found.Evidence).To(ContainSubstring(c.evidence))
			g.Expect(found.Evidence).NotTo(ContainSubstring("s3cr3t"))
		})
	}
}

func TestASecretWithoutASigningKeyIsRefused(t *testing.T) {
	_, err := NewReceiver("hook", map[string][]byte{"address": []byte("http://127.0.0.1:1")}, &egress.Guard{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("the key token")))
}
