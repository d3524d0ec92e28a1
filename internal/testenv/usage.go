package testenv

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// Usage is the processor time and memory that the kernel has counted for a process.
type Usage struct {
	CPU time.Duration
	// ResidentMiB is the memory in use now.
	ResidentMiB float64
	// PeakMiB is the most memory that was ever in use.
	PeakMiB float64
}

// Usage reads the process's usage from /proc.
func (p *Process) Usage() (Usage, error) {
	cpu, err := p.cpuTime()
	if err != nil {
		return Usage{}, err
	}
	resident, err := p.memoryMiB("VmRSS")
	if err != nil {
		return Usage{}, err
	}
	peak, err := p.memoryMiB("VmHWM")
	if err != nil {
		return Usage{}, err
	}
	return Usage{CPU: cpu, ResidentMiB: resident, PeakMiB: peak}, nil
}

// Usage is that of the API server alone.
func (a *APIServer) Usage() (Usage, error) {
	return a.process.Usage()
}

func (p *Process) cpuTime() (time.Duration, error) {
	const (
		userTimeField = 13 // The system time follows it.
		tick          = 10 * time.Millisecond
	)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.ID()))
	if err != nil {
		return 0, errors.WithStack(err)
	}

	times := strings.Fields(string(stat))[userTimeField:]
	var user, system int64
	_, err = fmt.Sscan(strings.Join(times, " "), &user, &system)
	return time.Duration(user+system) * tick, errors.WithStack(err)
}

func (p *Process) memoryMiB(field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.ID()))
	if err != nil {
		return 0, errors.WithStack(err)
	}

	_, value, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes / 1024, errors.WithStack(err)
}
