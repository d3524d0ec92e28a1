package parity

import (
	"context"
	"flag"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

var (
	drainFirstSeed = flag.Uint64("drain-seed", 1, "the first seed of the random drains")
	drainSeeds     = flag.Uint64("drain-seeds", 10, "how many random drains to compare")
)

const (
	drainNamespace = "drain"
	// drainCaseLabel is on a case's Machines and pods, and keeps its rules from the other cases.
	drainCaseLabel = "case"
	// drainLook is longer than the interval at which Fleetwright looks at a draining Node.
	drainLook = 3500 * time.Millisecond

	drainPolicy = `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: drain, name: drain}, spec: {
		mode: Enforce, clusterSelector: {}, reconnectGrace: 1s, breaker: {minNodes: 1000},
		budget: {maxConcurrent: {total: 1000, cluster: 1000}, maxPerHour: {total: 1000, cluster: 1000}, maxOutOfService: {cluster: 1000}},
		rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]}}`
)

// drainCase is a set of pods and rules, and the Machine and the Node that they meet.
type drainCase struct {
	name               string
	machineLabels      labels.Set
	machineAnnotations map[string]string
	ready              corev1.ConditionStatus
	pods               []drainPod
	rules              []clusterv1.MachineDrainRuleSpec
	// want, if set, is the sequence of states of the drain, so that the two sides cannot agree on doing nothing.
	want []drainState
	// waitsBecause, if set, is in the incident's message at some time.
	waitsBecause string
}

type drainPod struct {
	name, namespace string
	labels          labels.Set
	phase           corev1.PodPhase
	daemonSet       string
	isMirror        bool
	// deletedWithGrace, if set, makes the pod terminating before the drain starts.
	deletedWithGrace *int64
}

// drainState is where a drain comes to rest. Each list has the names of pods, sorted and joined by spaces.
type drainState struct {
	Terminating, Left string
	IsComplete        bool
}

// The workload server has no kubelets, so an evicted pod stays until the test ends it, and every batch can be seen.
func TestDrainEvictsTheSamePodsInTheSameBatchesAsClusterAPI(t *testing.T) {
	t.Parallel()
	cluster := drainCluster(t)
	cases := drainWrittenCases()
	for i := range *drainSeeds {
		cases = append(cases, drainRandomCase(*drainFirstSeed+i))
	}
	// The cases do not call t.Parallel, which would have them queue behind the package's long tests.
	var running sync.WaitGroup
	for _, c := range cases {
		running.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				run := &drainRun{WithT: NewWithT(t), t: t, ctx: t.Context(), cluster: cluster, drainCase: c}
				run.compare()
			})
		})
	}
	running.Wait()
}

// drainCluster returns a Cluster under drainPolicy, with the namespaces red and blue and a DaemonSet in each.
func drainCluster(t *testing.T) sandbox.Cluster {
	g := NewWithT(t)
	ctx := t.Context()
	server, err := shared.StartAPIServer(ctx, "drain")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Kill)
	for _, name := range []string{"red", "blue"} {
		g.Expect(server.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"team": name}}})).To(Succeed())
		g.Expect(server.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})).To(Succeed())
		podLabels := labels.Set{"app": "present"}
		g.Expect(server.Create(ctx, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "present"}, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: podLabels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: drainPodSpec("")},
		}})).To(Succeed())
	}
	cluster := sandbox.Cluster{ObjectKey: client.ObjectKey{Namespace: drainNamespace, Name: "drain"}, Labels: labels.Set{"env": "prod"}, Server: server}
	g.Expect(shared.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: drainNamespace}})).To(Succeed())
	g.Expect(shared.CreateCluster(ctx, cluster)).To(Succeed())
	t.Cleanup(func() {
		// Otherwise both managers would keep dialling the stopped server while other tests run.
		paused := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`))
		object := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
		_ = shared.Hub.Patch(context.Background(), object, paused)
	})
	g.Expect(shared.CreateControlPlane(ctx, cluster)).To(Succeed())
	g.Expect(shared.Hub.ApplyManifest(ctx, []byte(drainPolicy))).To(Succeed())
	g.Expect(shared.AwaitMachines(ctx, cluster.ObjectKey, 1)).To(Succeed())
	return cluster
}

func drainPodSpec(node string) corev1.PodSpec {
	return corev1.PodSpec{
		NodeName:                      node,
		TerminationGracePeriodSeconds: new(int64(3600)),
		Containers:                    []corev1.Container{{Name: "main", Image: "registry.invalid/app"}},
	}
}
