package repair

import (
	"context"
	"maps"
	"reflect"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/metal3"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// world is the real remedy.World of one incident, for one pass.
type world struct {
	*pass
	// incident is being worked on, and saved is as the hub has it.
	incident, saved *v1alpha1.Remediation
	// finding is the newest, or nil if the node is gone.
	finding *diagnosis.Finding
	// listed are the pods that Pods last found.
	listed []*corev1.Pod
}

func newWorld(p *pass, incident *v1alpha1.Remediation) *world {
	return &world{pass: p, incident: incident, saved: incident.DeepCopy(), finding: p.Report.Findings[incident.Spec.Subject()]}
}

func (w *world) Save(ctx context.Context) error {
	if reflect.DeepEqual(&w.incident.Spec, &w.saved.Spec) && maps.Equal(w.incident.Annotations, w.saved.Annotations) {
		return nil
	}
	changed := w.saved.DeepCopy()
	changed.Annotations = maps.Clone(w.incident.Annotations)
	w.incident.Spec.DeepCopyInto(&changed.Spec)
	if err := w.Client.Update(ctx, changed); err != nil {
		return errors.Wrap(staleIfGone(err), "updating it")
	}
	// The answer has times cut to seconds, which would look like a change.
	w.incident.Spec.DeepCopyInto(&changed.Spec)
	w.saved = changed
	return nil
}

func staleIfGone(err error) error {
	if apierrors.IsNotFound(err) {
		return steps.ErrStale
	}
	return errors.WithStack(err)
}

func (w *world) Recheck(ctx context.Context) (*diagnosis.Finding, error) {
	if err := w.checkMandate(ctx); err != nil {
		return nil, err
	}
	subject, err := w.liveSubject(ctx)
	if err != nil {
		return nil, err
	}
	if w.finding.Has(v1alpha1.QuarantineCause) {
		if host, err := state.HostRecord(ctx, w.Live, w.Cluster.Namespace, w.finding.HostID); err != nil {
			return nil, err
		} else if host == nil || host.QuarantinedAt == nil {
			return nil, steps.ErrStale
		}
	}
	live, err := w.Rejudge(ctx, subject)
	if err == nil {
		w.finding = live
	}
	return live, err
}

func (w *world) Rejudge(ctx context.Context, subject diagnosis.Subject) (*diagnosis.Finding, error) {
	if w.cutOff != nil {
		return nil, w.cutOff
	}
	live, err := w.OnLiveNode(ctx, subject)
	if err != nil {
		return nil, w.inWorkload("read the Node", err)
	}
	return live, nil
}

// checkMandate fails if a person has stopped repairs, or the incident, the policy or a claim has changed.
func (w *world) checkMandate(ctx context.Context) error {
	// A step that the cache still shows may have been withdrawn, and its slot given to another.
	var incident v1alpha1.Remediation
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(w.saved), &incident); err != nil {
		return staleIfGone(err)
	} else if incident.UID != w.saved.UID || incident.Generation != w.saved.Generation {
		return steps.ErrStale
	}
	var held *pause.Hold
	if err := reconcile.CheckNotPaused(ctx, w.Live, pause.Repair, w.Cluster, w.ManagerNamespace); errors.As(err, &held) {
		return steps.ErrStale
	} else if err != nil {
		return err
	}
	var policy v1alpha1.RemediationPolicy
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(w.Policy), &policy); err != nil {
		return staleIfGone(err)
	} else if policy.Generation != w.Policy.Generation {
		return steps.ErrStale
	}
	for _, cached := range w.finding.Checks {
		var check clusterv1.MachineHealthCheck
		if err := w.Live.Get(ctx, client.ObjectKeyFromObject(cached), &check); err != nil {
			return staleIfGone(err)
		} else if check.Generation != cached.Generation || capi.ClaimStateOf(&check) != capi.ClaimStateOf(cached) {
			return steps.ErrStale
		}
	}
	return nil
}

func (w *world) liveSubject(ctx context.Context) (diagnosis.Subject, error) {
	subject := w.finding.Subject
	var cached, live client.Object
	if subject.Machine != nil {
		cached, subject.Machine = subject.Machine, &clusterv1.Machine{}
		live = subject.Machine
	} else {
		cached, subject.MachinePool = subject.MachinePool, &clusterv1.MachinePool{}
		live = subject.MachinePool
	}
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return subject, staleIfGone(err)
	} else if live.GetUID() != cached.GetUID() || subject.Machine != nil && subject.Machine.Status.NodeRef.Name != subject.NodeName {
		return subject, steps.ErrStale
	}
	return subject, nil
}

func (w *world) UpdateHost(ctx context.Context, change func(*v1alpha1.HostRecordSpec)) error {
	id := w.incident.Spec.HostID
	record := &v1alpha1.HostRecord{ObjectMeta: metav1.ObjectMeta{Namespace: w.Cluster.Namespace, Name: names.HostRecord(id)}, Spec: v1alpha1.HostRecordSpec{HostID: id}}
	err := w.Live.Get(ctx, client.ObjectKeyFromObject(record), record)
	before := record.Spec.DeepCopy()
	switch change(&record.Spec); {
	case apierrors.IsNotFound(err):
		err = w.Client.Create(ctx, record)
	case err == nil && !equality.Semantic.DeepEqual(*before, record.Spec):
		err = w.Client.Update(ctx, record)
	}
	return errors.Wrap(err, "writing the host's record")
}

func (w *world) BareMetalHost(ctx context.Context) (*hostrecord.BareMetalHost, error) {
	if w.finding.Machine == nil {
		return nil, nil
	}
	host, err := metal3.Find(ctx, w.Live, w.finding.Machine)
	if err != nil {
		return nil, steps.Failure{Reason: v1alpha1.StepFailingReason, Message: "Cannot find the Machine's BareMetalHost: " + err.Error()}
	}
	return host, nil
}

// did records something that was done to the node.
func (w *world) did(ctx context.Context, reason, message string) {
	ctrl.LoggerFrom(ctx).Info(message, "Remediation", w.incident.Name, "Machine", w.incident.Spec.MachineName, "Node", w.incident.Spec.NodeName)
	w.Events.Eventf(w.saved, nil, corev1.EventTypeNormal, reason, "Repair", "%s", message)
}
