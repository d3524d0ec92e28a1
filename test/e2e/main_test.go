// Package e2e tests journeys through bin/fleetwright in the sandbox, beside Cluster API's own controllers.
// Tests of one behaviour of one controller are beside that controller.
//
// Tests that call t.Parallel have a hub namespace and a slot of their own, and share two workload API
// servers. The other tests use the sandbox's fleet or stop the manager, and run first.
package e2e

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

var (
	shared *sandbox.Sandbox
	// addonServer has controllers and no Nodes.
	addonServer *testenv.APIServer
	// nodeServer has Nodes and no controllers, so their conditions stay as a test writes them.
	nodeServer *testenv.APIServer
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	// A removal that follows an interrupted pass waits two minutes for a late write.
	fixture.SetDefaultTimeouts(3*time.Minute, 3*time.Second)
	// The tests mostly wait, above all for the 15s rate limit of Cluster API's controller. Six keep two cores busy.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	os.Exit(sandbox.RunTests(m, start))
}

func start(ctx context.Context, s *sandbox.Sandbox) error {
	shared = s
	err := s.StartFleet(ctx)
	if err != nil {
		return err
	}
	addonServer, err = s.StartWorkload(ctx, "addons")
	if err != nil {
		return err
	}
	nodeServer, err = s.StartAPIServer(ctx, "nodes")
	return err
}
