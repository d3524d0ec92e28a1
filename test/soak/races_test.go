package soak

// This file fails a test if any process of Fleetwright has crashed or found a data race.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// childRace is all that shows of a race in a child process, since a replica drops its children's output.
const childRace = "exit status 66"

var crashOrRace = regexp.MustCompile(`(?m)^(panic:|fatal error:|.*(WARNING: DATA RACE|Observed a panic|` + childRace + `)).*`)

// reportCrashesAndRaces reads the logs of all the replicas that have ever run.
func (f *fleet) reportCrashesAndRaces() {
	logs, err := filepath.Glob(f.sandbox.Path("logs", "fleetwright*.log"))
	f.must(err)
	f.Expect(logs).NotTo(BeEmpty())
	for _, path := range logs {
		log, err := os.ReadFile(path)
		f.must(err)
		for _, line := range crashOrRace.FindAllString(string(log), 5) {
			f.t.Errorf("%s has: %s", path, line)
		}
	}
}

// watchForChildRaces reads each status that may tell of a download or a render, until the test ends.
func (f *fleet) watchForChildRaces(hub client.WithWatch) {
	for _, kind := range []client.ObjectList{&v1alpha1.HelmAddonList{}, &v1alpha1.ClusterAddonList{}} {
		go func() {
			for f.ctx.Err() == nil {
				f.watchStatuses(hub, kind)
				time.Sleep(200 * time.Millisecond)
			}
		}()
	}
}

// watchStatuses returns when a fault breaks the connection.
func (f *fleet) watchStatuses(hub client.WithWatch, kind client.ObjectList) {
	events, err := hub.Watch(f.ctx, kind)
	if err != nil {
		return
	}
	for event := range events.ResultChan() {
		object, isObject := event.Object.(client.Object)
		if isObject && strings.Contains(fmt.Sprint(object), childRace) {
			f.monitor.addViolation("a child process has found a data race, says %T %s", object, object.GetName())
		}
	}
}
