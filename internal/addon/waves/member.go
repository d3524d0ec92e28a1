package waves

import (
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Member is a cluster in which the add-on has won the slot.
type Member struct {
	Name string
	Wave int
	// Revision is the one of this add-on's that it has been given, or is empty.
	Revision string
	// Unproven is true if that came after the last good one.
	Unproven bool
	// First is true until anything in the slot has been ready there, and Booting until it has a control plane.
	First, Booting bool
	// Change is set while its nodes are watched. CanRevert is true if what it had before is still to be had.
	Change    *v1alpha1.Change
	CanRevert bool

	// Report is what delivery says of its present spec, and has no phase until then.
	Report condition.State
	// Applied is true once all objects of its revision have been written, and Touched from the first.
	Applied, Touched bool
	// HoldsAnother is true while it has objects, or parts of them, from another revision.
	HoldsAnother bool
	// RolledBackAt is when it was given its revision in order to go back to it, or is zero.
	RolledBackAt time.Time
	Nodes        *v1alpha1.NodeReport
	// Unreachable is the last that delivery said, of whichever spec, if it could not get there.
	Unreachable *condition.State

	// Held is a pause or a freeze, Pin the revision that a person wants there, and Blocked a dependency that it waits for.
	Held, Blocked *condition.State
	Pin           *string
}

// Move is what is done to a member's revision.
type Move int

const (
	// Stay leaves it.
	Stay Move = iota
	// Give hands it a revision that is not on trial.
	Give
	// Start hands it one, and has its nodes watched from now.
	Start
	// Revert puts back what it had before its Change.
	Revert
)

// Order is what a member's ClusterAddon is to say.
type Order struct {
	Move     Move
	Revision string
	// Check asks delivery for a fresh look, and Settle ends the watch.
	Check, Settle bool
	// Wait is why it does not have the current revision, or nil. Skipped is true if the waves do not wait for it.
	Wait    *condition.State
	Skipped bool
}

func (m *Member) isReady() bool { return m.Report.Phase == condition.Ready }

func (m *Member) awaitsConfirmation() bool {
	return m.Report.Reason == v1alpha1.WaitingForConfirmationReason || m.Report.Reason == v1alpha1.ClusterAheadReason
}

func (m *Member) isJudged() bool {
	return m.Report.Phase != 0 && m.Report.Reason != v1alpha1.ConnectingReason
}
