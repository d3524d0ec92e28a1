package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

// passedVariables are all that the child gets of this process's environment.
var passedVariables = []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}

// Runner starts the child processes.
type Runner struct {
	// Program is the path of the fleetwright program. If it is empty, this process's own is used.
	Program string
	// Guard says which addresses a child may dial.
	Guard *egress.Guard
}

// Fetch returns a Result or a Failure.
func (r Runner) Fetch(ctx context.Context, request Request) (Result, *Failure) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()

	child, err := r.prepare(ctx, request)
	if err != nil {
		return Result{}, Failf(v1alpha1.SourceUnavailableReason, "the download cannot start: %s", err)
	}
	output, err := child.Output()
	if err != nil {
		return Result{}, explainExit(ctx, err)
	}

	var answer Answer
	if err := json.Unmarshal(output, &answer); err != nil {
		return Result{}, Failf(v1alpha1.SourceUnavailableReason, "the process that downloads it gave no valid answer")
	}
	return answer.Result, answer.Failure
}

func (r Runner) prepare(ctx context.Context, request Request) (*exec.Cmd, error) {
	var err error
	request.Network = Network{Allowed: r.Guard.Allowed, ProxyHosts: r.Guard.ProxyHosts}
	if r.Guard.Services != nil {
		request.Network.Services, err = r.Guard.Services(ctx)
		if err != nil {
			return nil, err
		}
	}
	input, err := json.Marshal(request)
	if err != nil {
		return nil, errors.WithStack(err)
	}

	program := r.Program
	if program == "" {
		program, err = os.Executable()
		if err != nil {
			return nil, errors.WithStack(err)
		}
	}
	child := exec.CommandContext(ctx, program, Command) //nolint:gosec // It is this program, with a constant argument.
	child.Stdin = bytes.NewReader(input)
	child.Env = childEnvironment()
	return child, nil
}

// childEnvironment has no PATH, so no library can run a program such as git.
func childEnvironment() []string {
	environment := []string{
		"GOMAXPROCS=2",
		"GOTRACEBACK=none",
		// The collector works harder before the hard limit is reached.
		fmt.Sprint("GOMEMLIMIT=", MaxMemoryBytes*3/4),
	}
	for _, name := range passedVariables {
		if value, isSet := os.LookupEnv(name); isSet {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// explainExit says why a child gave no answer. What it printed may quote the source, so that stays out.
func explainExit(ctx context.Context, err error) *Failure {
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return Failf(v1alpha1.SourceUnavailableReason, "the download did not end within %s", Timeout)
	case !errors.As(err, &exit):
		return Failf(v1alpha1.SourceUnavailableReason, "the download cannot start: %s", err)
	case bytes.Contains(exit.Stderr, []byte("out of memory")), bytes.Contains(exit.Stderr, []byte("cannot allocate memory")):
		return Failf(v1alpha1.InvalidSourceReason, "reading it takes more than %d MiB of memory: use a smaller source", MaxMemoryBytes>>20)
	// The kernel's clock for the limit is a little coarser than its accounts.
	case exit.UserTime()+exit.SystemTime() > MaxProcessorTime*9/10:
		return Failf(v1alpha1.InvalidSourceReason, "reading it takes more than %s of processor time: use a smaller source", MaxProcessorTime)
	}
	return Failf(v1alpha1.SourceUnavailableReason, "the process that downloads it ended with %s", exit.ProcessState)
}
