package sources

import (
	"io"
	"net/http/cgi" //nolint:gosec // The fault that it warns of was in Go 1.6.
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files are texts by their path.
type Files map[string]string

// Git is a repository that the real git serves over HTTPS. Its branch is main.
type Git struct {
	*Server
	// Dir is the repository's work tree, and Address its URL.
	Dir     string
	Address string

	t *testing.T
}

// gitEnvironment keeps the user's own settings out.
var gitEnvironment = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test",
	"GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=test",
	"GIT_COMMITTER_EMAIL=test@example.invalid",
}

// NewGit serves an empty repository.
func NewGit(t *testing.T) *Git {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal("these tests need git:", err)
	}
	root := t.TempDir()
	g := &Git{Dir: filepath.Join(root, "platform"), t: t}
	g.Server = NewServer(t, &cgi.Handler{
		Path:   program,
		Args:   []string{"http-backend"},
		Env:    append([]string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, gitEnvironment...),
		Stderr: io.Discard,
	})
	g.Address = g.URL + "/platform"

	g.must(os.Mkdir(g.Dir, 0o700))
	g.Run("init", "--quiet", "--initial-branch=main")
	return g
}

// Command prepares git to run in the repository.
func (g *Git) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(g.t.Context(), "git", args...)
	command.Dir = g.Dir
	command.Env = gitEnvironment
	return command
}

// Run runs git in the repository, and returns what it printed.
func (g *Git) Run(args ...string) string {
	g.t.Helper()
	output, err := g.Command(args...).CombinedOutput()
	if err != nil {
		g.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit writes files, commits the work tree, and returns the commit's hash.
func (g *Git) Commit(files Files) string {
	g.t.Helper()
	for name, text := range files {
		path := filepath.Join(g.Dir, name)
		g.must(os.MkdirAll(filepath.Dir(path), 0o700))
		g.must(os.WriteFile(path, []byte(text), 0o600))
	}
	g.Run("add", "--all")
	g.Run("commit", "--quiet", "--allow-empty", "--message=change")
	return g.Run("rev-parse", "HEAD")
}

// Release commits files, and makes or moves an annotated tag.
func (g *Git) Release(tag string, files Files) string {
	g.t.Helper()
	commit := g.Commit(files)
	g.Run("tag", "--force", "--annotate", "--message=release", tag)
	return commit
}

func (g *Git) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}
