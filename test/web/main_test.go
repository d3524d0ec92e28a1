// Package web tests fleetwright ui in headless Chromium, against the sandbox's scene.
package web

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

var screenshotDir = flag.String("screenshots", "", "write a PNG of every page, at three widths, light and dark, into this directory")

var (
	// chromium is the browser's path, or "" if it is not installed.
	chromium string
	shared   *sandbox.Sandbox
	scene    sandbox.Scene
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	fixture.SetDefaultTimeouts(2*time.Minute, time.Second)

	var err error
	chromium, err = exec.LookPath("chromium")
	if err != nil {
		fmt.Println(noChromium)
		os.Exit(m.Run())
	}
	os.Exit(sandbox.RunTests(m, func(ctx context.Context, s *sandbox.Sandbox) error {
		shared = s
		if err := s.StartFleet(ctx); err != nil {
			return err
		}
		scene, err = s.PlayScene(ctx)
		return err
	}))
}

const noChromium = "The tests of the web view need chromium on the PATH. On Debian: apt-get install chromium"

// TestWebView has its steps in one test, since each acts on the scene as the steps before have left it.
func TestWebView(t *testing.T) {
	if chromium == "" {
		t.Skip(noChromium)
	}
	s := newStage(t)

	s.testCommand()
	s.testPages()
	s.testFocus()
	s.testRepairActions()
	s.testRolloutActions()
	s.testFreeze()
	s.testLongNames()
	s.testLiveness()

	s.Step("no page has had an error, or has asked for anything from outside", func() {
		s.Expect(s.admin.complaints()).To(BeEmpty())
		s.Expect(s.viewer.complaints()).To(BeEmpty())
	})
}
