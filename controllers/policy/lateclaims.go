package policy

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// lateClaimWait outlasts a claim that another replica began just before the policy was deleted.
const lateClaimWait = 2 * state.ClaimTimeout

// deletions remembers when this process first saw each deleted policy. The zero value is ready to use.
type deletions struct{ seenAt sync.Map }

// lateClaimsUntil returns the time after which no replica can write a new claim for a deleted policy.
func (d *deletions) lateClaimsUntil(policy types.UID, now time.Time) time.Time {
	stored, _ := d.seenAt.LoadOrStore(policy, now)
	seenAt, _ := stored.(time.Time)
	return seenAt.Add(lateClaimWait)
}

func (d *deletions) forget(policy types.UID) { d.seenAt.Delete(policy) }
