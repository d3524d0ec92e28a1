// Package nodeagent is NodeAgent's part in the rollout controller: its AgentProfiles, the status
// of both kinds, and their metrics. It has no work queue of its own.
package nodeagent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=agentprofiles,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=agentprofiles/status,verbs=update

const agentIndex = "agent"

// Extension implements extension.Extension for NodeAgent.
type Extension struct {
	Client client.Client
	Live   client.Reader
	Clock  clock.PassiveClock
	Events events.EventRecorder

	// profileMovedAt maps an agent to the time at which a move last took one of its profiles.
	profileMovedAt sync.Map
}

// Setup indexes and watches AgentProfiles, and registers the agents' metrics.
func (e *Extension) Setup(ctx context.Context, mgr ctrl.Manager) (ctrlsource.TypedSource[v1alpha1.AddonReference], error) {
	err := mgr.GetCache().IndexField(ctx, &v1alpha1.AgentProfile{}, agentIndex, func(object client.Object) []string {
		profile, _ := object.(*v1alpha1.AgentProfile)
		return []string{profile.Spec.Agent}
	})
	if err != nil {
		return nil, errors.Wrap(err, "indexing AgentProfile")
	}
	if err := ctrlmetrics.Registry.Register(newAgentCollector(mgr.GetCache(), mgr.Elected())); err != nil {
		return nil, errors.Wrap(err, "registering metrics")
	}
	return ctrlsource.TypedKind(mgr.GetCache(), &v1alpha1.AgentProfile{}, handler.TypedEnqueueRequestsFromMapFunc(e.profileChanged)), nil
}

func (e *Extension) profileChanged(_ context.Context, profile *v1alpha1.AgentProfile) []v1alpha1.AddonReference {
	ref := source.AgentOf(profile)
	if reconcile.IsMoving(profile) {
		e.profileMovedAt.Store(ref, e.Clock.Now())
	}
	return []v1alpha1.AddonReference{ref}
}

// Forget implements extension.Extension.
func (e *Extension) Forget(ref v1alpha1.AddonReference) {
	e.profileMovedAt.Delete(ref)
}

// Load lists an agent's profiles, and stamps each with its age.
func (e *Extension) Load(ctx context.Context, ref v1alpha1.AddonReference) (extension.Attachments, error) {
	var list v1alpha1.AgentProfileList
	if err := e.Client.List(ctx, &list, client.InNamespace(ref.Namespace), client.MatchingFields{agentIndex: ref.Name}); err != nil {
		return nil, errors.Wrap(err, "listing AgentProfiles")
	}

	loaded := &agentProfiles{hub: e, agent: ref}
	for i := range list.Items {
		profile := &list.Items[i]
		if profile.DeletionTimestamp != nil {
			continue
		}
		if err := e.stampAge(ctx, profile); err != nil {
			return nil, err
		}
		loaded.profiles = append(loaded.profiles, profile)
	}
	slices.SortFunc(loaded.profiles, agent.OldestFirst)
	return loaded, nil
}

// stampAge copies a profile's creation time into an annotation. The oldest profile wins a
// node, and a move gives every profile a new creation time.
func (e *Extension) stampAge(ctx context.Context, profile *v1alpha1.AgentProfile) error {
	createdAt, stamped := agent.CreatedAt(profile)
	if stamped || reconcile.IsMoving(profile) {
		return nil
	}
	patch := reconcile.OptimisticPatch(profile)
	metav1.SetMetaDataAnnotation(&profile.ObjectMeta, v1alpha1.CreatedAtAnnotation, createdAt.UTC().Format(time.RFC3339))
	err := e.Client.Patch(ctx, profile, patch)
	return errors.Wrapf(client.IgnoreNotFound(err), "stamping the age of AgentProfile %s", profile.Name)
}
