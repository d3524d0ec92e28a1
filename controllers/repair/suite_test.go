package repair_test

import (
	"os"
	"testing"

	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}
