package reconcile

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// OwnedBy returns the owner reference that ties an object's life to a Cluster.
func OwnedBy(cluster *clusterv1.Cluster) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Name: cluster.Name, UID: cluster.UID}
}

// IsLeftOver reports whether object belongs to an earlier Cluster of this name.
func IsLeftOver(object metav1.Object, cluster *clusterv1.Cluster) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == clusterv1.ClusterKind && owner.UID != cluster.UID
	})
}

// ClusterExists reports whether a Cluster exists and is not being deleted.
func ClusterExists(ctx context.Context, cache client.Reader, key client.ObjectKey) bool {
	var cluster clusterv1.Cluster
	return cache.Get(ctx, key, &cluster) == nil && cluster.DeletionTimestamp == nil
}

// GetNamespace reads a Namespace.
func GetNamespace(ctx context.Context, reader client.Reader, name string) (*corev1.Namespace, error) {
	var namespace corev1.Namespace
	err := reader.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	return &namespace, errors.Wrapf(err, "reading Namespace %s", name)
}

// CheckNotPaused reads a Cluster and the hub's freeze again. It returns a *pause.Hold if a person
// has paused or frozen scope, and another error if the Cluster is being deleted.
func CheckNotPaused(ctx context.Context, reader client.Reader, scope pause.Scope, known *clusterv1.Cluster, managerNamespace string) error {
	var cluster clusterv1.Cluster
	if err := reader.Get(ctx, client.ObjectKeyFromObject(known), &cluster, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return errors.Wrap(err, "reading the Cluster")
	}
	if cluster.UID != known.UID || cluster.DeletionTimestamp != nil {
		return errors.New("the Cluster is being deleted")
	}
	namespace, err := GetNamespace(ctx, reader, managerNamespace)
	if err != nil {
		return err
	}
	if hold := pause.Check(scope, &cluster, namespace); hold != nil {
		return hold
	}
	return nil
}

// ClusterScope limits a list to where an add-on or a policy in this namespace can have Clusters.
// That is its own namespace, or all namespaces if it is in the manager's.
func ClusterScope(namespace, managerNamespace string) client.InNamespace {
	if namespace == managerNamespace {
		return metav1.NamespaceAll
	}
	return client.InNamespace(namespace)
}
