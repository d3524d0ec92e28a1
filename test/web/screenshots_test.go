package web

import (
	"fmt"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
)

type screen struct {
	name          string
	width, height int
}

var (
	wide   = screen{name: "wide", width: 1280, height: 900}
	narrow = screen{name: "narrow", width: 375, height: 740}
	// medium is the smallest screen on which a table keeps its columns.
	medium = screen{name: "medium", width: 960, height: 900}
)

// checkLook checks that the open page fits each screen, and takes its screenshots if they are asked for.
func (b *browser) checkLook(name string) {
	b.T.Helper()
	for _, screen := range []screen{narrow, medium, wide} {
		b.do(chromedp.EmulateViewport(int64(screen.width), int64(screen.height)))
		b.Expect(evaluate[int](b, "document.documentElement.scrollWidth")).To(BeNumerically("<=", screen.width), "%s scrolls sideways", name)
		if *screenshotDir == "" {
			continue
		}

		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			picture, err := run(b, chromedp.FullScreenshot(100))
			b.Must(err)
			b.WriteFile(filepath.Join(*screenshotDir, fmt.Sprintf("%s-%s-%s.png", name, screen.name, scheme)), string(picture))
		}
	}
}

// prefer sets the colour scheme that the user's system asks for.
func (b *browser) prefer(scheme string) {
	b.T.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.Must(err)
}
