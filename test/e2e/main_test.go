// Package e2e tests bin/fleetwright in the sandbox, from the outside.
//
// Tests that call t.Parallel have a hub namespace and a slot of their own, and
// share two workload API servers. The others use the sandbox's fleet, or stop
// the manager, and run first.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

var (
	shared *sandbox.Sandbox
	// addonServer has controllers and no Nodes; nodeServer has Nodes and no
	// controllers, so their conditions stay as a test writes them.
	addonServer, nodeServer *testenv.APIServer
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	// A removal that follows an interrupted pass waits two minutes for a late write.
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	// The tests mostly wait, for stock's 15s rate limit above all. Six keep two cores busy.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	os.Exit(run(m))
}

func run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "fleetwright-e2e-")
	if err == nil {
		shared, err = sandbox.New(context.Background(), dir, io.Discard)
	}
	if err == nil {
		defer shared.Stop()
		err = start(context.Background())
	}
	if err == nil && m.Run() == 0 {
		shared.Stop()
		_ = os.RemoveAll(dir)
		return 0
	}
	if err != nil {
		fmt.Println("The sandbox did not start:", err)
	}
	fmt.Println("The sandbox's logs are in", dir)
	return 1
}

func start(ctx context.Context) (err error) {
	if err := shared.StartFleet(ctx); err != nil {
		return err
	}
	if addonServer, err = shared.StartWorkload(ctx, "addons"); err != nil {
		return err
	}
	nodeServer, err = shared.StartAPIServer(ctx, "nodes")
	return err
}
