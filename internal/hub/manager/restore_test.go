package manager

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func TestOnlyAResourceVersionThatFallsIsARestore(t *testing.T) {
	const unanswered = ""
	for name, test := range map[string]struct {
		versions []string
		restored bool
	}{
		"an idle hub":             {versions: []string{"7", "7", "7"}},
		"one more digit":          {versions: []string{"99", "100"}},
		"an outage":               {versions: []string{"7", unanswered, "9"}},
		"a restore":               {versions: []string{"7", "100", "99"}, restored: true},
		"a restore and an outage": {versions: []string{"100", unanswered, "99"}, restored: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				versions := test.versions
				detector := restoreDetector{hubVersion: func(context.Context) (string, error) {
					version := versions[0]
					versions = versions[1:]
					if len(versions) == 0 {
						cancel()
					}
					if version == unanswered {
						return "", errors.New("connection refused")
					}
					return version, nil
				}}
				err := detector.Start(ctx)
				NewWithT(t).Expect(errors.Is(err, errHubRestored)).To(Equal(test.restored))
			})
		})
	}
}

// storedLease always returns the same record, whatever is written to it.
type storedLease struct {
	resourcelock.Interface
	record resourcelock.LeaderElectionRecord
}

func (l storedLease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &l.record, nil, nil
}

func (storedLease) Update(context.Context, resourcelock.LeaderElectionRecord) error { return nil }

func TestOnlyALeaseThatIsOlderThanOurLastRenewalIsARestore(t *testing.T) {
	renewed := time.Unix(1000, 500)
	record := func(holder string, transitions int, shift time.Duration) resourcelock.LeaderElectionRecord {
		return resourcelock.LeaderElectionRecord{HolderIdentity: holder, LeaderTransitions: transitions, RenewTime: metav1.NewTime(renewed.Add(shift))}
	}
	for name, test := range map[string]struct {
		read     resourcelock.LeaderElectionRecord
		restored bool
	}{
		"our renewal, without its nanoseconds": {read: record("us", 3, -500)},
		"a new leader with a slow clock":       {read: record("other", 4, -time.Hour)},
		"an earlier renewal":                   {read: record("us", 3, -2*time.Second), restored: true},
		"an earlier leader with a fast clock":  {read: record("other", 2, time.Hour), restored: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			lease := monitorLease(storedLease{record: test.read})
			g.Expect(lease.Update(t.Context(), record("us", 3, 0))).To(Succeed())
			g.Expect(lease.Get(t.Context())).Error().NotTo(HaveOccurred())
			g.Expect(len(lease.wentBack) > 0).To(Equal(test.restored))
		})
	}
}
