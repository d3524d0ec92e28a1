// Command generate finishes what controller-gen writes, and writes the install, the API
// reference and DCGM's field names. "make generate" runs it.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	root, err := checkout.Root()
	if err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return errors.WithStack(err)
	}

	if err := trimPodTemplate("config/crd/bases/fleetwright.dev_nodeagents.yaml"); err != nil {
		return errors.Wrap(err, "trimming the NodeAgent CRD")
	}
	// That CRD is for workload clusters, so it is embedded in what delivers it.
	if err := os.Rename("config/crd/bases/fleetwright.dev_nodemetricsconfigs.yaml", "internal/addon/kinds/nodemetrics/zz_generated.crd.yaml"); err != nil {
		return errors.WithStack(err)
	}
	if err := writeInstall(ctx, "config/zz_generated.install.yaml"); err != nil {
		return errors.Wrap(err, "building the install")
	}
	if err := writeReference("docs/api.md", "config/crd/bases/*.yaml", "internal/addon/kinds/nodemetrics/zz_generated.crd.yaml"); err != nil {
		return errors.Wrap(err, "writing the API reference")
	}
	return errors.Wrap(writeDCGMFields(ctx, "internal/addon/kinds/dcgm/zz_generated.fields.txt"), "listing DCGM's fields")
}
