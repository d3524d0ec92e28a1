package web

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
)

// contentSecurityPolicy allows only our own files, so no inline script or style runs, and nothing comes from outside.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const maxFormBytes = 16 << 10

// guard keeps other users of the machine, and other sites in the browser, from using the user's rights.
// The token is the first part of every path. A cookie would also be sent to every other port of the machine.
type guard struct {
	// host is 127.0.0.1 with the port.
	host  string
	token string
	// launchPath is nil once it has been used.
	launchPath atomic.Pointer[string]
}

func newGuard(host string) *guard { return &guard{host: host, token: newToken()} }

func newToken() string { return strings.ToLower(rand.Text()) }

// root is the prefix of every path.
func (g *guard) root() string { return "/" + g.token }

func (g *guard) newLaunchPath() string {
	path := "/launch/" + newToken()
	g.launchPath.Store(&path)
	return path
}

// protect passes on the requests that may be served, without the token in their path.
func (g *guard) protect(pages http.Handler) http.Handler {
	pages = http.StripPrefix(g.root(), pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)

		switch {
		case !g.isOurHost(r.Host):
			http.Error(w, "Use the address that fleetwright ui has printed: this host name is not served.", http.StatusForbidden)
		case !isFromOurPage(r):
			http.Error(w, "A request from another site is not served.", http.StatusForbidden)
		case g.hasToken(r.URL.Path):
			g.serveAtCleanPath(w, r, pages)
		case g.useLaunchPath(r.URL.Path):
			http.Redirect(w, r, g.root()+"/", http.StatusSeeOther)
		default:
			http.Error(w, "Use the address that fleetwright ui has printed: each run has a new token.", http.StatusForbidden)
		}
	})
}

// serveAtCleanPath redirects an address with a missing or a surplus slash. ServeMux's own redirect would lose the token.
func (g *guard) serveAtCleanPath(w http.ResponseWriter, r *http.Request, pages http.Handler) {
	clean := g.root() + path.Clean("/"+strings.TrimPrefix(r.URL.Path, g.root()))
	if r.URL.Path == clean {
		pages.ServeHTTP(w, r)
		return
	}
	target := url.URL{Path: clean, RawQuery: r.URL.RawQuery}
	http.Redirect(w, r, target.String(), http.StatusSeeOther)
}

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// With no-referrer, a browser would not name our own pages as a form's origin.
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// isOurHost refuses a name that somebody else's DNS has pointed at loopback.
func (g *guard) isOurHost(host string) bool {
	return host == g.host || host == strings.Replace(g.host, "127.0.0.1", "localhost", 1)
}

// isFromOurPage lets only a read go without an Origin, as it does when the user opens a link.
func isFromOurPage(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return r.Method == http.MethodGet || r.Method == http.MethodHead
	}
	return origin == "http://"+r.Host
}

func (g *guard) hasToken(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return isSameSecret(first, g.token)
}

func (g *guard) useLaunchPath(path string) bool {
	expected := g.launchPath.Load()
	if expected == nil || !isSameSecret(path, *expected) {
		return false
	}
	return g.launchPath.CompareAndSwap(expected, nil)
}

func isSameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
