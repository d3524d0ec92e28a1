package webhooks_test

import (
	"os"
	"testing"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

// newFixture creates a namespace on the shared hub. The webhooks are served, and no controller runs.
func newFixture(t *testing.T) *fixture.Fixture {
	t.Helper()
	return fixture.New(t, suite.Env(t), suite.Hub(t).Server)
}
