package state

import (
	"context"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/remote"
)

// Workloads connects to the workload clusters. It has the methods of remote.Pool, so that the
// simulation can stand in for the pool.
type Workloads interface {
	Connect(cluster *clusterv1.Cluster, user string) Link
	Status(cluster client.ObjectKey) Link
	Release(user string)
	Subscribe(func(cluster client.ObjectKey, change remote.Change))
}

// Link is the state of the connection to one workload cluster.
type Link struct {
	// Workload is nil unless the cluster is connected.
	Workload Workload
	// Reason and Message say why the cluster is not connected.
	Reason, Message string
}

// Workload is a connected workload cluster.
type Workload interface {
	// Identity is the UID of the cluster's kube-system Namespace.
	Identity() types.UID
	// RegainedAt is when the last outage ended, or zero.
	RegainedAt() time.Time
	// SeenSince is since when the cluster has been watched without a break.
	SeenSince() time.Time
	Nodes() Nodes
	// Client reads and writes without a cache. It knows the kinds in workloadKinds.
	Client() (client.Client, error)
	// Evict makes one eviction request for a pod.
	Evict(ctx context.Context, pod *corev1.Pod) error
}

// Nodes is a cluster's Node informer. It has the methods of remote.Nodes.
type Nodes interface {
	Get(name string) *corev1.Node
	GetLive(ctx context.Context, name string) (*corev1.Node, error)
	Fresh() bool
	Problem() string
}

// workloadKinds is a fixed mapper, so that no client has to run discovery.
var workloadKinds = func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	mapper.Add(appsv1.SchemeGroupVersion.WithKind("DaemonSet"), meta.RESTScopeNamespace)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	mapper.Add(storagev1.SchemeGroupVersion.WithKind("VolumeAttachment"), meta.RESTScopeRoot)
	return mapper
}()

// pooledWorkloads are the Workloads of a remote.Pool.
type pooledWorkloads struct{ pool *remote.Pool }

func (p pooledWorkloads) Connect(cluster *clusterv1.Cluster, user string) Link {
	return linkOf(p.pool.Connect(cluster, user))
}

func (p pooledWorkloads) Status(cluster client.ObjectKey) Link {
	return linkOf(p.pool.Status(cluster))
}

func (p pooledWorkloads) Release(user string) {
	p.pool.Release(user)
}

func (p pooledWorkloads) Subscribe(notify func(client.ObjectKey, remote.Change)) {
	p.pool.Subscribe(notify)
}

func linkOf(status remote.Status) Link {
	link := Link{Reason: status.Reason, Message: status.Message}
	if status.Connection != nil {
		link.Workload = connectedWorkload{status.Connection}
	}
	return link
}

// connectedWorkload is the Workload of a remote.Connection.
type connectedWorkload struct{ *remote.Connection }

func (w connectedWorkload) Nodes() Nodes { return w.Connection.Nodes }

func (w connectedWorkload) Client() (client.Client, error) {
	workload, err := client.New(w.Config, client.Options{HTTPClient: w.HTTPClient, Mapper: workloadKinds})
	return workload, errors.WithStack(err)
}

// Evict turns client-go's retries off. It would otherwise wait out every 429 of a disruption budget, and hold the Cluster's worker.
func (w connectedWorkload) Evict(ctx context.Context, pod *corev1.Pod) error {
	policy, err := policyclient.NewForConfigAndClient(w.Config, w.HTTPClient)
	if err != nil {
		return errors.WithStack(err)
	}
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		// A StatefulSet's pod comes back elsewhere under the same name.
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	}
	request := policy.RESTClient().Post().
		AbsPath("/api/v1").
		Namespace(pod.Namespace).
		Resource("pods").
		Name(pod.Name).
		SubResource("eviction")
	return request.MaxRetries(0).Body(eviction).Do(ctx).Error()
}
