package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

const (
	gateTimeout       = 2 * time.Minute
	rollBackOnTimeout = "rollout: {timeout: 2m, onFailure: Rollback}"
)

// timeOutUnready waits until a change has been applied and is not ready, and jumps past its timeout.
func timeOutUnready(f *inprocess.Test, c fixture.WorkloadCluster) {
	f.T.Helper()
	f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)
	f.Clock.Advance(gateTimeout)
}

func TestRollback(t *testing.T) {
	t.Parallel()

	t.Run("halts at a slow webhook, and a revert leaves nothing half applied", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		version := func(v string) string {
			return fixture.ConfigMaps(v, "flip") + fixture.Deployment(0, "web", "registry.invalid/web:"+v)
		}
		bundle := f.Bundle("app", version("v1"), "rollout: {timeout: 2m}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		hangUpdates(f, "apps", "deployments", "deployment/web")

		f.Source("app", version("v2"))
		f.Eventually(f.Ready(f.ClusterAddon(c))).Should(HaveField("Message", ContainSubstring("did not answer in time")))
		f.Clock.Advance(gateTimeout)
		f.AwaitReason(bundle, v1alpha1.HaltedReason, "did not answer in time", "webhooks")
		f.Expect(f.Value("flip")()).To(Equal("v2"))
		f.Expect(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))()).To(HaveField("Status.PendingRevision", f.StatusOf(bundle).Revision))

		f.EditBundle(bundle, version("v1"))
		f.Expect(f.Value("flip")()).To(Equal("v1"))
		f.Expect(f.JSONPath("{..image}", "deployment/web")).To(Equal("registry.invalid/web:v1"))
	})

	t.Run("undoes a change that blocks its own repair", func(t *testing.T) {
		const policy = `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $ID}
spec:
  validations: [{expression: "false"}]
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}
    resourceRules: [{operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $ID}
spec: {policyName: $ID, validationActions: [Deny]}
`
		overDeployments := webhook(noServer, "apps", "deployments")
		overNothing := webhook(noServer, "apps", "nothing")
		for _, hooks := range []struct{ name, good, bad string }{
			{name: "new webhook", bad: overDeployments},
			{name: "new policy", bad: policy},
			{name: "widened webhook", good: overNothing, bad: overDeployments},
		} {
			t.Run(hooks.name, func(t *testing.T) {
				f, c := newTestWithCluster(t)
				bundle := f.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web:1")+hooks.good, rollBackOnTimeout)
				f.AwaitReason(bundle, v1alpha1.ReadyReason)
				state := func() string {
					return f.JSONPath(
						"{..image} {..rules[0].resources} {..policyName}",
						"deployment/web",
						"validatingwebhookconfiguration/$ID",
						"validatingadmissionpolicybinding/$ID")
				}
				good := state()

				// The cluster has no Nodes, so the pod never starts.
				f.Source("app", fixture.Deployment(1, "web", "registry.invalid/web:2")+hooks.bad)
				timeOutUnready(f, c)
				f.AwaitReason(bundle, v1alpha1.RolledBackReason)
				f.Expect(state()).To(Equal(good))
			})
		}
	})

	t.Run("reports RolledBack only once the clusters are back", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web:1"), rollBackOnTimeout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		// Somebody else's policy lets the bad revision in, and keeps the good one out.
		denyIf(f, "apps", "deployments", "object.spec.replicas == 0 && oldObject != null && oldObject.spec.replicas == 1", "'no'")

		f.Source("app", fixture.Deployment(1, "web", "registry.invalid/web:2"))
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RollingBackReason, "is not back yet")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason)
		f.Clock.Advance(gateTimeout)
		f.Consistently(f.Ready(bundle)).Should(fixture.HaveReason(v1alpha1.RollingBackReason), "even after the rollback's own timeout")

		f.Kubectl(f.Workload, "delete", "validatingadmissionpolicybinding/$ID-theirs")
		f.AwaitReason(bundle, v1alpha1.RolledBackReason)
		f.Expect(f.JSONPath("{..image}", "deployment/web")).To(Equal("registry.invalid/web:1"))
	})

	t.Run("does not call a rollback done that never works", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		gadget := func(version string) string {
			return fixture.CRD("Part", "$ID.example.com", "") + "---\n{apiVersion: $ID.example.com/v1, kind: Part, metadata: {name: p}, spec: {version: " + version + "}}"
		}
		awaitVersion := func(version string) {
			f.Eventually(f.JSONPath).WithArguments("{.spec.version}", "parts.$ID.example.com/p").Should(Equal(version))
		}
		setReady := func(status string) {
			f.Kubectl(f.Workload, "patch", "-n=$ID",
				"parts.$ID.example.com/p", "--type=merge", "--field-manager=operator", "--patch",
				`{"status":{"conditions":[{"type":"Ready","status":"`+status+`"}]}}`)
		}
		bundle := f.Bundle("app", gadget("one"), rollBackOnTimeout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		setReady("False")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)

		f.Source("app", gadget("two"))
		awaitVersion("two")
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RollingBackReason)
		awaitVersion("one")
		timeOutUnready(f, c)
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()), "the rollback's own time runs out")
		f.Consistently(f.Ready(bundle), time.Second).Should(fixture.HaveReason(v1alpha1.RollingBackReason))
		setReady("True")
		f.AwaitReason(bundle, v1alpha1.RolledBackReason)
	})

	t.Run("gets past a stuck pod, a grown claim and a quota", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		const service = "---\n{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 80}]}}\n"
		const quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {services: '0'}}}\n"
		version := func(image, size string) string {
			return fmt.Sprintf(`---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $ID}, provisioner: example.com/none, allowVolumeExpansion: true}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $ID},
  spec: {storageClassName: $ID, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}, hostPath: {path: /unused}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: registry.invalid/%s}]}}}}
`, image) + strings.Replace(claim("data"), "1Gi", size, 1)
		}
		bundle := f.Bundle("app", version("good", "1Gi")+service, rollBackOnTimeout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", version("never-ready", "2Gi")+quota)
		f.Eventually(f.JSONPath).WithArguments("{.spec.containers[*].image}", "pod/db-0").Should(HaveSuffix("never-ready"))
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RolledBackReason)
		f.Expect(f.Kubectl(f.Workload, "get", "-n=$ID",
			"pods,services,resourcequotas,pvc",
			"-o=jsonpath={.items[*].kind} {..spec.containers[*].image} {..requests.storage}")).
			To(Equal("Pod Service PersistentVolumeClaim registry.invalid/good 2Gi"))
	})

	t.Run("takes back replicas that no autoscaler wants", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		bundle := f.Bundle("app", strings.Replace(fixture.Deployment(0, "web", webImage), "replicas: 0", "", 1), rollBackOnTimeout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", fixture.Deployment(3, "web", "registry.invalid/never-ready"))
		f.Eventually(f.JSONPath).WithArguments("{..image}", "deployment/web").Should(HaveSuffix("never-ready"))
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RolledBackReason)
		f.Expect(f.Kubectl(f.Workload, "get", "-n=$ID", "deployment/web", "-o=jsonpath={.spec.replicas}")).To(Equal("1"))
	})

	t.Run("gives a workload the replicas that it had", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		bundle := f.Bundle("app", strings.Replace(fixture.Deployment(0, "web", webImage), "replicas: 0", "", 1), rollBackOnTimeout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Kubectl(f.Workload, "scale", "-n=$ID", "deployment/web", "--replicas=2")

		f.Source("app", fixture.Deployment(3, "web", "registry.invalid/never-ready"))
		f.Eventually(f.JSONPath).WithArguments("{..image}", "deployment/web").Should(HaveSuffix("never-ready"))
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RolledBackReason)
		f.Expect(f.Kubectl(f.Workload, "get", "-n=$ID", "deployment/web", "-o=jsonpath={.spec.replicas}")).To(Equal("2"))
	})
}
