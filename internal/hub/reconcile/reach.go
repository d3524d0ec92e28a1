package reconcile

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// GetNamespace reads a Namespace.
func GetNamespace(ctx context.Context, reader client.Reader, name string) (*corev1.Namespace, error) {
	var namespace corev1.Namespace
	return &namespace, errors.Wrapf(reader.Get(ctx, client.ObjectKey{Name: name}, &namespace), "reading Namespace %s", name)
}

// CheckNotPaused reads a Cluster and the hub's freeze afresh. It returns a *hold.Hold
// if a person has stopped scope, and another error if the Cluster is going.
func CheckNotPaused(ctx context.Context, reader client.Reader, scope pause.Scope, known *clusterv1.Cluster, managerNamespace string) error {
	var cluster clusterv1.Cluster
	if err := reader.Get(ctx, client.ObjectKeyFromObject(known), &cluster); client.IgnoreNotFound(err) != nil {
		return errors.Wrap(err, "reading the Cluster")
	}
	if cluster.UID != known.UID || cluster.DeletionTimestamp != nil {
		return errors.New("the Cluster is being deleted")
	}
	hub, err := GetNamespace(ctx, reader, managerNamespace)
	if err != nil {
		return err
	}
	if held := pause.Check(scope, &cluster, hub); held != nil {
		return held
	}
	return nil
}

// ClusterScope is where an add-on or policy in this namespace may have Clusters: there,
// or anywhere if it is the manager's.
func ClusterScope(namespace, managerNamespace string) client.InNamespace {
	if namespace == managerNamespace {
		return ""
	}
	return client.InNamespace(namespace)
}
