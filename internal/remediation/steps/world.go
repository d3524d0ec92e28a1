// Package steps takes an incident through its steps. It decides what is done and
// in which order, and leaves the doing to a World, so it imports no client.
package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// ErrStale means that a live look disagrees with the caches, which will soon follow.
var ErrStale = errors.New("something has changed meanwhile")

// Wait is what an incident waits for. With no Reason, its condition stays as it is.
type Wait struct {
	Reason, Message string
	// Until is when to look again although nothing has changed, or zero.
	Until time.Time
}

func waitFor(reason, format string, args ...any) Wait {
	return Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Situation is what is known of an incident's surroundings.
type Situation struct {
	Now time.Time
	// Policy is nil once none is in charge, in the incident's mode.
	Policy *v1alpha1.RemediationPolicy
	// Hold is why nothing may be done, if so. Paused means that Cluster API has
	// stopped too, and that the Cluster may be halfway through a move.
	Hold   *Wait
	Paused bool
	// Abandoned means that the Cluster is gone, or is being deleted.
	Abandoned bool
	// Blind is why there is no fresh evidence, if so. Report then knows no Node.
	Blind *Wait
	// Unreachable means that Blind will not pass by waiting alone.
	Unreachable bool
	// SeenSince is since when the cluster has been watched without a break.
	SeenSince time.Time
	Report    *diagnosis.Report
	// Host is nil if the host has no record.
	Host *v1alpha1.HostRecordSpec
	// OthersUnrecorded means that another node of the cluster has failed, and is about to get its incident.
	OthersUnrecorded bool
	// Replacements has the Machines that are some incident's already. It is added to.
	Replacements map[string]bool
}

// World is all that one incident can touch.
type World interface {
	// Save stores the incident's spec and annotations if they have changed, and fails if somebody else has changed it.
	Save(context.Context) error
	// Recheck reads afresh all that could forbid an action, the incident included, and then the node.
	Recheck(context.Context) (*diagnosis.Finding, error)
	// Rejudge judges another subject of the cluster by its live Node.
	Rejudge(context.Context, diagnosis.Subject) (*diagnosis.Finding, error)
	// StepAside fails if this manager runs on the node, and has it give way to another.
	StepAside(context.Context) error
	UpdateHost(context.Context, func(*v1alpha1.HostRecordSpec)) error
	// BareMetalHost returns the Machine's Metal3 host, or nil.
	BareMetalHost(context.Context) (*hostrecord.BareMetalHost, error)
	Node
	Owner
	Remediator
	BMC
}

// Node is the incident's Node, which may not exist.
type Node interface {
	// Cordon leaves somebody else's cordon theirs, and Lift takes off only our own marks.
	Cordon(context.Context) error
	Lift(context.Context) error
	// Fence sets or removes the out-of-service taint.
	Fence(ctx context.Context, fenced bool) error
	// IsVacated reports whether the pods and the volumes that the taint frees have gone.
	IsVacated(context.Context) (bool, error)
	// Pods names those that a drain would evict or wait for or, with a selector, the unfinished ones that it selects.
	Pods(context.Context, *metav1.LabelSelector) ([]string, error)
	// Evict asks for each pod to go, and says which one blocks, if any.
	Evict(context.Context) (blocked string, err error)
}

// Owner is the Machine's.
type Owner interface {
	AskOwner(context.Context) error
	// Withdraw takes our marks off the live Machine. It returns ErrStale if that is too late.
	Withdraw(context.Context) error
	// DesiredPoolSize returns how many Machines the incident's pool is to have, or nil if that is not known.
	DesiredPoolSize(context.Context) (*int32, error)
}

// Remediator is a provider's controller, which acts on requests made from templates.
type Remediator interface {
	// CheckRequest finds out, without making it, whether the request would be accepted.
	CheckRequest(context.Context, v1alpha1.TemplateReference) error
	MakeRequest(context.Context, v1alpha1.TemplateReference) error
	HasRequest(context.Context, v1alpha1.TemplateReference) (bool, error)
	// FollowRequest reports whether it exists, and sees that the Machine says so.
	FollowRequest(context.Context, v1alpha1.TemplateReference) (bool, error)
	DeleteRequest(context.Context, v1alpha1.TemplateReference) error
}

// BMC is that of the host with a provider ID.
type BMC interface {
	// IsOff is true only if the BMC says so.
	IsOff(ctx context.Context, providerID string) (bool, error)
	SetPower(ctx context.Context, providerID string, on bool) error
}

// Failure is an error that waiting may cure, and that a person should see. A step
// that meets one goes on until its timeout.
type Failure struct{ Reason, Message string }

func (f Failure) Error() string { return f.Message }
