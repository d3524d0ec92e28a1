// Package engine drives the apply engine against a real API server, through
// histories of edits, drift and faults.
package engine

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

var (
	histories = flag.Int("histories", 40, "how many random histories to run")
	firstSeed = flag.Int("seed", 1, "the seed of the first history")

	server *testenv.APIServer
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	code, err := run(m)
	if err != nil {
		fmt.Println("The sandbox did not start:", err)
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "fleetwright-engine-")
	if err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	box, err := sandbox.New(ctx, dir, io.Discard)
	if err != nil {
		return 1, err
	}
	defer box.Stop()
	// No controller runs here to take a claim's finalizer off.
	box.APIServerFlags = []string{"--disable-admission-plugins=StorageObjectInUseProtection"}
	server, err = box.StartAPIServer(ctx, "server")
	if err != nil {
		return 1, err
	}

	const class = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: lazy},
		provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`
	if err := server.ApplyManifest(ctx, []byte(class)); err != nil {
		return 1, err
	}
	return m.Run(), nil
}
