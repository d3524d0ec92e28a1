// Package parity compares Fleetwright with what Cluster API's own controllers do to the
// same cluster, and runs it beside the real control plane provider. The tests share
// one hub. Each has a namespace of its own, and they mostly wait, so they run in parallel.
package parity

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

var shared *sandbox.Sandbox

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(4 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * time.Second)
	SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}

	os.Exit(sandbox.RunTests(m, startHub))
}

func startHub(ctx context.Context, s *sandbox.Sandbox) error {
	shared = s
	return s.StartHub(ctx)
}
