package prometheus

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/promql"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

var (
	loopback = &egress.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	bounds   = promql.Bounds{Min: 1, Max: 5}
)

func result(resultType, value string) string {
	return fmt.Sprintf(`{"status":"success","data":{"resultType":%q,"result":%s}}`, resultType, value)
}

func vector(values ...string) string {
	var samples []string
	for i, value := range values {
		samples = append(samples, fmt.Sprintf(`{"metric":{"pod":"p%d"},"value":[1.5,%q]}`, i, value))
	}
	return result("vector", "["+strings.Join(samples, ",")+"]")
}

func with(field, body string) string { return "{" + field + "," + body[1:] }

func TestReplies(t *testing.T) {
	const pass, fail, unknown = v1alpha1.VerdictPass, v1alpha1.VerdictFail, v1alpha1.VerdictUnknown
	for _, c := range []struct {
		name     string
		status   int
		body     string
		verdict  v1alpha1.Verdict
		evidence string
	}{
		{"values on the bounds", 200, vector("1", "5"), pass, "2 values from 1 to 5"},
		{"a scalar", 200, result("scalar", `[1.5,"2"]`), pass, "gave 2,"},
		{"too high", 200, vector("2", "9", "6"), fail, `9 for {pod="p1"}, which is above the max of 5`},
		{"too low", 200, vector("0.5"), fail, "below the min of 1"},
		{"infinity", 200, vector("+Inf"), fail, "+Inf"},
		{"a bad value beside NaN", 200, vector("NaN", "6"), fail, "above"},
		{"a good value beside NaN", 200, vector("2", "NaN"), unknown, "NaN"},
		{"NaN", 200, result("scalar", `[1.5,"NaN"]`), unknown, "NaN"},
		{"no series", 200, vector(), unknown, "empty"},
		{"a null scalar", 200, result("scalar", "null"), unknown, "must give a scalar"},
		{"a range", 200, result("matrix", "[]"), unknown, `"matrix"`},
		{"a histogram", 200, result("vector", `[{"metric":{},"histogram":[1,{"count":"1"}]}]`), unknown, "histogram"},
		{"a partial response", 200, with(`"warnings":["store b is down"]`, vector("9")), unknown, "store b is down"},
		{"VictoriaMetrics' partial response", 200, with(`"isPartial":true`, vector("2")), unknown, "only a part"},
		{"advice on style", 200, with(`"warnings":["PromQL info: not a counter"]`, vector("2")), pass, "gave 2"},
		{"a bad query", 400, `{"status":"error","error":"1:4: parse error"}`, unknown, "parse error"},
		{"an error that repeats the token", 500, `{"status":"error","error":"no tenant for s3cr3t-token"}`, unknown, "no tenant for [redacted]"},
		{"a Service without pods", 503, `{"kind":"Status","status":"Failure","message":"no endpoints available"}`, unknown, "no endpoints"},
		{"wrong credentials", 401, "Unauthorized", unknown, "check the credentials"},
		{"a gateway's error", 502, vector("2"), unknown, "status 502"},
		{"a login page", 200, "<html>", unknown, "does not answer as Prometheus"},
		{"a huge reply", 200, vector("2") + strings.Repeat(" ", maxReplyBytes), unknown, "larger than 1 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer listener.Close()
			server, err := AtURL(listener.URL, map[string][]byte{"token": []byte("s3cr3t-token\n")}, loopback)
			g.Expect(err).NotTo(HaveOccurred())

			found := server.Check(t.Context(), "up", bounds)
			g.Expect(found.Verdict).To(Equal(c.verdict), found.Evidence)
			g.Expect(found.Evidence).To(ContainSubstring(c.evidence))
			g.Expect(found.DueAt).To(BeZero())
		})
	}
}

func TestRequests(t *testing.T) {
	const query = `up{a="b&c=d#"} + 1`
	requests := make(chan *http.Request, 1)
	listener := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		_, _ = io.WriteString(w, vector("2"))
	}))
	defer listener.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw}))

	for _, c := range []struct {
		name                   string
		secret                 map[string]string
		authorization, problem string
	}{
		{name: "a token", secret: map[string]string{"ca.crt": authority, "token": "\uFEFFabc\r\n"}, authorization: "Bearer abc"},
		{name: "a login", secret: map[string]string{"ca.crt": authority, "username": "a\n", "password": "b\n"}, authorization: "Basic YTpi"},
		{name: "only authorities", secret: map[string]string{"ca.crt": authority}},
		{name: "a token and a login", secret: map[string]string{"token": "a", "username": "b"}, problem: "either"},
		{name: "half a login", secret: map[string]string{"username": "a"}, problem: "both"},
		{name: "two lines", secret: map[string]string{"token": "a\nX-Other: b"}, problem: "one word"},
		{name: "a mistyped key", secret: map[string]string{"Token": "a"}, problem: "none of the keys"},
		{name: "bad authorities", secret: map[string]string{"ca.crt": "a"}, problem: "ca.crt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			secret := map[string][]byte{}
			for key, value := range c.secret {
				secret[key] = []byte(value)
			}
			server, err := AtURL(listener.URL+"/prefix/", secret, loopback)
			if c.problem != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.problem)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(server.Check(t.Context(), query, bounds).Verdict).To(Equal(v1alpha1.VerdictPass))

			request := <-requests
			g.Expect(request.URL.Path).To(Equal("/prefix/api/v1/query"))
			g.Expect(request.URL.Query().Get("query")).To(Equal(query))
			g.Expect(request.Header.Get("Authorization")).To(Equal(c.authorization))
		})
	}

	t.Run("an address that the manager does not allow", func(t *testing.T) {
		g := NewWithT(t)
		server, err := AtURL(listener.URL, map[string][]byte{"ca.crt": []byte(authority)}, &egress.Guard{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(server.Check(t.Context(), query, bounds).Evidence).To(ContainSubstring("--allow-networks"))
		g.Expect(requests).NotTo(Receive())
	})
}
