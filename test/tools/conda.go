package tools

import (
	"context"
	"os"
	"os/exec"
)

// findConda returns the path of micromamba or conda, or "" if neither is installed.
func findConda() string {
	for _, name := range []string{"micromamba", "conda"} {
		path, err := exec.LookPath(name)
		if err == nil {
			return path
		}
	}
	return ""
}

// condaCreate installs packages from conda-forge into the directory prefix.
func condaCreate(ctx context.Context, conda, prefix string, packages ...string) error {
	// An interrupted install leaves a directory that conda refuses to reuse.
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	_, err := output(exec.CommandContext(ctx, conda, append(args, packages...)...))
	return err
}
