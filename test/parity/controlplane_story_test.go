package parity

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const (
	kcpOldVersion = "v1.34.2"
	kcpNewVersion = "v1.34.3"
)

// kcpHealthCheck notices a lost kubelet before a lost etcd member, and leaves a new Machine time to report.
const kcpHealthCheck = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {namespace: %s, name: plane}
spec:
  clusterName: plane
  selector:
    matchLabels: {cluster.x-k8s.io/control-plane: ""}
  checks:
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 10}
    unhealthyMachineConditions:
      - {type: EtcdMemberHealthy, status: "False", timeoutSeconds: 25}
      - {type: EtcdPodHealthy, status: "False", timeoutSeconds: 25}
`

var kcpStartProvider = sync.OnceValue(func() error {
	return shared.StartControlPlaneProvider(context.Background())
})

// kcpStory is one Cluster with a KubeadmControlPlane and a MachineHealthCheck, in a namespace of its own.
type kcpStory struct {
	*WithT
	t        *testing.T
	ctx      context.Context
	replicas int
	plane    *sandbox.ControlPlane
	history  *kcpHistory
}

func newKCPStory(t *testing.T, replicas int) *kcpStory {
	t.Helper()
	k := &kcpStory{WithT: NewWithT(t), t: t, ctx: t.Context(), replicas: replicas}
	k.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	k.Expect(kcpStartProvider()).To(Succeed())
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "kcp-"}}
	k.Expect(shared.Hub.Create(k.ctx, namespace)).To(Succeed())
	t.Log("The namespace is", namespace.Name)
	k.history = newKCPHistory(t, namespace.Name)

	var err error
	k.plane, err = shared.StartControlPlane(k.ctx, client.ObjectKey{Namespace: namespace.Name, Name: "plane"}, replicas, kcpOldVersion)
	k.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { k.Expect(k.plane.Stop(context.Background())).To(Succeed()) })
	k.Expect(shared.Hub.ApplyManifest(k.ctx, fmt.Appendf(nil, kcpHealthCheck, namespace.Name))).To(Succeed())
	return k
}

// enforce creates a policy with every default, and waits until it has the health check.
func (k *kcpStory) enforce() {
	k.t.Helper()
	const manifest = `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy,
		metadata: {namespace: %s, name: plane}, spec: {clusterSelector: {}, mode: Enforce}}`
	k.Expect(shared.Hub.ApplyManifest(k.ctx, fmt.Appendf(nil, manifest, k.plane.Namespace))).To(Succeed())
	k.Eventually(func(g Gomega) {
		var policy v1alpha1.RemediationPolicy
		g.Expect(shared.Hub.Get(k.ctx, k.plane.ObjectKey, &policy)).To(Succeed())
		g.Expect(policy.Status.ClaimedHealthChecks).To(BeEquivalentTo(1))
		g.Expect(policy.Status.Conditions).To(ContainElement(HaveField("Reason", v1alpha1.EnforcingReason)))
	}).Should(Succeed())
}

// awaitWhole waits until the control plane has all its Machines, healthy and of this version,
// and etcd has a quorum of just their members. It returns their names, the oldest first.
func (k *kcpStory) awaitWhole(version string) []string {
	k.t.Helper()
	var names []string
	k.Eventually(func(g Gomega) {
		machines, err := k.plane.Machines(k.ctx)
		g.Expect(err).NotTo(HaveOccurred())
		names = nil
		for _, machine := range machines {
			names = append(names, machine.Name)
			g.Expect(machine.DeletionTimestamp).To(BeNil(), machine.Name)
			g.Expect(machine.Spec.Version).To(Equal(version), machine.Name)
			for _, condition := range []string{clusterv1.MachineReadyCondition, clusterv1.MachineHealthCheckSucceededCondition, "EtcdMemberHealthy", "EtcdPodHealthy"} {
				g.Expect(meta.FindStatusCondition(machine.Status.Conditions, condition)).To(HaveField("Status", metav1.ConditionTrue), "%s of %s", condition, machine.Name)
			}
		}
		g.Expect(names).To(HaveLen(k.replicas))
		g.Expect(k.plane.Etcd(k.ctx)).To(HaveField("Voters", ConsistOf(names)))
	}).Should(Succeed())
	return names
}

// followersAndLeader waits for a whole control plane of three. The controller could not move
// etcd's leadership away from a Machine without a kubelet, so the faults go to the followers.
func (k *kcpStory) followersAndLeader() (a, b, leader string) {
	k.t.Helper()
	names := k.awaitWhole(kcpOldVersion)
	var etcd sandbox.EtcdStatus
	k.Eventually(func() (string, error) {
		var err error
		etcd, err = k.plane.Etcd(k.ctx)
		return etcd.Leader, err
	}).ShouldNot(BeEmpty())
	followers := slices.DeleteFunc(names, func(name string) bool { return name == etcd.Leader })
	return followers[0], followers[1], etcd.Leader
}

func (k *kcpStory) awaitRequest(machine string) {
	k.t.Helper()
	k.Eventually(k.history.answers).WithArguments(machine).ShouldNot(BeEmpty(), "%s is put to its owner", machine)
}

// lastRemediated returns the Machine that the controller last deleted as unhealthy, by its own record.
func (k *kcpStory) lastRemediated() (string, error) {
	object, err := k.plane.KubeadmControlPlane(k.ctx)
	if err != nil {
		return "", err
	}
	name, _, err := unstructured.NestedString(object.Object, "status", "lastRemediation", "machine")
	return name, err
}

// awaitReplaced waits until a Machine's only incident has ended with a replacement that Fleetwright asked for.
func (k *kcpStory) awaitReplaced(machine string) {
	k.t.Helper()
	k.Eventually(k.incidents).WithArguments(machine).Should(ConsistOf(And(
		HaveField("Spec.Mode", v1alpha1.ModeEnforce),
		HaveField("Spec.Outcome", v1alpha1.OutcomeReplaced),
	)))
}

func (k *kcpStory) incidents(machine string) ([]v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	err := shared.Hub.List(k.ctx, &list, client.InNamespace(k.plane.Namespace), client.MatchingFields{"spec.machineName": machine})
	return list.Items, err
}

func (k *kcpStory) condition(name, conditionType string) (*metav1.Condition, error) {
	var machine clusterv1.Machine
	err := shared.Hub.Get(k.ctx, client.ObjectKey{Namespace: k.plane.Namespace, Name: name}, &machine)
	return meta.FindStatusCondition(machine.Status.Conditions, conditionType), err
}
