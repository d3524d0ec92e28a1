// Package parity holds Fleetwright to what Cluster API's own controllers do with the
// same cluster, and runs it beside the real control plane provider. The tests share
// one hub. Each has a namespace of its own, and they mostly wait, so they run in parallel.
package parity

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
	os.Exit(run(m))
}

func run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "fleetwright-parity-")
	if err == nil {
		shared, err = sandbox.New(context.Background(), dir, io.Discard)
	}
	if err == nil {
		defer shared.Stop()
		err = shared.StartHub(context.Background())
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
