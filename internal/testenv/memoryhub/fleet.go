package memoryhub

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ManagerNamespace is the namespace whose add-ons and policies reach every Cluster.
const ManagerNamespace = "fleetwright-system"

const clustersPerNamespace = 10

// AtEachSize runs a benchmark at 1,000 and at 10,000. Work that is linear takes ten times as long.
func AtEachSize(b *testing.B, name string, run func(b *testing.B, size int)) {
	b.Helper()
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
			b.ReportAllocs()
			run(b, size)
		})
	}
}

// AddClusters adds Clusters that are up, ten to a namespace. Each namespace/name has 30 characters.
func (h *Hub) AddClusters(count int) []*clusterv1.Cluster {
	longAgo := metav1.NewTime(h.Clock.Now().Add(-24 * time.Hour))
	clusters := make([]*clusterv1.Cluster, count)
	for i := range clusters {
		cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{
			Namespace: fmt.Sprintf("tenant-%05d", i/clustersPerNamespace),
			Name:      fmt.Sprintf("production-%06d", i),
			Labels:    map[string]string{"env": "prod", "region": fmt.Sprint("region-", i%8), "tier": "standard"},
		}}
		cluster.Status.Conditions = []metav1.Condition{
			{Type: clusterv1.ClusterInfrastructureReadyCondition, Status: metav1.ConditionTrue, LastTransitionTime: longAgo},
			{Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue, LastTransitionTime: longAgo},
		}
		if i%clustersPerNamespace == 0 {
			h.Add(namespace(cluster.Namespace))
		}
		h.Add(cluster)
		clusters[i] = cluster
	}
	return clusters
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
}
