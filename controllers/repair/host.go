package repair

// This file reads and writes what the hub knows of the node's physical host.

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/metal3"
)

func (a *actuator) UpdateHost(ctx context.Context, change func(*v1alpha1.HostRecordSpec)) error {
	hostID := a.incident.Spec.HostID
	record := &v1alpha1.HostRecord{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.cluster.Namespace, Name: names.HostRecord(hostID)},
		Spec:       v1alpha1.HostRecordSpec{HostID: hostID},
	}
	err := a.hub.Live.Get(ctx, client.ObjectKeyFromObject(record), record)
	if client.IgnoreNotFound(err) != nil {
		return errors.Wrap(err, "reading the host's record")
	}
	isNew := apierrors.IsNotFound(err)

	before := record.Spec.DeepCopy()
	change(&record.Spec)
	if isNew {
		err = a.hub.Client.Create(ctx, record)
	} else if !equality.Semantic.DeepEqual(before, &record.Spec) {
		err = a.hub.Client.Update(ctx, record)
	}
	return errors.Wrap(err, "writing the host's record")
}

func (a *actuator) BareMetalHost(ctx context.Context) (*hostrecord.BareMetalHost, error) {
	if a.finding.Machine == nil {
		return nil, nil
	}
	host, err := metal3.Find(ctx, a.hub.Live, a.finding.Machine)
	if err != nil {
		return nil, stepFailure("Cannot find the Machine's BareMetalHost: " + err.Error())
	}
	return host, nil
}
