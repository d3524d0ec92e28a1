package notifier

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// arrivalTimeout is how long a Notifier that has been moved waits for its record.
const arrivalTimeout = 2 * time.Minute

// readRecord returns a record without a resourceVersion if there is none.
func (r *Reconciler) readRecord(ctx context.Context, notifier *v1alpha1.Notifier) (*v1alpha1.NotifierRecord, error) {
	record := &v1alpha1.NotifierRecord{}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(notifier), record); err != nil {
		return record, errors.Wrap(client.IgnoreNotFound(err), "reading the NotifierRecord")
	}
	// An older record could have a message that has been sent since.
	return record, errors.Wrap(r.Client.CheckCurrent(ctx, record), "reading the NotifierRecord")
}

// awaitsRecord reports whether a record may be on its way. A move brings it after its Notifier,
// which would announce every open problem again if it began without it.
func (r *Reconciler) awaitsRecord(notifier *v1alpha1.Notifier, stored *v1alpha1.NotifierRecord) (until time.Time, waits bool) {
	uid, hadRecord := notifier.Annotations[v1alpha1.RecordedForAnnotation]
	isCopy := hadRecord && uid != string(notifier.UID)
	until = notifier.CreationTimestamp.Add(arrivalTimeout)
	return until, isCopy && stored.ResourceVersion == "" && until.After(r.Clock.Now())
}

// newRecord returns a copy of the stored record, which the Notifier owns.
func newRecord(notifier *v1alpha1.Notifier, stored *v1alpha1.NotifierRecord) *v1alpha1.NotifierRecord {
	record := stored.DeepCopy()
	record.Namespace = notifier.Namespace
	record.Name = notifier.Name
	record.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(),
		Kind:       "Notifier",
		Name:       notifier.Name,
		UID:        notifier.UID,
	}}
	return record
}

func (r *Reconciler) saveRecord(ctx context.Context, notifier *v1alpha1.Notifier, stored, record *v1alpha1.NotifierRecord) error {
	var err error
	switch {
	case stored.ResourceVersion == "":
		err = r.Client.Create(ctx, record)
	case !equality.Semantic.DeepEqual(stored, record):
		err = r.Client.Update(ctx, record)
	}
	if err != nil {
		return errors.Wrap(err, "writing the NotifierRecord")
	}

	if notifier.Annotations[v1alpha1.RecordedForAnnotation] == string(notifier.UID) {
		return nil
	}
	patch := client.MergeFrom(notifier.DeepCopy())
	metav1.SetMetaDataAnnotation(&notifier.ObjectMeta, v1alpha1.RecordedForAnnotation, string(notifier.UID))
	return errors.Wrap(r.Client.Patch(ctx, notifier, patch), "annotating the Notifier")
}
