package main

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file counts what a delivery costs: processor time, and writes to the hub.

// meter reads the processor time that a program has used so far.
type meter struct {
	name string
	read func() (time.Duration, error)
}

func usageMeter(name string, usage func() (testenv.Usage, error)) meter {
	return meter{name, func() (time.Duration, error) {
		used, err := usage()
		return used.CPU, err
	}}
}

const managerMeter = "The manager"

func hubMeters(s *sandbox.Sandbox, etcdName string) []meter {
	return []meter{
		// The manager's process changes with each restart.
		usageMeter(managerMeter, func() (testenv.Usage, error) { return s.Manager.Usage() }),
		usageMeter("The hub's API server", s.Hub.Usage),
		usageMeter(etcdName, s.Etcd.Usage),
	}
}

func ownTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), errors.WithStack(err)
}

// account turns what has been spent since it was opened into figures for one cluster.
type account struct {
	fleet        *fleet
	meters       []meter
	timesBefore  []time.Duration
	writesBefore map[string]float64
	figures      []figure
}

// openAccount takes a second, in which the hub gets over the scrape, and watches hear of what was prepared.
func (f *fleet) openAccount(ctx context.Context, further []meter) (*account, error) {
	a := &account{fleet: f, meters: slices.Concat(further, f.meters)}
	var err error
	if a.writesBefore, err = f.hubWrites(ctx); err != nil {
		return nil, err
	}
	if err := sleep(ctx, time.Second); err != nil {
		return nil, err
	}
	a.timesBefore, err = a.readMeters()
	return a, err
}

func (a *account) readMeters() ([]time.Duration, error) {
	var times []time.Duration
	for _, m := range a.meters {
		used, err := m.read()
		if err != nil {
			return nil, errors.Wrap(err, m.name)
		}
		times = append(times, used)
	}
	return times, nil
}

func (a *account) note(name string, total float64, unit string) {
	a.figures = append(a.figures, figure{Name: name, Value: total / float64(len(a.fleet.names)), Unit: unit})
}

func (a *account) noteProcessorTime(until string) error {
	times, err := a.readMeters()
	for i, used := range times {
		a.note("Processor time "+until+": "+a.meters[i].name, (used-a.timesBefore[i]).Seconds()*1000, "ms")
	}
	return err
}

// noteHubWrites first lets the manager finish, since writes can follow Ready.
func (a *account) noteHubWrites(ctx context.Context) error {
	if err := a.fleet.awaitIdleQueues(ctx); err != nil {
		return err
	}
	return a.noteHubWritesSoFar(ctx)
}

func (a *account) noteHubWritesSoFar(ctx context.Context) error {
	writes, err := a.fleet.hubWrites(ctx)
	if err != nil {
		return err
	}

	total := 0.0
	for _, resource := range slices.Sorted(maps.Keys(writes)) {
		count := writes[resource] - a.writesBefore[resource]
		if count > 0 {
			a.note("Hub writes: "+resource, count, "")
			total += count
		}
	}
	a.note("Hub writes in all", total, "")
	return nil
}

func (f *fleet) hubWrites(ctx context.Context) (map[string]float64, error) {
	metrics, err := testenv.Get(ctx, f.sandbox.Hub.Config, "/metrics")
	if err != nil {
		return nil, err
	}
	return countWriteRequests(metrics)
}

var (
	metricLabel = regexp.MustCompile(`(\w+)="([^"]*)"`)
	writeVerbs  = []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}
)

// countWriteRequests reads an API server's metrics, and counts by resource. Refused writes count too.
// Leases are renewed whatever is delivered, and reviews and dry runs store nothing.
func countWriteRequests(metrics string) (map[string]float64, error) {
	writes := map[string]float64{}
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "apiserver_request_total{") {
			continue
		}
		labels := map[string]string{}
		for _, match := range metricLabel.FindAllStringSubmatch(line, -1) {
			labels[match[1]] = match[2]
		}
		resource := labels["resource"]
		storesNothing := labels["dry_run"] != "" || strings.HasSuffix(resource, "reviews")
		if !slices.Contains(writeVerbs, labels["verb"]) || storesNothing || resource == "leases" {
			continue
		}

		words := strings.Fields(line)
		count, err := strconv.ParseFloat(words[len(words)-1], 64)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		writes[strings.TrimSuffix(resource+"/"+labels["subresource"], "/")] += count
	}
	return writes, nil
}
