package shard

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/fleetwright/fleetwright/internal/common/fence"
)

var errLapsed = errors.New("the replica's Lease was not renewed in time")

// member is this replica under one Lease. Once that Lease lapses it is never used again, and the
// replica joins under another. client-go's elector would create a deleted Lease anew, and so undo
// the deletion by which the other replicas fence this one.
type member struct {
	options Options
	// name is the name of the Lease.
	name string

	mu         sync.Mutex
	validUntil time.Time
	lapsed     bool
}

func newMember(options Options) *member {
	return &member{options: options, name: replicaPrefix + rand.String(12)}
}

// join creates the Lease.
func (m *member) join(ctx context.Context) error {
	timing := m.options.Timing
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()

	now := metav1.NowMicro()
	m.validUntil = now.Add(timing.Valid)
	_, err := m.options.Leases.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: m.name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       &m.options.Identity,
			LeaseDurationSeconds: new(int32(math.Ceil(timing.Expiry.Seconds()))),
			AcquireTime:          &now,
			RenewTime:            &now,
		},
	}, metav1.CreateOptions{})
	return errors.Wrap(err, "creating the replica's Lease")
}

// hasLapsed reports whether the replica must have stopped writing. Once true, it stays true.
func (m *member) hasLapsed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lapsed = m.lapsed || fence.HasPassed(m.validUntil)
	return m.lapsed
}

// keepRenewing returns when the Lease is lost or ctx ends.
func (m *member) keepRenewing(ctx context.Context) error {
	timing := m.options.Timing
	delay := timing.Renew
	for {
		sleep(ctx, min(delay, time.Until(m.validUntil)))
		if m.hasLapsed() {
			return errLapsed
		}
		err := m.renew(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case apierrors.IsNotFound(err):
			return errors.New("the replica's Lease has been deleted")
		case err != nil:
			m.options.Log.Error(err, "Cannot renew the replica's Lease")
			delay = timing.Retry
		default:
			delay = timing.Renew
		}
	}
}

// renew patches the Lease, since an update would create a Lease that is gone.
func (m *member) renew(ctx context.Context) error {
	timing := m.options.Timing
	ctx, cancel := context.WithTimeout(ctx, min(timing.Request, time.Until(m.validUntil)))
	defer cancel()

	sentAt := time.Now()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, sentAt.UTC().Format(metav1.RFC3339Micro))
	if _, err := m.options.Leases.Patch(ctx, m.name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return errors.WithStack(err)
	}
	if m.hasLapsed() {
		return errLapsed
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.validUntil = sentAt.Add(timing.Valid)
	return nil
}
