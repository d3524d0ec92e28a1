// Package extension lets one kind of add-on take part in the rollout controller, which serves all
// kinds and knows none of them. Only a kind with other hub objects attached to it, or with
// a status of its own, needs an Extension. NodeAgent has both.
package extension

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Extension is one kind's part in the rollout controller.
type Extension interface {
	// Setup returns the events that call for another reconcile of an add-on.
	Setup(ctx context.Context, mgr ctrl.Manager) (ctrlsource.TypedSource[v1alpha1.AddonReference], error)
	// Load reads what is attached to an add-on, for one reconcile. The add-on need not exist.
	Load(ctx context.Context, ref v1alpha1.AddonReference) (Attachments, error)
	// Forget frees the memory kept for an add-on that is gone.
	Forget(ref v1alpha1.AddonReference)
}

// Attachments are the hub objects that go into an add-on's revision besides its spec and sources.
type Attachments interface {
	// Version returns a text that changes whenever a new revision could differ.
	Version() string
	// Incomplete returns a Wait if some attachments are missing though nobody has deleted them.
	Incomplete() *Wait
	// Admit returns the profiles for a new revision, or a Wait. current may be nil.
	Admit(ctx context.Context, spec *render.Spec, current *revision.Snapshot) (source.Profiles, *Wait, error)
	// FillStatus fills in the part of the add-on's status that only its kind has.
	FillStatus(addon v1alpha1.Addon, installs []Install)
	// WriteStatus stores the status of the attachments.
	WriteStatus(ctx context.Context, report Report) error
}

// Wait keeps an add-on at its current revision, and asks for another reconcile at Until.
type Wait struct {
	State condition.State
	Until time.Time
}

// Install is a cluster in which the add-on has won its slot.
type Install struct {
	condition.ClusterState
	Labels labels.Set
	// Status is empty until the ClusterAddon is this add-on's. It is shared with the cache.
	Status *v1alpha1.ClusterAddonStatus
	// UpToDate is true if the cluster has applied the current revision.
	UpToDate bool
}

// Report is what a reconcile has found out about an add-on.
type Report struct {
	// Exists is false if the add-on is missing or is being deleted.
	Exists bool
	// Suspension says how to go on, if a person has suspended the add-on.
	Suspension string
	// BadInput says why no new revision could be made, or is nil.
	BadInput *condition.State
	// Refused is from the last Admit.
	Refused  map[string]string
	Installs []Install
}

// NoAttachments is for the kinds that have no Extension.
type NoAttachments struct{}

// Version implements Attachments.
func (NoAttachments) Version() string { return "" }

// Incomplete implements Attachments.
func (NoAttachments) Incomplete() *Wait { return nil }

// Admit implements Attachments.
func (NoAttachments) Admit(context.Context, *render.Spec, *revision.Snapshot) (source.Profiles, *Wait, error) {
	return source.Profiles{}, nil, nil
}

// FillStatus implements Attachments.
func (NoAttachments) FillStatus(v1alpha1.Addon, []Install) {}

// WriteStatus implements Attachments.
func (NoAttachments) WriteStatus(context.Context, Report) error { return nil }
