// Package notifier reconciles Notifiers. It records the transitions of add-ons and incidents in
// a NotifierRecord, and sends them from there. No reconcile waits for a receiver.
package notifier

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=notifiers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=notifiers/status,verbs=update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=notifierrecords,verbs=get;list;watch;create;update

// To adopt a record, as after a restore, takes the right to delete it.
// +kubebuilder:rbac:groups=fleetwright.dev,resources=notifierrecords,verbs=delete

// Reconciler keeps a Notifier's record and status, and has its messages sent.
type Reconciler struct {
	Client    *inputs.Client
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Events    events.EventRecorder
	Egress    *egress.Guard

	sender    *sender
	secrets   inputs.Tracker[ctrl.Request]
	debouncer reconcile.Debouncer[ctrl.Request]
}

// Reconcile brings a Notifier's record up to date, and starts to send the next message if one is due.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	notifier := &v1alpha1.Notifier{}
	err := r.Client.Get(ctx, request.NamespacedName, notifier)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, errors.Wrap(err, "reading the Notifier")
	}
	if apierrors.IsNotFound(err) || notifier.DeletionTimestamp != nil || reconcile.IsMoving(notifier) {
		r.secrets.Track(request)
		r.debouncer.Forget(request)
		r.sender.forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	r.secrets.Track(request, inputs.Secret(notifier.Namespace, notifier.Spec.SecretRef.Name))

	wakeAt, err := r.reconcile(ctx, notifier)
	if reconcile.IsFailure(err) {
		state := condition.Progressing.Because(v1alpha1.HubErrorReason, "Will try again: %s", err)
		return reconcile.Finish(ctrl.Result{}, err, r.writeStatus(ctx, notifier, nil, state))
	}
	if err != nil || wakeAt.IsZero() {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	return ctrl.Result{RequeueAfter: max(wakeAt.Sub(r.Clock.Now()), time.Millisecond)}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, notifier *v1alpha1.Notifier) (wakeAt time.Time, err error) {
	stored, err := r.readRecord(ctx, notifier)
	if err != nil {
		return time.Time{}, err
	}
	if until, waits := r.awaitsRecord(notifier, stored); waits {
		state := condition.Progressing.Because(v1alpha1.ProgressingReason,
			"Its NotifierRecord is missing, as in the middle of a move: waiting until %s for it to arrive", until.UTC().Format(time.RFC3339))
		return until, r.writeStatus(ctx, notifier, nil, state)
	}
	startedAt := time.Now()
	in, listed, err := r.gather(ctx, notifier)
	if err != nil {
		return time.Time{}, err
	}

	record := newRecord(notifier, stored)
	progress := r.sender.progress(notifier)
	progress.applyTo(notifier, &record.Spec)
	wakeAt = notify.Track(&record.Spec, in)
	wakeAt = notify.Earliest(wakeAt, notify.Prepare(&record.Spec, in.Now))
	r.debouncer.Record(requestFor(notifier), listed, time.Since(startedAt))
	if err := r.saveRecord(ctx, notifier, stored, record); err != nil {
		return time.Time{}, err
	}

	receiver, err := r.readReceiver(ctx, notifier)
	if err != nil {
		return time.Time{}, err
	}
	if receiver.unusable != nil {
		return wakeAt, r.writeStatus(ctx, notifier, &record.Spec, *receiver.unusable)
	}
	retryAt, err := r.sendIfDue(notifier, &record.Spec, receiver, progress)
	if err != nil {
		return time.Time{}, err
	}
	return notify.Earliest(wakeAt, retryAt), r.writeStatus(ctx, notifier, &record.Spec, stateOf(notifier, &record.Spec, progress))
}

// gather lists the add-ons in the Notifier's namespace, and the incidents that are there or whose policy is.
// It also returns how many objects it has looked at.
func (r *Reconciler) gather(ctx context.Context, notifier *v1alpha1.Notifier) (in notify.Input, listed int, err error) {
	namespace := notifier.Namespace
	in = notify.Input{Now: r.Clock.Now(), Spec: &notifier.Spec, Addons: map[v1alpha1.TopicObject]v1alpha1.Addon{}}
	err = r.Directory.Each(ctx, func(kind addon.Kind, found v1alpha1.Addon) {
		in.Addons[v1alpha1.TopicObject{Kind: kind.Name, Namespace: namespace, Name: found.GetName()}] = found
	}, client.InNamespace(namespace))
	if err != nil {
		return in, 0, err
	}

	var incidents v1alpha1.RemediationList
	scope := reconcile.ClusterScope(namespace, r.Directory.ManagerNamespace)
	if err := r.Client.List(ctx, &incidents, scope, client.UnsafeDisableDeepCopy); err != nil {
		return in, 0, errors.Wrap(err, "listing Remediations")
	}
	listed = len(in.Addons) + len(incidents.Items)
	in.Incidents = slices.DeleteFunc(incidents.Items, func(incident v1alpha1.Remediation) bool {
		return incident.Namespace != namespace && incident.Spec.Policy.Namespace != namespace
	})
	return in, listed, nil
}

// sendIfDue starts an attempt to send the record's message. If the attempt must wait, it returns until when.
func (r *Reconciler) sendIfDue(notifier *v1alpha1.Notifier, record *v1alpha1.NotifierRecordSpec, to receiver, last progress) (time.Time, error) {
	notices := notify.Sending(record)
	if len(notices) == 0 || last.isBusy {
		return time.Time{}, nil
	}

	var dueAt time.Time
	// Whoever corrects the Secret or the Notifier need not wait for the backoff.
	if last.receiverVersion == to.version {
		dueAt = last.backoffUntil()
	}
	if record.RetryAt != nil && record.RetryAt.After(dueAt) {
		dueAt = record.RetryAt.Time
	}
	if dueAt.After(r.Clock.Now()) {
		return dueAt, nil
	}

	body, err := notify.Body(notifier, notices)
	if err != nil {
		return time.Time{}, err
	}
	r.sender.start(notifier, to, notify.MessageID(notifier, notices), body)
	return time.Time{}, nil
}

func requestFor(object client.Object) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)}
}
