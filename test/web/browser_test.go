package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// browser is a Chromium with one tab. It is used by keyboard alone.
type browser struct {
	*fixture.Fixture
	tab context.Context
	// root is the address of the fleet page.
	root string

	mu        sync.Mutex
	problems  []string
	refreshes int
}

func newBrowser(f *fixture.Fixture, root string) *browser {
	// Chromium resolves no name, and takes everything but loopback to a proxy that refuses it.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	f.T.Cleanup(proxy.Close)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium),
		chromedp.ProxyServer(proxy.URL),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-features", "MediaRouter,DialMediaRouteProvider,Translate"),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Env("HOME="+f.Env.Dir, "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:"),
		chromedp.DisableGPU,
		chromedp.WindowSize(wide.width, wide.height),
		chromedp.WSURLReadTimeout(time.Minute),
	)
	allocator, stopChromium := chromedp.NewExecAllocator(context.Background(), options...)
	f.T.Cleanup(stopChromium)
	tab, closeTab := chromedp.NewContext(allocator)
	f.T.Cleanup(closeTab)

	b := &browser{Fixture: f, tab: tab, root: root}
	f.Must(chromedp.Listen(tab, b.record))
	_, err := chromedp.Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	f.Must(err)
	return b
}

func (b *browser) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()

	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, fmt.Sprintf("%s %+v", event.ExceptionDetails.Text, event.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		// A refusal's status is logged as an error of the network.
		if event.Entry.Level == "error" && event.Entry.Source != "network" {
			b.problems = append(b.problems, event.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(event.Request.URL, b.root) {
			b.problems = append(b.problems, "a request for "+event.Request.URL)
		}
		if event.Type == network.ResourceTypeFetch {
			b.refreshes++
		}
	}
}

// complaints returns the script errors, the violations of the content security policy, and the requests for foreign addresses.
func (b *browser) complaints() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.problems)
}

// countRefreshes returns how often the tab's script has fetched a page.
func (b *browser) countRefreshes() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.refreshes
}

func run[T any](b *browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.tab, time.Minute)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *browser) do(action chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	_, err := run(b, action)
	b.Must(err)
}

// evaluate runs a script, and waits for its value.
func evaluate[T any](b *browser, format string, args ...any) (T, error) {
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

// open loads a page, whose path starts after the token.
func (b *browser) open(path string) {
	b.T.Helper()
	b.do(chromedp.Navigate(b.root + path))
}

// text returns a poll of the visible text of all elements that a selector finds, on one line.
func (b *browser) text(selector string) func() (string, error) {
	return func() (string, error) {
		return evaluate[string](b, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(' ').replace(/\s+/g, ' ')`, selector)
	}
}

// sees waits until the elements that a selector finds show all of these texts.
func (b *browser) sees(selector string, parts ...string) {
	b.T.Helper()
	b.Eventually(b.text(selector)).Should(containAll(parts...))
}

// focus waits for a link or a button with this text inside an element, and focuses it.
func (b *browser) focus(within, label string) {
	b.T.Helper()
	const focus = `(() => {
		const found = [...document.querySelectorAll(%q + ' :is(a, button)')].find(e => e.textContent.trim().startsWith(%q));
		found?.focus();
		return document.activeElement === found;
	})()`
	b.Eventually(func() (bool, error) { return evaluate[bool](b, focus, within, label) }).Should(BeTrue(), "%s has no %q", within, label)
}

// press focuses a link or a button, and presses Enter.
func (b *browser) press(within, label string) {
	b.T.Helper()
	b.focus(within, label)
	b.do(chromedp.KeyEvent(kb.Enter))
}
