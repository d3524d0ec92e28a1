package parity

// This file sets up the Cluster in which a story is played, and reads and changes its objects.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// storyStartupTimeout is the shortest nodeStartupTimeoutSeconds that Cluster API accepts.
const storyStartupTimeout = 30 * time.Second

// storyPool is a Cluster with one control plane Machine and one MachineDeployment, in a namespace of its own.
type storyPool struct {
	cluster sandbox.Cluster
}

func newStoryPool(t *testing.T, nodes *testenv.APIServer, side string) *storyPool {
	t.Helper()
	g := NewWithT(t)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "story-" + side + "-"}}
	g.Expect(shared.Hub.Create(t.Context(), namespace)).To(Succeed())
	link, err := nodes.NewLink()
	g.Expect(err).NotTo(HaveOccurred())
	// The pools share one API server, and Fleetwright lets only one Cluster have a server.
	link.SetIdentity(uuid.NewUUID())

	pool := &storyPool{cluster: sandbox.Cluster{
		ObjectKey:  client.ObjectKey{Namespace: namespace.Name, Name: namespace.Name},
		Server:     nodes,
		Kubeconfig: testenv.Kubeconfig(link.Config),
	}}
	t.Cleanup(func() {
		_ = shared.Hub.Delete(context.Background(), &clusterv1.Cluster{ObjectMeta: pool.meta(pool.cluster.Name)})
		link.Close()
	})
	return pool
}

func (p *storyPool) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: name}
}

// workers names the MachineDeployment, its SandboxMachineTemplate and its MachineHealthCheck.
func (p *storyPool) workers() metav1.ObjectMeta {
	return p.meta(p.cluster.Name + "-workers")
}

func (p *storyPool) patch(ctx context.Context, object client.Object, format string, args ...any) error {
	return shared.Hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
}

// create returns once every Machine has a Node. Later hosts get no Node until boot is called.
func (p *storyPool) create(ctx context.Context, story poolStory) error {
	if err := shared.CreateCluster(ctx, p.cluster); err != nil {
		return err
	}
	if err := shared.CreateControlPlane(ctx, p.cluster); err != nil {
		return err
	}
	if err := shared.CreateWorkers(ctx, p.cluster, story.replicas, 0); err != nil {
		return err
	}
	if err := shared.AwaitMachines(ctx, p.cluster.ObjectKey, int(story.replicas)+1); err != nil {
		return err
	}

	template := &infra.SandboxMachineTemplate{ObjectMeta: p.workers()}
	if err := p.patch(ctx, template, `{"spec":{"template":{"spec":{"stalled":true}}}}`); err != nil {
		return err
	}
	check := &clusterv1.MachineHealthCheck{ObjectMeta: p.workers()}
	if err := p.patch(ctx, check, `{"spec":{"checks":{"nodeStartupTimeoutSeconds":%d}}}`, int(storyStartupTimeout.Seconds())); err != nil {
		return err
	}
	deployment := &clusterv1.MachineDeployment{ObjectMeta: p.workers()}
	if err := shared.Hub.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
		return err
	}
	before := client.MergeFrom(deployment.DeepCopy())
	deployment.Spec.Rollout.Strategy = story.strategy
	deployment.Spec.Remediation.MaxInFlight = story.maxInFlight
	deployment.Spec.Deletion.Order = story.deletionOrder
	return shared.Hub.Patch(ctx, deployment, before)
}

// enforce creates a policy with every default, and waits until it has the health check.
func (p *storyPool) enforce(ctx context.Context) error {
	manifest := fmt.Appendf(nil, `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy,
  metadata: {namespace: %s, name: default}, spec: {clusterSelector: {}, mode: Enforce}}`, p.cluster.Namespace)
	if err := shared.Hub.ApplyManifest(ctx, manifest); err != nil {
		return err
	}
	policy := &v1alpha1.RemediationPolicy{ObjectMeta: p.meta("default")}
	return testenv.Await(ctx, "the policy of "+p.cluster.Name, func(ctx context.Context) error {
		if err := shared.Hub.Get(ctx, client.ObjectKeyFromObject(policy), policy); err != nil {
			return err
		}
		isReady := meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ReadyCondition)
		if !isReady || policy.Status.ClaimedHealthChecks == 0 {
			return fmt.Errorf("its status is %+v", policy.Status)
		}
		return nil
	})
}

// read returns the pool as it is now. It leaves the failures to the caller.
func (p *storyPool) read(ctx context.Context) (storyState, error) {
	state := storyState{deployment: &clusterv1.MachineDeployment{ObjectMeta: p.workers()}}
	if err := shared.Hub.Get(ctx, client.ObjectKeyFromObject(state.deployment), state.deployment); err != nil {
		return state, err
	}
	namespace := client.InNamespace(p.cluster.Namespace)
	var machines clusterv1.MachineList
	if err := shared.Hub.List(ctx, &machines, namespace, client.HasLabels{clusterv1.MachineDeploymentNameLabel}); err != nil {
		return state, err
	}
	var incidents v1alpha1.RemediationList
	if err := shared.Hub.List(ctx, &incidents, namespace); err != nil {
		return state, err
	}
	for i := range machines.Items {
		state.machines = append(state.machines, &machines.Items[i])
	}
	slices.SortFunc(state.machines, func(a, b *clusterv1.Machine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	state.incidents = incidents.Items
	state.now = time.Now()
	return state, nil
}

// rollOut names other bootstrap data in the template, which makes every Machine outdated.
func (p *storyPool) rollOut(ctx context.Context) error {
	deployment := &clusterv1.MachineDeployment{ObjectMeta: p.workers()}
	return p.patch(ctx, deployment, `{"spec":{"template":{"spec":{"bootstrap":{"dataSecretName":%q}}}}}`, uuid.NewUUID())
}

func (p *storyPool) scale(ctx context.Context, replicas int32) error {
	return p.patch(ctx, &clusterv1.MachineDeployment{ObjectMeta: p.workers()}, `{"spec":{"replicas":%d}}`, replicas)
}

func (p *storyPool) boot(ctx context.Context, machine *clusterv1.Machine) error {
	host := &infra.SandboxMachine{ObjectMeta: p.meta(machine.Spec.InfrastructureRef.Name)}
	return client.IgnoreNotFound(p.patch(ctx, host, `{"spec":{"stalled":false}}`))
}

func (p *storyPool) failNode(ctx context.Context, machine *clusterv1.Machine) error {
	return client.IgnoreNotFound(testenv.FailNode(ctx, p.cluster.Server, machine.Status.NodeRef.Name))
}

func (p *storyPool) deleteNode(ctx context.Context, machine *clusterv1.Machine) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Status.NodeRef.Name}}
	return client.IgnoreNotFound(p.cluster.Server.Delete(ctx, node))
}
