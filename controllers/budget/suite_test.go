package budget_test

import (
	"os"
	"testing"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

// resume closes the Cluster's breaker, and forgets its failed replacements.
func resume(p *machines.Test) {
	p.T.Helper()
	now := p.Controllers.Clock.Now().UTC().Format(time.RFC3339)
	p.Annotate(p.Cluster.Cluster, v1alpha1.ResumeAnnotation, now)
}
