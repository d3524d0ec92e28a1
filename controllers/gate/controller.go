// Package gate checks the gates that need more than the hub's objects, and reports their results.
// It writes a ClusterAddon's status.trial and its records of Jobs, and an AddonRollout's
// status.answers. The rollout controller decides what follows from them.
package gate

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/remote"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=addonrollouts,verbs=get;list;watch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons/status;addonrollouts/status,verbs=update

const (
	// pollPeriod is the longest time between two checks during a change. The poll also finds
	// an edit of the gates or of their Secrets, and the end of a pause.
	pollPeriod = 10 * time.Second

	observedFailureReason = "ObservedGateFailed"
	eventAction           = "CheckGates"
)

// Reconciler checks the gates of ClusterAddons and AddonRollouts.
type Reconciler struct {
	Client    *inputs.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Revisions *store.Store
	Pool      *remote.Pool
	Shards    *shard.Shards
	Egress    *egress.Guard
	Events    events.EventRecorder
}

// SetupWithManager starts one controller for the ClusterAddons of this replica, and one for AddonRollouts on the leader.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	trials := newBackground(r.Clock, r.planHeldTrial)
	err := trials.newController(mgr, "gate-trial", &v1alpha1.ClusterAddon{}, trialChanged()).
		WithOptions(controller.Options{NeedLeaderElection: new(false)}).
		WatchesRawSource(r.Shards.ShareChanges(r.trialsInBuckets)).
		Complete(trials)
	if err != nil {
		return err
	}
	questions := newBackground(r.Clock, r.planQuestions)
	return questions.newController(mgr, "gate-webhook", &v1alpha1.AddonRollout{}, questionChanged()).Complete(questions)
}

// findAddon returns an add-on from the cache, or nil if it is gone.
func (r *Reconciler) findAddon(ctx context.Context, ref v1alpha1.AddonReference) (v1alpha1.Addon, error) {
	kind, isKnown := r.Directory.Kind(ref.Kind)
	if !isKnown {
		return nil, nil
	}
	object := kind.New()
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	return object, nil
}

// blockedError is a cause that keeps a gate from answering. Its text is the evidence.
type blockedError struct{ finding.Finding }

func (e *blockedError) Error() string { return e.Evidence }

func blocked(format string, args ...any) error {
	return &blockedError{finding.Unknown(format, args...)}
}

// findingOf turns a *blockedError into its finding. Any other error stays an error.
func findingOf(found finding.Finding, err error) (finding.Finding, error) {
	var cause *blockedError
	if errors.As(err, &cause) {
		return cause.Finding, nil
	}
	return found, err
}

// readSecret reads a Secret in an add-on's namespace.
func (r *Reconciler) readSecret(ctx context.Context, addon v1alpha1.AddonReference, name string) (map[string][]byte, error) {
	data, err := r.Data.Data(ctx, v1alpha1.SourceSecret, client.ObjectKey{Namespace: addon.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return nil, blocked("Secret %s does not exist: create it in namespace %s", name, addon.Namespace)
	}
	if err == nil && len(data) == 0 {
		return nil, blocked("Secret %s in namespace %s is empty: fill it in", name, addon.Namespace)
	}
	return data, err
}

// reportObservedFailures sends an event for each observe-only gate that has newly failed, since
// nothing else follows from such a failure.
func (r *Reconciler) reportObservedFailures(object client.Object, before, after []v1alpha1.GateResult) {
	for _, result := range after {
		isNew := !hasFailed(finding.Find(before, result.Name))
		if result.ObserveOnly && hasFailed(&result) && isNew {
			message := condition.Clip("Gate " + result.Name + " only observes, and has failed: " + result.Evidence)
			r.Events.Eventf(object, nil, corev1.EventTypeWarning, observedFailureReason, eventAction+"/"+result.Name, "%s", message)
		}
	}
}

func hasFailed(result *v1alpha1.GateResult) bool {
	return result != nil && result.Verdict == v1alpha1.VerdictFail
}
