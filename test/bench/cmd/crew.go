package main

import (
	"context"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file keeps replicas running as a kubelet would. A leader exits if a starved hub lets its Lease run out.

// member is a replica, over all its processes.
type member struct {
	*sandbox.Manager
	// latest is the last reading of its process, and earlier is the sum of those that have exited.
	latest, earlier testenv.Usage
	exits           int
}

// keepUp starts the replica again if it has exited.
func (m *member) keepUp(ctx context.Context) error {
	if !m.HasExited() {
		m.read()
		return nil
	}

	logProgress("A replica has exited, and is started again. Its log is %s", m.Log)
	m.exits++
	m.earlier = m.total()
	m.latest = testenv.Usage{}
	return m.Recover(ctx)
}

// read keeps the last reading of a process that has just exited.
func (m *member) read() testenv.Usage {
	if current, err := m.Usage(); err == nil {
		m.latest = current
	}
	return m.total()
}

func (m *member) total() testenv.Usage {
	return testenv.Usage{
		CPU:         m.earlier.CPU + m.latest.CPU,
		ResidentMiB: m.latest.ResidentMiB,
		PeakMiB:     max(m.earlier.PeakMiB, m.latest.PeakMiB),
	}
}

// awaitManager polls for the manager's work. It keeps the fleet's crew running, and gives up if a lone manager exits.
func (f *simulatedFleet) awaitManager(ctx context.Context, check func() error) error {
	const interval = 250 * time.Millisecond
	if len(f.crew) == 0 {
		ctx, cancel := f.sandbox.Manager.WhileRunning(ctx)
		defer cancel()
		err := await(ctx, interval, check)
		if f.sandbox.Manager.HasExited() {
			return errors.New("the manager has exited")
		}
		return err
	}

	return awaitFor(ctx, interval, 2*patience, func() error {
		for _, m := range f.crew {
			if err := m.keepUp(ctx); err != nil {
				return err
			}
		}
		return check()
	})
}
