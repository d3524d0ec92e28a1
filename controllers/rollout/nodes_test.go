package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// newFleetWithNode has the canary on an API server of its own, with one Node.
func newFleetWithNode(t *testing.T) *fleet {
	t.Helper()
	f := &fleet{Test: newTestOn(t, nil)}
	f.Workload = f.StartAPIServer()
	f.AddNode("worker", "")
	f.setCondition(corev1.NodeReady, corev1.ConditionTrue, -time.Hour)
	f.clusters = append(f.clusters, f.ReadyCluster("a", f.Workload))
	f.LabelCluster(f.clusters[0], "canary", "true")
	f.join("b")
	return f
}

// setCondition writes a condition of the canary's Node, as a node would whose clock is off by skew.
func (f *fleet) setCondition(kind corev1.NodeConditionType, status corev1.ConditionStatus, skew time.Duration) {
	f.T.Helper()
	condition := corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: metav1.NewTime(time.Now().Add(skew))}
	f.Must(testenv.SetNodeCondition(f.Ctx, f.Workload, "worker", condition))
}

// outlastGrace waits until the canary reports a sick node, and lets the minute pass in which it may recover.
func (f *fleet) outlastGrace() {
	f.T.Helper()
	f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(f.clusters[0]))).Should(HaveField("Status.Sickness", Not(BeNil())))
	f.Clock.Advance(time.Minute)
}

func TestNodeGate(t *testing.T) {
	t.Parallel()

	t.Run("by default, sees a node that fails a minute after an update, but lets a first install through", func(t *testing.T) {
		f := newFleetWithNode(t)
		bundle := f.Bundle("app", idleCronJob+fixture.ConfigMaps("1", "a"), fixture.DefaultSettle)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		good := f.StatusOf(bundle).Revision

		f.Source("app", idleCronJob+fixture.ConfigMaps("2", "a"))
		f.AwaitReason(bundle, v1alpha1.SettlingReason)
		f.Clock.Advance(time.Minute)
		f.Consistently(f.values).Should(Equal("21"))
		f.setCondition(corev1.NodeReady, corev1.ConditionUnknown, time.Minute)
		f.outlastGrace()
		f.AwaitReason(bundle, v1alpha1.HaltedReason, "worker got Ready=Unknown")
		f.Expect(f.values()).To(Equal("21"))
		f.Expect(f.StatusOf(bundle).Rollout.LastGoodRevision).To(Equal(good))
	})

	t.Run("counts the conditions of collectors, of policies and of the add-on, whatever the node's clock says", func(t *testing.T) {
		f := newFleetWithNode(t)
		f.Apply(`
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: $ID, name: nics}
spec:
  clusterSelector: {}
  rules: [{when: {conditions: [NICDown]}, steps: [{action: Cordon}]}]`)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Bundle("app", fixture.ConfigMaps("1", "a"), "rollout: {onFailure: Rollback, nodeConditions: [KernelDeadlock], waves: ["+soakedWave+"]}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		for _, kind := range []corev1.NodeConditionType{v1alpha1.GPUFaultCondition, "NICDown", "KernelDeadlock", corev1.NodeDiskPressure} {
			f.Source("app", fixture.ConfigMaps(string(kind), "a"))
			f.AwaitReason(bundle, v1alpha1.SoakingReason)
			f.setCondition(kind, corev1.ConditionTrue, -2*time.Minute)
			f.outlastGrace()
			f.AwaitReason(bundle, v1alpha1.RolledBackReason, "worker got "+string(kind)+"=True")
			f.Expect(f.values()).To(Equal("11"))
			f.setCondition(kind, corev1.ConditionFalse, 0)
			f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(f.clusters[0]))).Should(HaveField("Spec.Change", BeNil()))
		}
	})

	t.Run("passes no later attempt while the nodes of a failed change are still unhealthy", func(t *testing.T) {
		f := newFleetWithNode(t)
		const rollout = "rollout: {settle: 10s, waves: [" + fixture.CanaryWave + "]}"
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), rollout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Source("app", fixture.ConfigMaps("2", "a"))
		f.AwaitReason(bundle, v1alpha1.SettlingReason)
		f.setCondition(v1alpha1.GPUFaultCondition, corev1.ConditionTrue, 0)
		f.outlastGrace()
		f.AwaitReason(bundle, v1alpha1.HaltedReason)
		isHeld := func(attempt string) {
			f.AwaitReason(bundle, v1alpha1.GateUnknownReason, "worker got GPUFault=True")
			f.stays(f.values, "21", attempt)
		}

		f.CLI("rollout retry app")
		isHeld("a retry")
		f.Source("app", fixture.ConfigMaps("2", "a", "unrelated"))
		f.Eventually(f.Value("unrelated")).Should(Equal("2"))
		isHeld("an unrelated edit")
		f.Must(f.Hub.Delete(f.Ctx, bundle))
		f.AwaitGone(f.Hub, bundle)
		f.Bundle("app", fixture.ConfigMaps("2", "a", "unrelated"), rollout)
		isHeld("a delete and an apply")

		f.CLI("rollout confirm app --yes")
		f.Eventually(f.values).Should(Equal("22"))
	})

	t.Run("tells an old problem from one that began while the manager was down", func(t *testing.T) {
		f := newFleetWithNode(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), "rollout: {settle: 10m}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.setCondition(v1alpha1.GPUFaultCondition, corev1.ConditionTrue, time.Hour)
		f.RestartControllers()

		f.Source("app", fixture.ConfigMaps("2", "a"))
		f.AwaitReason(bundle, v1alpha1.SettlingReason)
		f.StopControllers()
		f.setCondition(corev1.NodeMemoryPressure, corev1.ConditionTrue, -time.Hour)
		f.Clock.Advance(time.Hour)
		f.StartControllers()
		f.outlastGrace()
		f.AwaitReason(bundle, v1alpha1.HaltedReason, "1 of its nodes turned unhealthy: worker got MemoryPressure=True")
		f.Expect(f.values()).To(Equal("21"))
	})
}
