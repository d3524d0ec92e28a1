package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/pkg/errors"
)

// Process is one run of a program.
type Process struct {
	// Log is the file that the program's output goes to.
	Log string

	name     string
	cmd      *exec.Cmd
	exited   chan struct{}
	runAgain func() (*Process, error)
}

// Run starts a program. It gets a home directory of its own and only the given environment
// variables, so it can find neither the user's kubeconfig nor a proxy.
func (e *Env) Run(name, binary string, variables []string, args ...string) (*Process, error) {
	p := &Process{
		Log:      e.Path("logs", name+".log"),
		name:     name,
		cmd:      exec.CommandContext(context.Background(), binary, args...),
		exited:   make(chan struct{}),
		runAgain: func() (*Process, error) { return e.Run(name, binary, variables, args...) },
	}

	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p.cmd.Stdout = log
	p.cmd.Stderr = log
	p.cmd.Env = append([]string{"HOME=" + e.Path("state")}, variables...)
	// With a process group of its own, the program does not get the user's Ctrl-C. The death
	// signal ends it if this process is killed.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

	if err := p.start(); err != nil {
		return nil, errors.Wrapf(err, "starting %s (make test, make demo and make sandbox install it)", filepath.Base(binary))
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.processes = append(e.processes, p)
	return p, nil
}

func (p *Process) start() error {
	started := make(chan error)
	go func() {
		// The death signal is tied to the thread that started the child.
		runtime.LockOSThread()
		defer close(p.exited)

		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
		}
	}()
	return <-started
}

// RunAgain starts the same program with the same arguments, and returns the new process.
func (p *Process) RunAgain() (*Process, error) {
	return p.runAgain()
}

// Kill ends the program at once. Nothing in a test environment is worth saving.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Freeze stops the program, or lets it go on. Its connections stay open.
func (p *Process) Freeze(frozen bool) error {
	if frozen {
		return p.cmd.Process.Signal(syscall.SIGSTOP)
	}
	return p.cmd.Process.Signal(syscall.SIGCONT)
}

// HasExited reports whether the program has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// ID returns the process id.
func (p *Process) ID() int {
	return p.cmd.Process.Pid
}

// WhileRunning returns a context that ends if the program does.
func (p *Process) WhileRunning(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// Await waits until check passes, and gives up if the program exits.
func (p *Process) Await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := p.WhileRunning(ctx)
	defer cancel()

	if err := Await(ctx, p.name, check); err != nil {
		return fmt.Errorf("%w\nits log ends:\n%s", err, p.lastLogLines(10))
	}
	return nil
}

func (p *Process) lastLogLines(count int) string {
	log, _ := os.ReadFile(p.Log) // A missing log has no lines.
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	first := max(0, len(lines)-count)
	return strings.Join(lines[first:], "\n")
}
