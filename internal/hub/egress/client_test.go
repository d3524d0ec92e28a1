package egress_test

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

func loopbackGuard() *egress.Guard {
	return &egress.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
}

// recorder is a handler that answers 200, and keeps the headers of each request.
type recorder chan http.Header

func (r recorder) ServeHTTP(_ http.ResponseWriter, request *http.Request) { r <- request.Header }

func serve(t *testing.T, host string, handler http.Handler) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: egress.Timeout}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func serveTLS(t *testing.T, handler http.Handler) (address string, caBundle []byte) {
	t.Helper()
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func get(ctx context.Context, guard *egress.Guard, caBundle []byte, address string) error {
	client, err := guard.Client(caBundle)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer s3cret")
	request.Header.Set("X-Api-Key", "s3cret")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestClientChecksTheDialledAddress(t *testing.T) {
	g := NewWithT(t)
	requests := make(recorder, 9)
	allowed := serve(t, "127.0.0.1", requests)
	forbidden := serve(t, "127.0.0.2", requests)
	redirecting := serve(t, "127.0.0.1", http.RedirectHandler(forbidden, http.StatusFound))

	var refused *egress.RefusedError
	g.Expect(errors.As(get(t.Context(), &egress.Guard{}, nil, allowed), &refused)).To(BeTrue())
	g.Expect(errors.As(get(t.Context(), &egress.Guard{}, nil, strings.Replace(allowed, "127.0.0.1", "localhost", 1)), &refused)).To(BeTrue())
	g.Expect(errors.As(get(t.Context(), loopbackGuard(), nil, redirecting), &refused)).To(BeTrue())
	g.Expect(requests).To(BeEmpty())

	g.Expect(get(t.Context(), loopbackGuard(), nil, allowed)).To(Succeed())
	g.Expect(requests).To(HaveLen(1))
}

func TestClientRedirects(t *testing.T) {
	g := NewWithT(t)
	requests := make(recorder, 9)
	target := serve(t, "127.0.0.1", requests)

	g.Expect(get(t.Context(), loopbackGuard(), nil, serve(t, "127.0.0.1", http.RedirectHandler(target, http.StatusFound))+"/s3cret")).To(Succeed())
	g.Expect(<-requests).NotTo(Or(HaveKey("Authorization"), HaveKey("X-Api-Key"), HaveKey("Referer")))

	loop := serve(t, "127.0.0.1", http.RedirectHandler("/", http.StatusFound))
	g.Expect(egress.Explain(get(t.Context(), loopbackGuard(), nil, loop))).To(Equal("it redirects more than 5 times"))

	secure, caBundle := serveTLS(t, http.RedirectHandler(target, http.StatusFound))
	g.Expect(egress.Explain(get(t.Context(), loopbackGuard(), caBundle, secure))).To(Equal("it redirects from HTTPS to HTTP"))
	g.Expect(egress.Explain(get(t.Context(), loopbackGuard(), nil, secure))).To(HavePrefix("its certificate is not trusted"))
	g.Expect(requests).To(BeEmpty())
}

type fixedResolver map[string][]netip.Addr

func (r fixedResolver) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	return r[host], nil
}

// tunnelTo is a proxy that leads to one server on loopback, whichever host it is asked for.
func tunnelTo(server string, asked chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		asked <- request.Host
		upstream, err := new(net.Dialer).DialContext(request.Context(), "tcp", server)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer func() { _ = upstream.Close() }()
		downstream, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = downstream.Close() }()
		_, _ = io.WriteString(downstream, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(downstream, upstream) }()
		_, _ = io.Copy(upstream, downstream)
	}
}

func TestClientBehindAProxy(t *testing.T) {
	g := NewWithT(t)
	requests := make(recorder, 9)
	asked := make(chan string, 9)
	server, caBundle := serveTLS(t, requests)
	proxy, err := url.Parse(serve(t, "127.0.0.2", tunnelTo(strings.TrimPrefix(server, "https://"), asked)))
	g.Expect(err).NotTo(HaveOccurred())

	allowed := netip.MustParseAddr("127.0.0.1")
	guard := loopbackGuard()
	guard.Proxy = http.ProxyURL(proxy)
	guard.ProxyHosts = []string{"listed.example.com"}
	guard.Resolver = fixedResolver{
		"good.example.com":  {allowed},
		"mixed.example.com": {allowed, netip.MustParseAddr("127.0.0.3")},
		"rebound.test":      {allowed},
	}
	explain := func(address string) string { return egress.Explain(get(t.Context(), guard, caBundle, address)) }

	g.Expect(explain("https://mixed.example.com")).To(ContainSubstring("--allow-networks"))
	g.Expect(explain("https://127.0.0.3")).To(ContainSubstring("--allow-networks"))
	g.Expect(explain(serve(t, "127.0.0.3", requests))).To(ContainSubstring("--allow-networks"))
	g.Expect(explain("https://unknown.example.com")).To(ContainSubstring("--allow-proxy-hosts"))
	g.Expect(asked).To(BeEmpty())

	g.Expect(explain("https://rebound.test")).To(Equal("its certificate is for another name"))
	g.Expect(<-asked).To(Equal("rebound.test:443"))
	g.Expect(requests).To(BeEmpty())

	for _, host := range []string{"good.example.com", "listed.example.com"} {
		g.Expect(get(t.Context(), guard, caBundle, "https://"+host)).To(Succeed())
		g.Expect(<-asked).To(Equal(host + ":443"))
	}
	g.Expect(requests).To(HaveLen(2))
}
