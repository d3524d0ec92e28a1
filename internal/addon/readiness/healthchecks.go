package readiness

import "github.com/fleetwright/fleetwright/internal/addon/healthcheck"

// WithCheck returns the status with a health check's verdict in place of its own state.
// No check makes an object ready that is being deleted.
func (s Status) WithCheck(verdict healthcheck.Verdict) Status {
	if s.State == Terminating {
		return s
	}
	s.check = &verdict
	switch verdict.State {
	case healthcheck.Current:
		s.State = Ready
	case healthcheck.Failed:
		s.State = Failed
	case healthcheck.InProgress:
		s.State = InProgress
	}
	return s
}

func describeCheck(verdict healthcheck.Verdict, redactor Redactor) string {
	if verdict.Values == "" || redactor.Confidential {
		return verdict.Message
	}
	return verdict.Message + ": " + redactor.Quote(verdict.Values)
}
