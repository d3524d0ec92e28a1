package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// webhook returns a fail-closed webhook over updates in the test's namespace.
func webhook(clientConfig, group, resource string) string {
	return fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $ID}, webhooks: [
  {name: $ID.example.com, clientConfig: %s, failurePolicy: Fail, timeoutSeconds: 30, sideEffects: None, admissionReviewVersions: [v1],
   namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}},
   rules: [{operations: [UPDATE], apiGroups: ["%s"], apiVersions: [v1], resources: [%s]}]}]}
`, clientConfig, group, resource)
}

// noServer is a Service that does not exist, so the API server dials nothing.
const noServer = "{service: {namespace: $ID, name: missing}}"

// hangUpdates has a webhook hold every update of a resource in the test's
// namespace. It returns the count of those that are being held.
func (w *scenario) hangUpdates(group, resource, example string) *atomic.Int32 {
	var held atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		held.Add(1)
		defer held.Add(-1)
		select {
		case <-r.Context().Done():
		case <-w.Ctx.Done():
		}
	}))
	w.T.Cleanup(server.Close)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	w.ApplyInWorkload(webhook(fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, ca), group, resource))
	w.Eventually(func() error {
		_, err := addonServer.Kubectl(w.Ctx, nil, "annotate", "-n", w.ID, example, "probe=1", "--dry-run=server", "--request-timeout=1s")
		return err
	}).Should(HaveOccurred())
	w.Eventually(held.Load).Should(BeZero())
	return &held
}

func TestASlowWebhookFailsTheGateAndARevertLeavesNothingTorn(t *testing.T) {
	w, c := newAddonScenario(t)
	version := func(v string) string {
		return fixture.ConfigMaps(v, "flip") + fixture.Deployment(0, "web", "registry.invalid/web:"+v)
	}
	bundle := w.Bundle("app", version("v1"), "rollout: {timeout: 5s}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.hangUpdates("apps", "deployments", "deployment/web")

	w.Source("app", version("v2"))
	w.AwaitReason(bundle, v1alpha1.HaltedReason, "did not answer in time", "webhooks")
	w.Expect(w.Value("flip")()).To(Equal("v2"))
	w.Expect(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()).To(HaveField("Status.PendingRevision", w.StatusOf(bundle).Revision))

	w.EditBundle(bundle, version("v1"))
	w.Expect(w.Value("flip")()).To(Equal("v1"))
	w.Expect(w.JSONPath("{..image}", "deployment/web")).To(Equal("registry.invalid/web:v1"))
}

func TestAddonsThatWaitForAWebhookDelayNoOthersRepair(t *testing.T) {
	const stuck = 10 // More than a cluster's workers.
	w, _ := newAddonScenario(t)
	account := func(i int, value string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: s%d, labels: {value: '%s'}}}", i, value)
	}
	for i := range stuck {
		w.Bundle(fmt.Sprint("s", i), account(i, "1"), fmt.Sprint("slot: $ID-s", i))
	}
	w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.Kubectl(w.Hub, "wait", "-n=$ID", "manifestbundles", "--all", "--for=condition=Ready", "--timeout=2m")
	held := w.hangUpdates("", "serviceaccounts", "serviceaccount/s0")

	for i := range stuck {
		w.Source(fmt.Sprint("s", i), account(i, "2"))
	}
	// All wait at once, so none holds a worker that the repair needs.
	w.Eventually(held.Load).Should(BeEquivalentTo(stuck))
	w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
	w.Eventually(w.Value("a")).Should(Equal("1"))
}

func TestARollbackUndoesAChangeThatBlocksItsOwnRepair(t *testing.T) {
	t.Parallel()
	const policy = `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $ID}, spec: {validations: [{expression: "false"}],
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}, resourceRules: [{operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $ID}, spec: {policyName: $ID, validationActions: [Deny]}}
`
	overDeployments, overNothing := webhook(noServer, "apps", "deployments"), webhook(noServer, "apps", "nothing")
	for name, hooks := range map[string]struct{ good, bad string }{
		"new webhook": {"", overDeployments}, "new policy": {"", policy}, "widened webhook": {overNothing, overDeployments},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := newAddonScenario(t)
			bundle := w.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web:1")+hooks.good, "rollout: {timeout: 5s, onFailure: Rollback}")
			w.AwaitReason(bundle, v1alpha1.ReadyReason)
			state := func() string {
				return w.JSONPath("{..image} {..rules[0].resources} {..policyName}", "deployment/web", "validatingwebhookconfiguration/$ID", "validatingadmissionpolicybinding/$ID")
			}
			good := state()

			// The cluster has no Nodes, so the pod never starts.
			w.Source("app", fixture.Deployment(1, "web", "registry.invalid/web:2")+hooks.bad)
			w.AwaitReason(bundle, v1alpha1.RolledBackReason)
			w.Expect(state()).To(Equal(good))
		})
	}
}

func TestTheStatusSaysRolledBackOnlyOnceTheClustersAreBack(t *testing.T) {
	w, _ := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web:1"), "rollout: {timeout: 5s, onFailure: Rollback}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	// Somebody else's policy lets the bad revision in, and keeps the good one out.
	w.denyIf("apps", "deployments", "object.spec.replicas == 0 && oldObject != null && oldObject.spec.replicas == 1", "'no'")

	w.Source("app", fixture.Deployment(1, "web", "registry.invalid/web:2"))
	w.AwaitReason(bundle, v1alpha1.RollingBackReason, "is not back yet")
	w.Consistently(w.Ready(bundle), 8*time.Second).Should(fixture.HaveReason(v1alpha1.RollingBackReason), "even after the rollback's own timeout")

	w.Kubectl(addonServer, "delete", "validatingadmissionpolicybinding/$ID-theirs")
	w.AwaitReason(bundle, v1alpha1.RolledBackReason)
	w.Expect(w.JSONPath("{..image}", "deployment/web")).To(Equal("registry.invalid/web:1"))
}

// denyIf has an admission policy deny requests in the test's namespace, and waits until it is in force.
func (w *scenario) denyIf(group, resource, expression, message string) {
	w.T.Helper()
	w.ApplyInWorkload(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $ID-theirs}, spec: {
  validations: [{expression: "request.resource.resource != 'serviceaccounts' || request.name != 'probe'"}, {expression: %q, messageExpression: %q}],
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}, resourceRules: [
    {operations: ["*"], apiGroups: ["%s"], apiVersions: [v1], resources: [%s]}, {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], resourceNames: [probe]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $ID-theirs}, spec: {policyName: $ID-theirs, validationActions: [Deny]}}`,
		"!("+expression+")", message, group, resource))
	w.Eventually(func() error {
		_, err := addonServer.Kubectl(w.Ctx, nil, "create", "serviceaccount", "probe", "-n", w.ID, "--dry-run=server")
		return err
	}).Should(MatchError(ContainSubstring("denied")))
}

func TestARollbackGetsPastAStuckPodAGrownClaimAndAQuota(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	const service, quota = "---\n{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 80}]}}\n", "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {services: '0'}}}\n"
	version := func(image, size string) string {
		return fmt.Sprintf(`---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $ID}, provisioner: example.com/none, allowVolumeExpansion: true}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $ID}, spec: {storageClassName: $ID, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}, hostPath: {path: /unused}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: registry.invalid/%s}]}}}}
`, image) + strings.Replace(claim("data"), "1Gi", size, 1)
	}
	bundle := w.Bundle("app", version("good", "1Gi")+service, "rollout: {timeout: 10s, onFailure: Rollback}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Source("app", version("never-ready", "2Gi")+quota)
	w.AwaitReason(bundle, v1alpha1.RolledBackReason)
	w.Expect(w.Kubectl(server, "get", "-n=$ID", "pods,services,resourcequotas,pvc", "-o=jsonpath={.items[*].kind} {..spec.containers[*].image} {..requests.storage}")).
		To(Equal("Pod Service PersistentVolumeClaim registry.invalid/good 2Gi"))
}

func TestARenamedServiceGetsTheNodePortOfTheOldOne(t *testing.T) {
	w, _ := newAddonScenario(t)
	const service = "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}"
	bundle := w.Bundle("app", fmt.Sprintf(service, "old"), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.EditBundle(bundle, fmt.Sprintf(service, "new"))
	w.Expect(w.JSONPath("{..metadata.name}", "services")).To(Equal("new"))
}

func TestARollbackThatNeverWorksIsNotCalledDone(t *testing.T) {
	w, c := newAddonScenario(t)
	gadget := func(version string) string {
		return fixture.CRD("Part", "$ID.example.com", "") + "---\n{apiVersion: $ID.example.com/v1, kind: Part, metadata: {name: p}, spec: {version: " + version + "}}"
	}
	setReady := func(status string) {
		w.Kubectl(addonServer, "patch", "-n=$ID", "parts.$ID.example.com/p", "--type=merge", "--field-manager=operator", "--patch", `{"status":{"conditions":[{"type":"Ready","status":"`+status+`"}]}}`)
	}
	bundle := w.Bundle("app", gadget("one"), "rollout: {timeout: 3s, onFailure: Rollback}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	setReady("False")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)

	w.Source("app", gadget("two"))
	w.AwaitReason(bundle, v1alpha1.RollingBackReason)
	w.Eventually(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()), "the rollback's own time runs out")
	w.Consistently(w.Ready(bundle), time.Second).Should(fixture.HaveReason(v1alpha1.RollingBackReason))
	setReady("True")
	w.AwaitReason(bundle, v1alpha1.RolledBackReason)
}

func TestARollbackTakesBackReplicasThatNoAutoscalerWants(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	bundle := w.Bundle("app", strings.Replace(fixture.Deployment(0, "web", "registry.invalid/web"), "replicas: 0", "", 1), "rollout: {timeout: 5s, onFailure: Rollback}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Source("app", fixture.Deployment(3, "web", "registry.invalid/never-ready"))
	w.AwaitReason(bundle, v1alpha1.RolledBackReason)
	w.Expect(w.Kubectl(server, "get", "-n=$ID", "deployment/web", "-o=jsonpath={.spec.replicas}")).To(Equal("1"))
}

func TestARollbackGivesAWorkloadTheReplicasThatItHad(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	bundle := w.Bundle("app", strings.Replace(fixture.Deployment(0, "web", "registry.invalid/web"), "replicas: 0", "", 1), "rollout: {timeout: 10s, onFailure: Rollback}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Kubectl(server, "scale", "-n=$ID", "deployment/web", "--replicas=2")

	w.Source("app", fixture.Deployment(3, "web", "registry.invalid/never-ready"))
	w.AwaitReason(bundle, v1alpha1.RolledBackReason)
	w.Expect(w.Kubectl(server, "get", "-n=$ID", "deployment/web", "-o=jsonpath={.spec.replicas}")).To(Equal("2"))
}
