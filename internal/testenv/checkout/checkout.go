// Package checkout finds the files of the checkout that tests and tools need. It imports only
// the standard library, so that the tool installer starts at once on a machine with nothing but Go.
package checkout

import (
	"errors"
	"os"
	"path/filepath"
)

// KubernetesVersion is the release of the Kubernetes programs in bin/tools.
const KubernetesVersion = "1.34.3"

// Root returns the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}

	for {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv", "checkout")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("run this inside the Fleetwright checkout")
		}
		dir = parent
	}
}

// Tool returns where a tool is installed in the checkout at root.
func Tool(root, name string) string {
	return filepath.Join(root, "bin", "tools", name)
}
