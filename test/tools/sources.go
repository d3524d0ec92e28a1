package tools

import (
	"context"
	"path/filepath"
)

const (
	registry      = "docker-registry"
	cosign        = "cosign"
	cosignVersion = "3.0.4"
)

// Sources installs the registry from which tests fetch artifacts, and cosign, which signs them.
func (i Installer) Sources(ctx context.Context) error {
	if !exists(i.path(registry)) {
		if err := i.unpackFromDebian(ctx, registry, registry, "apt-get download "+registry); err != nil {
			return err
		}
	}

	// Building cosign would take longer than all tests, so without conda its test is skipped.
	conda := findConda()
	if conda == "" || exists(i.path(cosign)) {
		return nil
	}
	prefix := i.path(cosign + "-" + cosignVersion)
	err := i.Step("Installing cosign "+cosignVersion, func() error { return condaCreate(ctx, conda, prefix, cosign+"="+cosignVersion) })
	if err != nil {
		return err
	}
	return i.link(filepath.Join(prefix, "bin", cosign), cosign)
}
