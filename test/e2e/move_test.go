package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// tenantInMove has spent its budget on one Machine, which waits for approval. Another waits for the budget.
type tenantInMove struct {
	*pool
	drained, queued *clusterv1.Machine
}

func (m *tenantInMove) awaitIncidents() {
	m.T.Helper()
	m.awaitIncident(m.drained, v1alpha1.WaitingForApprovalReason)
	m.awaitIncident(m.queued, v1alpha1.WaitingForBudgetReason, "maxPerHour")
}

func platformSource(value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleetwright-system, name: platform}, data: {all: %q}}", fixture.ConfigMaps(value, "platform"))
}

// The first tenant moves before the platform's namespace, and the second after it.
func TestClusterctlMovesAFleetWithNoWriteAndNoBudgetForgotten(t *testing.T) {
	t.Parallel()
	w, bare := newPrivateScenario(t)
	target := newSandbox(t)
	w.Must(target.StartHub(w.Ctx))
	running, err := w.sandbox.StartWorkload(w.Ctx, "running")
	w.Must(err)
	first, second := &tenantInMove{pool: w.poolOn(running, 2)}, &tenantInMove{pool: newScenarioIn(t, w.sandbox).poolOn(bare, 2)}
	platform := prepareMove(first, second)

	writes := func() []string { return slices.Concat(first.cluster.Writes(), second.cluster.Writes()) }
	records := func(hub *testenv.APIServer) string {
		return w.Kubectl(hub, "get", "addonrollouts,remediations", "-A", "-o=jsonpath={range .items[*]}{.metadata.name} {.spec.history[*].revision} {.spec.history[*].activatedAt} {.spec.steps}{end}")
	}
	w.AwaitQuiet(func() int { return len(writes()) })
	before, recorded, source := writes(), records(w.Hub), w.sandbox
	for _, s := range []*sandbox.Sandbox{source, target} {
		// As clusterctl init would have. Fleetwright's own have the label already.
		for name := range strings.FieldsSeq(w.Kubectl(s.Hub, "get", "crds", "-o=name")) {
			if strings.HasSuffix(name, "cluster.x-k8s.io") {
				w.Patch(s.Hub, &metav1.PartialObjectMetadata{
					TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}, ObjectMeta: metav1.ObjectMeta{Name: name[strings.Index(name, "/")+1:]},
				}, `{"metadata":{"labels":{"clusterctl.cluster.x-k8s.io":""}}}`)
			}
		}
		w.Must(s.Hub.ApplyManifest(w.Ctx, []byte(strings.Replace(fixture.CRD("Metal3RemediationTemplate", "infrastructure.cluster.x-k8s.io", ""), "metadata: {", "metadata: {labels: {clusterctl.cluster.x-k8s.io: ''}, ", 1))))
	}
	move := func(namespace string) {
		w.clusterctl("move", "--kubeconfig="+source.Hub.Kubeconfig, "--to-kubeconfig="+target.Hub.Kubeconfig, "--namespace="+namespace)
	}
	arrive := func(tenant *tenantInMove) {
		target.Anticipate(specOf(tenant.cluster))
		move(tenant.ID)
		tenant.sandbox, tenant.Hub = target, target.Hub
	}

	arrive(first)
	first.awaitIncident(first.drained, v1alpha1.PolicyMissingReason)
	first.AwaitReason(&v1alpha1.NodeAgent{ObjectMeta: first.Meta("datadog")}, v1alpha1.ReadyReason)
	move(v1alpha1.DefaultManagerNamespace)
	second.awaitIncident(second.drained, v1alpha1.PolicyMissingReason)
	// A move leaves a namespace's labels behind.
	first.awaitIncident(first.drained, v1alpha1.PolicyNotAllowedReason, "does not reach namespace")
	first.AwaitReason(platform, v1alpha1.ClustersFailedReason, "does not reach namespace")
	first.Kubectl(target.Hub, "label", "namespace", "$ID", "tenant=true")
	first.awaitIncidents()
	first.AwaitReason(platform, v1alpha1.ReadyReason, "1 of 1")
	arrive(second)
	second.Kubectl(target.Hub, "label", "namespace", "$ID", "tenant=true")
	second.awaitIncidents()
	second.AwaitReason(platform, v1alpha1.WaitingForApprovalReason)

	w.Consistently(writes, 5*time.Second).Should(Equal(before))
	w.Expect(records(target.Hub)).To(Equal(recorded))
	w.Expect(w.Kubectl(source.Hub, "get", "fleetwright", "-A", "-o=name")).To(BeEmpty())
	w.Kubectl(target.Hub, "get", "-n=fleetwright-system", "bmcset/hall-1", "secret/bmc-power")
	w.Kubectl(target.Hub, "get", "-n=$ID", "metal3remediationtemplate/gently")
	for _, tenant := range []*tenantInMove{first, second} {
		w.Expect(fixture.Live(w.Fixture, target.Hub, tenant.check)()).To(HaveField("Annotations", HaveKey(v1alpha1.ClaimedByAnnotation)))
		w.Expect(tenant.Exists(target.Hub, tenant.standby())()).To(BeTrue())
	}

	// The new hub is in charge, and has the old revisions.
	w.Expect(w.TryCLI("rollout approve platform -n fleetwright-system", "")).To(HaveField("Code", 0))
	w.Eventually(fixture.Live(w.Fixture, bare, w.ConfigMap("platform"))).Should(HaveField("Data", HaveKeyWithValue("value", "2")))
	w.Expect(w.TryCLI("rollout undo platform -n fleetwright-system", "")).To(HaveField("Code", 0))
	w.Eventually(fixture.Live(w.Fixture, running, w.ConfigMap("platform"))).Should(HaveField("Data", HaveKeyWithValue("value", "1")))
	second.CLI("repair approve %s", second.drained.Name)
	w.Eventually(second.incidents(second.drained)).Should(ConsistOf(HaveField("Spec.Outcome", v1alpha1.OutcomeReplaced)))
}

// prepareMove leaves a rollout of the platform's between its waves, and gives the first tenant an agent of its own.
func prepareMove(first, second *tenantInMove) *v1alpha1.ManifestBundle {
	w := first.scenario
	w.Apply(fixture.CRD("Metal3RemediationTemplate", "infrastructure.cluster.x-k8s.io", ""))
	w.Eventually(func() error {
		return w.Hub.ApplyManifest(w.Ctx, []byte(w.Expand("{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: Metal3RemediationTemplate, metadata: {namespace: $ID, name: gently}}")))
	}).Should(Succeed())
	w.Kubectl(w.Hub, "label", "namespace", first.ID, second.ID, "tenant=true")
	w.Patch(w.Hub, first.Cluster, `{"metadata":{"labels":{"canary":"true"}}}`)
	w.Kubectl(w.Hub, "apply", "-f", "config/samples/bmc-set.yaml")
	w.Kubectl(w.Hub, "create", "secret", "generic", "bmc-power", "-n=fleetwright-system")
	w.Apply(strings.ReplaceAll(w.Kubectl(w.Hub, "create", "--dry-run=client", "-o=yaml", "-f", "config/samples/datadog.yaml"), "namespace: default", "namespace: $ID"))
	w.Apply(platformSource("1"))
	w.Apply(fixture.AddonManifest("ManifestBundle", v1alpha1.DefaultManagerNamespace, "platform", "namespaceSelector: {matchLabels: {tenant: 'true'}}", "sources: [{kind: ConfigMap, name: platform}]", fixture.DeleteAtOnce,
		"rollout: {waves: ["+canaryWave+", {name: prod, clusterSelector: {}, requireApproval: true}]}"))
	w.Apply(`{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: fleetwright-system, name: fleet}, spec: {
		clusterSelector: {}, namespaceSelector: {matchLabels: {tenant: 'true'}}, mode: Enforce, reconnectGrace: 2s, breaker: {minNodes: 100}, budget: {maxPerHour: {cluster: 1}, maxOutOfService: {cluster: 3}}, rules: [
		{when: {conditions: [Sick]}, steps: [{action: Drain}, {action: Replace, requireApproval: true}]},
		{when: {conditions: [Other]}, steps: [{action: External, templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: Metal3RemediationTemplate, name: gently}}]}]}}`)
	platform := &v1alpha1.ManifestBundle{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: "platform"}}
	w.RunSuggestedCommand(platform, v1alpha1.WaitingForApprovalReason)
	w.AwaitReason(platform, v1alpha1.ReadyReason, "2 of 2")
	w.Apply(platformSource("2"))
	w.AwaitReason(platform, v1alpha1.WaitingForApprovalReason)
	w.AwaitReason(&v1alpha1.NodeAgent{ObjectMeta: w.Meta("datadog")}, v1alpha1.ReadyReason)
	for _, tenant := range []*tenantInMove{first, second} {
		machines := tenant.workers()
		tenant.drained, tenant.queued = machines[0], machines[1]
		tenant.signal(tenant.drained, "Sick", corev1.ConditionTrue)
		tenant.awaitIncident(tenant.drained, v1alpha1.WaitingForApprovalReason)
		tenant.signal(tenant.queued, "Sick", corev1.ConditionTrue)
		tenant.awaitIncidents()
	}
	return platform
}
