package manager

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

func plainLock(hub *fake.Clientset, identity string) resourcelock.Interface {
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: "system", Name: "leader"},
		Client:     hub.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}
}

// elect runs client-go's election as the manager does. The result is closed once the lock is won.
func elect(ctx context.Context, lock resourcelock.Interface, releases bool) <-chan struct{} {
	leads := make(chan struct{})
	go leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock:            lock,
		LeaseDuration:   leaseSeconds * time.Second,
		RenewDeadline:   renewDeadline,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: releases,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(leads) },
			OnStoppedLeading: func() {},
		},
	})
	return leads
}

func TestAReplicaOfAnEarlierReleaseLeadsOnlyWhenNoOtherIsLeft(t *testing.T) {
	for name, releases := range map[string]bool{"a clean stop": true, "a crash": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				hub := fake.NewSimpleClientset()
				firstLife, stopFirst := context.WithCancel(t.Context())
				secondLife, stopSecond := context.WithCancel(t.Context())
				elect(firstLife, &leaderLease{Interface: plainLock(hub, "first"+shard.LeaderSuffix)}, releases)
				time.Sleep(time.Second)
				earlier := elect(t.Context(), plainLock(hub, "earlier"), false)
				second := elect(secondLife, &leaderLease{Interface: plainLock(hub, "second"+shard.LeaderSuffix)}, releases)

				stopFirst()
				time.Sleep(25 * time.Second)
				g.Expect(second).To(BeClosed())
				stopSecond()
				time.Sleep(25 * time.Second)
				g.Expect(earlier).NotTo(BeClosed())
				time.Sleep(20 * time.Second)
				g.Expect(earlier).To(BeClosed())
			})
		})
	}
}

func TestALeaderMayWriteOnlyWhileItsRenewalIsFresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		lease := &leaderLease{Interface: storedLease{}}
		g.Expect(lease.check()).To(MatchError(errNotLeading))

		g.Expect(lease.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "us"})).To(Succeed())
		time.Sleep(renewDeadline)
		g.Expect(lease.check()).To(Succeed())
		time.Sleep(3 * time.Second)
		g.Expect(lease.check()).To(MatchError(errNotLeading))
	})
}
