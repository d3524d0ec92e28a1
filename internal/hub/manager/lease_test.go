package manager

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// heldLease is renewed every second by a leader, until that dies.
type heldLease struct {
	resourcelock.Interface
	diesAt time.Time
}

func (l heldLease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	renewed := l.diesAt.Add(min(0, time.Since(l.diesAt)))
	record := &resourcelock.LeaderElectionRecord{HolderIdentity: "other", LeaseDurationSeconds: 15, RenewTime: metav1.NewTime(renewed)}
	raw, err := json.Marshal(record)
	return record, raw, err
}

func (heldLease) Update(context.Context, resourcelock.LeaderElectionRecord) error { return nil }
func (heldLease) RecordEvent(string)                                              {}
func (heldLease) Identity() string                                                { return "us" }
func (heldLease) Describe() string                                                { return "lease" }

func TestALeaseRunsOutWhileTheCacheFillsAndNeverSooner(t *testing.T) {
	for name, c := range map[string]struct{ leaderDies, cacheFilled, leads time.Duration }{
		"a small hub":          {0, 2 * time.Second, 15 * time.Second},
		"a large hub":          {0, 20 * time.Second, 20 * time.Second},
		"it was renewed since": {10 * time.Second, 20 * time.Second, 35 * time.Second},
		"the leader lives on":  {time.Minute, 20 * time.Second, 75 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started, leads := time.Now(), make(chan time.Duration, 1)
				ctx, cancel := context.WithCancel(t.Context())
				lock := watchFromNow(ctx, heldLease{diesAt: started.Add(c.leaderDies)})
				time.Sleep(c.cacheFilled)
				leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
					Lock: lock, LeaseDuration: 15 * time.Second, RenewDeadline: renewDeadline, RetryPeriod: 100 * time.Millisecond,
					Callbacks: leaderelection.LeaderCallbacks{OnStoppedLeading: func() {}, OnStartedLeading: func(context.Context) {
						leads <- time.Since(started)
						cancel()
					}},
				})
				NewWithT(t).Expect(<-leads).To(And(BeNumerically(">=", c.leads), BeNumerically("<", c.leads+time.Second)))
			})
		})
	}
}
