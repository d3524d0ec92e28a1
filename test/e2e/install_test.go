package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/release"
)

// clusterctl reads only the sandbox's files, and asks nobody for a newer version.
func (w *scenario) clusterctl(args ...string) {
	w.T.Helper()
	command := exec.CommandContext(w.Ctx, checkout.Tool(w.sandbox.Root, "clusterctl"), args...)
	command.Env = []string{"HOME=" + w.sandbox.Dir, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off"}
	out, err := command.CombinedOutput()
	w.Expect(err == nil).To(BeTrue(), "%v: %s", err, out)
}

func (w *scenario) documents(text string) (all []string) {
	parsed, err := new(manifest.Parser).ParseFile([]byte(text))
	w.Must(err)
	for _, document := range parsed {
		all = append(all, string(document))
	}
	slices.Sort(all)
	return all
}

func TestClusterctlInstallsTheRelease(t *testing.T) {
	t.Parallel()
	w, dir := newScenario(t), t.TempDir()
	w.Must(release.Write(dir, "v0.1.0", ""))
	printed := w.documents(w.TryCLI("manifests --image=registry.invalid/fleetwright:dev --spoke-image=registry.invalid/fleetwright-spoke:dev", "").Out)
	for _, base := range []string{"config/default", filepath.Join(dir, "kustomize")} {
		w.Expect(slices.Equal(w.documents(w.Kubectl(w.Hub, "kustomize", base)), printed)).To(BeTrue(), "%s is not what manifests prints", base)
	}

	core, err := os.ReadFile(checkout.Tool(shared.Root, "capi-core.yaml"))
	w.Must(err)
	w.WriteFile(dir+"/cluster-api/v1.14.2/core-components.yaml", string(core))
	w.WriteFile(dir+"/cluster-api/v1.14.2/metadata.yaml", "apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries: [{major: 1, minor: 14, contract: v1beta2}]")
	w.WriteFile(dir+"/clusterctl.yaml", fmt.Sprintf(`FLEETWRIGHT_IMAGE: r.invalid/manager:1
FLEETWRIGHT_SPOKE_IMAGE: r.invalid/spoke:1
cert-manager: {url: %[1]s/absent/v1.0.0/cert-manager.yaml}
providers:
  - {name: cluster-api, type: CoreProvider, url: %[1]s/cluster-api/v1.14.2/core-components.yaml}
  - {name: fleetwright, type: AddonProvider, url: %[1]s/addon-fleetwright/v0.1.0/addon-components.yaml}
`, dir))
	server, err := shared.StartAPIServer(w.Ctx, "empty")
	w.Must(err)
	defer server.Kill()
	w.Must(server.ApplyManifest(w.Ctx, []byte(fixture.CRD("Issuer", "cert-manager.io", "")+fixture.CRD("Certificate", "cert-manager.io", ""))))
	init := []string{"init", "--config=" + dir + "/clusterctl.yaml", "--kubeconfig=" + server.Kubeconfig, "--core=cluster-api:v1.14.2", "--bootstrap=-", "--control-plane=-"}
	w.clusterctl(append(init, "--addon=fleetwright:v0.1.0", "--target-namespace=ops")...)

	deployment, err := fixture.Live(w.Fixture, server, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "fleetwright-manager"}})()
	w.Must(err)
	w.Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	w.Expect(deployment.Spec.Template.Spec.Containers).To(ConsistOf(And(HaveField("Image", "r.invalid/manager:1"), HaveField("Args", ContainElement("--spoke-image=r.invalid/spoke:1")))))
	installed := w.Kubectl(server, "get", "providers,poddisruptionbudgets,certificates,validatingwebhookconfigurations", "-A", "-o=yaml")
	w.Expect(installed).To(And(ContainSubstring("name: addon-fleetwright"), ContainSubstring("fleetwright-webhook.ops.svc"), Not(ContainSubstring("fleetwright-system"))))
	// Its substitution of variables reaches into the CRDs.
	for _, document := range printed {
		if name := regexp.MustCompile(`"name":"(\w+\.fleetwright\.dev)"`).FindStringSubmatch(document); strings.Contains(document, `"kind":"CustomResourceDefinition"`) {
			_, err := server.Kubectl(w.Ctx, strings.NewReader(document), "apply", "--server-side", "--dry-run=server", "-f-")
			w.Expect(err).NotTo(HaveOccurred(), "clusterctl has changed %s", name)
		}
	}
	// The manager takes those arguments, and gets as far as looking for its hub.
	w.Expect(w.TryCLI(strings.Join(deployment.Spec.Template.Spec.Containers[0].Args, " ")+" --namespace=", "").Err).To(ContainSubstring("not running in a pod"))
	w.Expect(w.TryCLI("freeze --kubeconfig "+server.Kubeconfig, "").Out).To(HavePrefix("namespace/ops "))
}

// goInstall builds the last commit as a user would, and leaves no checkout behind.
func goInstall(t *testing.T) string {
	if _, err := os.Stat(filepath.Join(shared.Root, ".git")); err != nil {
		return shared.Program
	}
	g, clone, bin := NewWithT(t), t.TempDir(), t.TempDir()
	for _, line := range [][]string{{"git", "clone", "--quiet", shared.Root, "."}, {"go", "install", "."}} {
		command := exec.CommandContext(t.Context(), line[0], line[1:]...)
		command.Dir, command.Env = clone, append(os.Environ(), "GOBIN="+bin)
		out, err := command.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	}
	g.Expect(os.RemoveAll(clone)).To(Succeed())
	return filepath.Join(bin, "fleetwright")
}

func TestAnInstalledProgramManagesAFleetAndHandsItBack(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Program, s.ClusterAPIFlags = goInstall(t), []string{"--feature-gates=ClusterTopology=true"}
	w, server := privateScenarioIn(t, s)
	claimAHealthCheckOfAClusterClass(newScenarioIn(t, s))

	p := w.poolOn(server, 3)
	machines, bundle := p.workers(), w.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
	policy := w.enforce("rules: [{when: {healthCheckFailed: true}, steps: [{action: Replace, requireApproval: true}]}]")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	held, late := machines[0], machines[1]
	p.fail(held)
	w.awaitIncident(held, v1alpha1.WaitingForApprovalReason)

	s.Manager.Kill()
	p.fail(late)
	w.Expect(w.TryCLI("freeze", "").Out).To(ContainSubstring("whole hub, which is frozen"))
	w.Expect(w.TryCLI("unfreeze", "").Out).To(ContainSubstring("is not frozen"))
	w.Kubectl(w.Hub, "label", "cluster,machinehealthcheck,machinedeployment", "--all", "-n=$ID", "webhooks=down")
	w.Expect(w.TryCLI("release $ID -n $ID", "n\n")).To(And(HaveField("Code", 1), HaveField("Out", And(
		MatchRegexp(held.Name+": Fleetwright was holding it"), MatchRegexp(late.Name+": Stock will ask its owner to replace it at once")))))
	w.Expect(fixture.Live(w.Fixture, w.Hub, p.check)()).To(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))
	w.Expect(w.TryCLI("release $ID -n $ID", "y\n").Code).To(BeZero())
	w.AwaitGone(w.Hub, late)

	// A manager that is confined to this namespace leaves another's add-on alone.
	w.Must(s.Manager.Start(w.Ctx, "--namespace="+w.ID))
	stranger := newScenarioIn(t, s).Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "handed back")
	w.Expect(fixture.Live(w.Fixture, w.Hub, p.check)()).NotTo(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))
	w.CLI("release --undo --all")
	w.AwaitReason(policy, v1alpha1.EnforcingReason)
	w.Eventually(fixture.Live(w.Fixture, w.Hub, held)).ShouldNot(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	w.awaitIncident(held, v1alpha1.WaitingForApprovalReason)
	w.Expect(fixture.Live(w.Fixture, w.Hub, stranger)()).To(HaveField("Finalizers", BeEmpty()))

	s.Manager.Kill()
	w.Expect(w.TryCLI("uninstall", "").Code).To(Equal(1))
	w.Expect(w.TryCLI("uninstall --yes", "")).To(HaveField("Code", 0))
	w.Expect(w.Kubectl(w.Hub, "get", "machinehealthchecks,machines,manifestbundles,remediationpolicies,remediations", "-A", "-o=yaml")).NotTo(
		Or(ContainSubstring(v1alpha1.ClaimedByAnnotation), ContainSubstring(clusterv1.PausedAnnotation+":"), ContainSubstring(v1alpha1.Finalizer),
			ContainSubstring(v1alpha1.StandbyLabel), ContainSubstring(v1alpha1.IncidentLabel)))
	w.Expect(w.Kubectl(w.Hub, "get", "deployments,clusterroles,validatingwebhookconfigurations", "-A", "-o=name")).NotTo(ContainSubstring("/fleetwright-"))
	w.Expect(w.TryCLI("uninstall --yes --delete-crds", "")).To(HaveField("Code", 0))
	w.Eventually(func() string { return w.Kubectl(w.Hub, "get", "crds", "-o=name") }).ShouldNot(ContainSubstring("fleetwright"))
	w.Expect(fixture.Live(w.Fixture, w.Hub, held)()).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation))))
	w.Expect(w.Exists(server, w.ConfigMap("a"))()).To(BeTrue())
}

// claimAHealthCheckOfAClusterClass runs stock's topology controller. Its control plane is a kind that nothing acts on.
func claimAHealthCheckOfAClusterClass(w *scenario) {
	const infra, plane = "infrastructure.cluster.x-k8s.io", "controlplane.cluster.x-k8s.io"
	for kind, group := range map[string]string{"StubCluster": infra, "StubClusterTemplate": infra, "StubPlane": plane, "StubPlaneTemplate": plane} {
		w.Apply(strings.Replace(fixture.CRD(kind, group, ""), "metadata: {", "metadata: {labels: {cluster.x-k8s.io/v1beta2: v1}, ", 1))
	}
	w.Eventually(func() error {
		return w.Hub.ApplyManifest(w.Ctx, []byte(w.Expand(`
{apiVersion: `+infra+`/v1, kind: StubClusterTemplate, metadata: {namespace: $ID, name: a}, spec: {template: {spec: {}}}}
---
{apiVersion: `+plane+`/v1, kind: StubPlaneTemplate, metadata: {namespace: $ID, name: a}, spec: {template: {spec: {}}}}
---
{apiVersion: `+infra+`/v1alpha1, kind: SandboxMachineTemplate, metadata: {namespace: $ID, name: a}, spec: {template: {spec: {}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {namespace: $ID, name: a}
spec:
  infrastructure: {templateRef: {apiVersion: `+infra+`/v1, kind: StubClusterTemplate, name: a}}
  controlPlane:
    templateRef: {apiVersion: `+plane+`/v1, kind: StubPlaneTemplate, name: a}
    machineInfrastructure: {templateRef: {apiVersion: `+infra+`/v1alpha1, kind: SandboxMachineTemplate, name: a}}
    healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: $ID, name: classy}, spec: {topology: {classRef: {name: a}, version: v1.34.0}}}`)))
	}).Should(Succeed())
	policy := w.policy(v1alpha1.ModeEnforce)
	checks := func() ([]clusterv1.MachineHealthCheck, error) {
		var list clusterv1.MachineHealthCheckList
		err := w.Hub.List(w.Ctx, &list, client.InNamespace(w.ID), client.HasLabels{clusterv1.ClusterTopologyOwnedLabel})
		return list.Items, err
	}
	claimed := And(HaveField("Annotations", HaveKeyWithValue(clusterv1.PausedAnnotation, v1alpha1.ClaimPauseValue)),
		HaveField("Status.Conditions", ContainElement(And(HaveField("Type", clusterv1.PausedCondition), HaveField("Status", BeEquivalentTo(corev1.ConditionTrue))))))
	w.Eventually(checks).Should(ConsistOf(claimed))
	first, err := checks()
	w.Must(err)
	w.Must(w.Hub.Delete(w.Ctx, &first[0]))
	// Topology does not watch health checks, and makes one again at its next pass.
	w.Annotate(&clusterv1.Cluster{ObjectMeta: w.Meta("classy")}, "example.com/poke", "1")
	w.Eventually(checks).Should(ConsistOf(And(claimed, Not(HaveField("UID", first[0].UID)))))
	w.Eventually(fixture.Live(w.Fixture, w.Hub, policy)).Should(HaveField("Status.ClaimedHealthChecks", BeEquivalentTo(1)))
}
