//go:build node

// Package node tests the shipped images and manifests under a real kubelet and
// containerd. The hub has the node, and is its own Cluster's API server too.
package node

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

const dirVariable = "FLEETWRIGHT_NODE_TEST_DIR"

var shared *sandbox.Sandbox

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	run := buildImagesAndIsolate
	if sandbox.IsIsolated() {
		run = func(ctx context.Context) error { return runOnRealNode(ctx, m) }
	}
	if err := run(context.Background()); err != nil {
		fmt.Println("The real-node tests did not pass:", err)
		os.Exit(1)
	}
}

// buildImagesAndIsolate builds the images, which may need the network. It then runs this
// test program again, in namespaces of its own.
func buildImagesAndIsolate(ctx context.Context) error {
	if err := sandbox.CheckRealNode(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "fleetwright-node-")
	if err != nil {
		return err
	}
	err = buildImages(ctx, filepath.Join(dir, "images"))
	if err == nil {
		err = sandbox.RunIsolated(ctx, dirVariable+"="+dir)
	}
	if err != nil {
		_ = os.RemoveAll(filepath.Join(dir, "images"))
		return fmt.Errorf("%w. The logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

// runOnRealNode is the isolated second run. It starts the hub and its node, and runs the tests.
func runOnRealNode(ctx context.Context, m *testing.M) error {
	if err := sandbox.PrepareIsolation(ctx); err != nil {
		return err
	}
	dir := os.Getenv(dirVariable)
	var err error
	shared, err = sandbox.New(ctx, dir, io.Discard)
	if err != nil {
		return err
	}
	defer shared.Stop()
	if err := shared.StartHub(ctx); err != nil {
		return err
	}
	images, _ := filepath.Glob(filepath.Join(dir, "images", "*.tar"))
	defer shared.StopRealNode(ctx)
	if err := shared.StartRealNode(ctx, images...); err != nil {
		return err
	}

	exitCode := m.Run()
	if exitCode != 0 {
		_ = os.CopyFS(filepath.Join(dir, "logs", "pods"), os.DirFS("/var/log/pods"))
		return fmt.Errorf("a test failed")
	}
	return nil
}
