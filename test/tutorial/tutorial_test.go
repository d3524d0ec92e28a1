package tutorial

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	// stepMarker is printed before each step, so that the output can be split into steps.
	stepMarker = "=== next step of the tutorial ==="
	// cleanupTime is kept free before the test's deadline, which would end the test with the sandbox running.
	cleanupTime = 30 * time.Second
)

// step is one sh block of the tutorial.
type step struct {
	commands codeBlock
	// shown is the text block that follows the commands. Without it, only the exit code is checked.
	shown string
}

func TestTheTutorialWorksAsTyped(t *testing.T) {
	g := NewWithT(t)
	root := checkoutRoot(t)
	g.Expect(filepath.Join(root, "bin", "sandbox")).To(BeARegularFile(), "run make sandbox-tools first")

	steps := readSteps(t, filepath.Join(root, "docs", "tutorial.md"))
	reader := newReader(t, root)
	printed, err := reader.follow(t, steps)

	for i, output := range printed {
		current := steps[i]
		hasFailed := err != nil && i == len(printed)-1
		if hasFailed {
			t.Fatalf("docs/tutorial.md:%d: %v\n%s\nprinted:\n%s", current.commands.line, err, current.commands.text, output)
		}
		if current.shown != "" && !matchesShown(output, current.shown) {
			t.Errorf("docs/tutorial.md:%d:\n%s\nprinted:\n%s\nbut the page shows:\n%s",
				current.commands.line, current.commands.text, output, current.shown)
		}
	}
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(printed).To(HaveLen(len(steps)))
	g.Expect(filepath.Join(reader.checkout, ".sandbox")).NotTo(BeADirectory(), "the tutorial must clean up")
}

func readSteps(t *testing.T, path string) []step {
	t.Helper()

	var steps []step
	for _, block := range readPage(t, path).blocks {
		last := len(steps) - 1
		followsCommands := last >= 0 && steps[last].shown == ""
		switch {
		case block.language == "sh":
			steps = append(steps, step{commands: block})
		case block.language == "text" && followsCommands:
			steps[last].shown = block.text
		default:
			t.Fatalf("%s:%d: this block would not be tested; use sh for commands, and one text block for their output", path, block.line)
		}
	}
	NewWithT(t).Expect(steps).NotTo(BeEmpty())

	return steps
}

// reader stands in for somebody who follows the tutorial, with their own checkout and home directory.
type reader struct {
	checkout string
	home     string
}

// newReader links the files of the real checkout into a temporary directory. The sandbox
// lives in .sandbox of the checkout, so a sandbox that runs in the real checkout is left alone.
func newReader(t *testing.T, root string) reader {
	t.Helper()
	g := NewWithT(t)
	r := reader{checkout: t.TempDir(), home: t.TempDir()}

	entries, err := os.ReadDir(root)
	g.Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") {
			continue
		}
		g.Expect(os.Symlink(filepath.Join(root, name), filepath.Join(r.checkout, name))).To(Succeed())
	}

	// The sandbox runs in the background, so it would outlive a tutorial that fails halfway.
	t.Cleanup(func() {
		output, err := r.bash(context.Background(), "make sandbox-down").CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	})

	return r
}

// follow runs the steps in one shell until a command fails. It returns the output of each step that was started.
func (r reader) follow(t *testing.T, steps []step) ([]string, error) {
	t.Helper()

	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-cleanupTime))
		defer cancel()
	}

	var script strings.Builder
	for _, next := range steps {
		script.WriteString("echo '" + stepMarker + "'\n")
		script.WriteString(next.commands.text)
	}

	output, err := r.bash(ctx, script.String()).CombinedOutput()

	return strings.Split(string(output), stepMarker+"\n")[1:], err
}

// bash returns a shell that stops at the first error. It inherits only PATH, so it cannot find the user's kubeconfig.
func (r reader) bash(ctx context.Context, script string) *exec.Cmd {
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	shell.Dir = r.checkout
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + r.home,
		"KUBECONFIG=" + filepath.Join(r.home, "no-kubeconfig"),
		// The programs are built already, and other tests may be running them, so make must not install them again.
		"MAKEFLAGS=INSTALL=true",
	}

	// Cancelling must also end the command that the shell is waiting for.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error {
		return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM)
	}

	return shell
}
