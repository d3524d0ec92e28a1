package waves

import (
	"cmp"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Member is a cluster in which the add-on has won the slot.
type Member struct {
	Name string
	// Wave is the index of its wave.
	Wave int
	// Revision is the revision of this add-on that the cluster has been given, or is empty.
	Revision string
	// Unproven is true if Revision came after the last good revision.
	Unproven bool
	// FirstInstall is true until anything in the slot has been ready in the cluster.
	FirstInstall bool
	// Booting is true until the cluster has a control plane.
	Booting bool
	// Change is set while the cluster's nodes are watched.
	Change *v1alpha1.Change
	// CanRevert is true if the add-on that the cluster had before Change still exists.
	CanRevert bool
	// IsReverting is true while the cluster goes back to another add-on.
	IsReverting bool
	// WasBroken is true if another change has failed in the cluster, so its gates say nothing of this one.
	WasBroken bool
	// RolledBackAt is when the cluster was given Revision as a rollback, or is zero.
	RolledBackAt time.Time

	// Pending is true if the cluster would get other objects from inputs that it has yet to be given.
	Pending bool
	// MayBePending is true if only a look at the cluster can rule that out.
	MayBePending bool
	// Inputs are those of its Cluster that it has been given, and LiveInputs those that it would be given now.
	Inputs, LiveInputs *v1alpha1.ClusterInputs
	// InputsCheckedAt is when delivery was last asked to compare the two.
	InputsCheckedAt time.Time
	// InputsRolledBack is true if Change is the return to earlier inputs.
	InputsRolledBack bool

	// Report and WaitingFor are delivery's answer to the ClusterAddon's present spec. They
	// are empty until it has answered.
	Report     condition.State
	WaitingFor v1alpha1.DeliveryWait
	// Gates are the verdicts on Change.
	Gates gate.Results
	// IsRecovering is true while nodes are unhealthy from the change before.
	IsRecovering bool
	// Touched is true once an object of Revision has been written, and Applied once all have.
	Touched, Applied bool
	// HasOtherRevision is true while the cluster has objects, or parts of them, from another revision.
	HasOtherRevision bool
	// Unreachable says why delivery last could not get to the cluster, whichever spec it had then.
	Unreachable *condition.State

	// Paused is set if the Cluster is paused or frozen.
	Paused *condition.State
	// UnmetDependency is set while the add-on waits there for a slot in its dependsOn.
	UnmetDependency *condition.State
	// Pin is the revision at which a person holds the cluster.
	Pin *string
}

func (m *Member) isReady() bool { return m.Report.Phase == condition.Ready }

// hasReport reports whether delivery has answered the present spec at all.
func (m *Member) hasReport() bool { return m.Report.Phase != 0 }

// hasBeenLookedAt reports whether that answer comes from a try at the cluster itself.
func (m *Member) hasBeenLookedAt() bool {
	return m.hasReport() && m.WaitingFor != v1alpha1.WaitingForFirstConnection
}

// isInSight reports whether Pending can be believed.
func (m *Member) isInSight() bool {
	return m.hasBeenLookedAt() && m.Paused == nil && m.Unreachable == nil
}

// skipReason says why the waves pass the member by, or returns nil. A first install is not
// skipped for being unreachable: it is what makes delivery try the cluster at all.
func (m *Member) skipReason() *condition.State {
	if m.FirstInstall {
		return cmp.Or(m.Paused, m.UnmetDependency)
	}
	return cmp.Or(m.Paused, m.Unreachable, m.UnmetDependency)
}

// Move is what is done to a member's revision.
type Move int

const (
	// Stay leaves the revision as it is.
	Stay Move = iota
	// Give assigns a revision that is not on trial.
	Give
	// Start assigns a revision, and has the cluster's nodes watched from now on.
	Start
	// Revert puts back the add-on and the revision from before the member's Change.
	Revert
)

// InputChoice says with which inputs a member gets a revision.
type InputChoice int

const (
	// KeepInputs leaves the inputs as they are.
	KeepInputs InputChoice = iota
	// LiveInputs gives the member the inputs that the hub has now.
	LiveInputs
	// EarlierInputs rolls the member back, to the inputs from before its Change.
	EarlierInputs
)

// Order is what a member's ClusterAddon is to say.
type Order struct {
	Move     Move
	Revision string
	Inputs   InputChoice
	// Recheck asks for a fresh look at the cluster, for the gates.
	Recheck bool
	// CheckInputs asks delivery whether the cluster has pending inputs.
	CheckInputs bool
	// EndChange ends the watch on the cluster's nodes.
	EndChange bool
	// Wait says why the member does not have the current revision, or is nil. It is shared: do not change it.
	Wait *condition.State
	// Skipped is true if the waves do not wait for the member.
	Skipped bool
}

func (o *Order) assign(move Move, revision string, inputs InputChoice) {
	o.Move = move
	o.Inputs = inputs
	o.Revision = revision
}
