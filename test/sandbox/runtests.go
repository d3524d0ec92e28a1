package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
)

// RunTests is for a TestMain. It creates a sandbox in a temporary directory, calls start with it,
// runs the tests and returns their exit code. It keeps the logs unless the tests pass.
func RunTests(m interface{ Run() int }, start func(context.Context, *Sandbox) error) int {
	dir, err := os.MkdirTemp("", "fleetwright-sandbox-")
	if err != nil {
		fmt.Println("The sandbox did not start:", err)
		return 1
	}

	code, err := runTestsIn(dir, m.Run, start)
	if err != nil {
		fmt.Println("The sandbox did not start:", err)
	}
	if code != 0 {
		fmt.Println("The sandbox's logs are in", dir)
		return code
	}

	_ = os.RemoveAll(dir)
	return 0
}

func runTestsIn(dir string, runTests func() int, start func(context.Context, *Sandbox) error) (int, error) {
	ctx := context.Background()
	s, err := New(ctx, dir, io.Discard)
	if err != nil {
		return 1, err
	}
	defer s.Stop()

	if err := start(ctx, s); err != nil {
		return 1, err
	}
	return runTests(), nil
}
