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
func (f *scenario) clusterctl(args ...string) {
	f.T.Helper()
	command := exec.CommandContext(f.Ctx, checkout.Tool(f.sandbox.Root, "clusterctl"), args...)
	command.Env = []string{"HOME=" + f.sandbox.Dir, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off"}
	out, err := command.CombinedOutput()
	f.Expect(err == nil).To(BeTrue(), "%v: %s", err, out)
}

// documents returns the documents of a YAML stream as sorted JSON.
func (f *scenario) documents(text string) []string {
	parsed, err := new(manifest.Parser).ParseFile([]byte(text))
	f.Must(err)
	var all []string
	for _, document := range parsed {
		all = append(all, string(document))
	}
	slices.Sort(all)
	return all
}

func TestClusterctlInstallsTheRelease(t *testing.T) {
	t.Parallel()
	f := newScenario(t)
	dir := t.TempDir()
	f.Must(release.Write(dir, "v0.1.0", ""))
	const manifests = "manifests --image=registry.invalid/fleetwright:dev --spoke-image=registry.invalid/fleetwright-spoke:dev"
	printed := f.documents(f.TryCLI(manifests, "").Out)
	for _, base := range []string{"config/default", filepath.Join(dir, "kustomize")} {
		f.Expect(slices.Equal(f.documents(f.Kubectl(f.Hub, "kustomize", base)), printed)).To(BeTrue(), "%s is not what manifests prints", base)
	}

	core, err := os.ReadFile(checkout.Tool(shared.Root, "capi-core.yaml"))
	f.Must(err)
	f.WriteFile(dir+"/cluster-api/v1.14.2/core-components.yaml", string(core))
	f.WriteFile(
		dir+"/cluster-api/v1.14.2/metadata.yaml",
		"apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries: [{major: 1, minor: 14, contract: v1beta2}]")
	f.WriteFile(dir+"/clusterctl.yaml", fmt.Sprintf(`FLEETWRIGHT_IMAGE: r.invalid/manager:1
FLEETWRIGHT_SPOKE_IMAGE: r.invalid/spoke:1
cert-manager: {url: %[1]s/absent/v1.0.0/cert-manager.yaml}
providers:
  - {name: cluster-api, type: CoreProvider, url: %[1]s/cluster-api/v1.14.2/core-components.yaml}
  - {name: fleetwright, type: AddonProvider, url: %[1]s/addon-fleetwright/v0.1.0/addon-components.yaml}
`, dir))
	server, err := shared.StartAPIServer(f.Ctx, "empty")
	f.Must(err)
	defer server.Kill()
	f.Must(server.ApplyManifest(f.Ctx, []byte(fixture.CRD("Issuer", "cert-manager.io", "")+fixture.CRD("Certificate", "cert-manager.io", ""))))
	init := []string{
		"init", "--config=" + dir + "/clusterctl.yaml", "--kubeconfig=" + server.Kubeconfig,
		"--core=cluster-api:v1.14.2", "--bootstrap=-", "--control-plane=-",
	}
	f.clusterctl(append(init, "--addon=fleetwright:v0.1.0", "--target-namespace=ops")...)

	deployment := fixture.Current(f.Fixture, server, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "fleetwright-manager"}})
	f.Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	f.Expect(deployment.Spec.Template.Spec.Containers).To(ConsistOf(And(
		HaveField("Image", "r.invalid/manager:1"),
		HaveField("Args", ContainElement("--spoke-image=r.invalid/spoke:1")),
	)))
	installed := f.Kubectl(server, "get", "providers,poddisruptionbudgets,certificates,validatingwebhookconfigurations", "-A", "-o=yaml")
	f.Expect(installed).To(And(
		ContainSubstring("name: addon-fleetwright"),
		ContainSubstring("fleetwright-webhook.ops.svc"),
		Not(ContainSubstring("fleetwright-system")),
	))
	// Its substitution of variables reaches into the CRDs.
	for _, document := range printed {
		name := regexp.MustCompile(`"name":"(\w+\.fleetwright\.dev)"`).FindStringSubmatch(document)
		if strings.Contains(document, `"kind":"CustomResourceDefinition"`) {
			_, err := server.Kubectl(f.Ctx, strings.NewReader(document), "apply", "--server-side", "--dry-run=server", "-f-")
			f.Expect(err).NotTo(HaveOccurred(), "clusterctl has changed %s", name)
		}
	}
	// The manager takes those arguments, and gets as far as looking for its hub.
	f.Expect(f.TryCLI(strings.Join(deployment.Spec.Template.Spec.Containers[0].Args, " ")+" --namespace=", "").Err).
		To(ContainSubstring("not running in a pod"))
	f.Expect(f.TryCLI("freeze --kubeconfig "+server.Kubeconfig, "").Out).To(HavePrefix("namespace/ops "))
}

// goInstall builds the last commit as a user would, and leaves no checkout behind.
func goInstall(t *testing.T) string {
	if _, err := os.Stat(filepath.Join(shared.Root, ".git")); err != nil {
		return shared.Program
	}
	g := NewWithT(t)
	clone := t.TempDir()
	bin := t.TempDir()
	for _, line := range [][]string{{"git", "clone", "--quiet", shared.Root, "."}, {"go", "install", "."}} {
		command := exec.CommandContext(t.Context(), line[0], line[1:]...)
		command.Dir = clone
		command.Env = append(os.Environ(), "GOBIN="+bin)
		out, err := command.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	}
	g.Expect(os.RemoveAll(clone)).To(Succeed())
	return filepath.Join(bin, "fleetwright")
}

func TestAnInstalledProgramManagesAFleetAndHandsItBack(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Program = goInstall(t)
	s.ClusterAPIFlags = []string{"--feature-gates=ClusterTopology=true"}
	f, server := privateScenarioIn(t, s)
	claimAHealthCheckOfAClusterClass(newScenarioIn(t, s))

	p := f.poolOn(server, 3)
	machines := p.workers()
	bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
	policy := f.enforce("rules: [{when: {healthCheckFailed: true}, steps: [{action: Replace, requireApproval: true}]}]")
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
	held := machines[0]
	late := machines[1]
	p.FailNode(held)
	f.awaitIncident(held, v1alpha1.WaitingForApprovalReason)

	s.Manager.Kill()
	p.FailNode(late)
	f.Expect(f.TryCLI("freeze", "").Out).To(ContainSubstring("(the whole hub) is frozen"))
	f.Expect(f.TryCLI("unfreeze", "").Out).To(ContainSubstring("is not frozen"))
	f.Kubectl(f.Hub, "label", "cluster,machinehealthcheck,machinedeployment", "--all", "-n=$ID", "webhooks=down")
	f.Expect(f.TryCLI("release $ID -n $ID", "n\n")).To(And(HaveField("Code", 1), HaveField("Out", And(
		MatchRegexp(held.Name+": Fleetwright was holding it"), MatchRegexp(late.Name+": Cluster API's controller will ask its owner to replace it at once")))))
	f.Expect(fixture.Live(f.Fixture, f.Hub, p.check)()).To(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))
	f.Expect(f.TryCLI("release $ID -n $ID", "y\n").Code).To(BeZero())
	f.AwaitGone(f.Hub, late)

	// A manager that is confined to this namespace leaves another's add-on alone.
	f.Must(s.Manager.Start(f.Ctx, "--namespace="+f.ID))
	stranger := newScenarioIn(t, s).Bundle("app", fixture.ConfigMaps("1", "a"))
	f.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "handed back")
	f.Expect(fixture.Live(f.Fixture, f.Hub, p.check)()).NotTo(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))
	f.CLI("release --undo --all")
	f.AwaitReason(policy, v1alpha1.EnforcingReason)
	f.Eventually(fixture.Live(f.Fixture, f.Hub, held)).ShouldNot(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	f.awaitIncident(held, v1alpha1.WaitingForApprovalReason)
	f.Expect(fixture.Live(f.Fixture, f.Hub, stranger)()).To(HaveField("Finalizers", BeEmpty()))

	s.Manager.Kill()
	f.Expect(f.TryCLI("uninstall", "").Code).To(Equal(1))
	f.Expect(f.TryCLI("uninstall --yes", "")).To(HaveField("Code", 0))
	f.Expect(f.Kubectl(f.Hub, "get", "machinehealthchecks,machines,manifestbundles,remediationpolicies,remediations", "-A", "-o=yaml")).NotTo(
		Or(ContainSubstring(v1alpha1.ClaimedByAnnotation), ContainSubstring(clusterv1.PausedAnnotation+":"), ContainSubstring(v1alpha1.Finalizer),
			ContainSubstring(v1alpha1.StandbyLabel), ContainSubstring(v1alpha1.IncidentLabel)))
	f.Expect(f.Kubectl(f.Hub, "get", "deployments,clusterroles,validatingwebhookconfigurations", "-A", "-o=name")).
		NotTo(ContainSubstring("/fleetwright-"))
	f.Expect(f.Kubectl(f.Hub, "get", "leases", "-A", "-o=name")).NotTo(MatchRegexp("fleetwright-(bucket|replica)"))
	f.Expect(f.TryCLI("uninstall --yes --delete-crds", "")).To(HaveField("Code", 0))
	f.Eventually(func() string { return f.Kubectl(f.Hub, "get", "crds", "-o=name") }).ShouldNot(ContainSubstring("fleetwright"))
	f.Expect(fixture.Live(f.Fixture, f.Hub, held)()).To(And(
		HaveField("DeletionTimestamp", BeNil()),
		HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)),
	))
	f.Expect(f.Exists(server, f.ConfigMap("a"))()).To(BeTrue())
}

// claimAHealthCheckOfAClusterClass runs Cluster API's topology controller. Its control plane is a kind that nothing acts on.
func claimAHealthCheckOfAClusterClass(f *scenario) {
	const infra = "infrastructure.cluster.x-k8s.io"
	const plane = "controlplane.cluster.x-k8s.io"
	for kind, group := range map[string]string{"StubCluster": infra, "StubClusterTemplate": infra, "StubPlane": plane, "StubPlaneTemplate": plane} {
		f.Apply(strings.Replace(fixture.CRD(kind, group, ""), "metadata: {", "metadata: {labels: {cluster.x-k8s.io/v1beta2: v1}, ", 1))
	}
	f.Eventually(func() error {
		return f.Hub.ApplyManifest(f.Ctx, []byte(f.Expand(`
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
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: $ID, name: classy},
  spec: {topology: {classRef: {name: a}, version: v1.34.0}}}`)))
	}).Should(Succeed())
	policy := f.policy(v1alpha1.ModeEnforce)
	checks := func() ([]clusterv1.MachineHealthCheck, error) {
		var list clusterv1.MachineHealthCheckList
		err := f.Hub.List(f.Ctx, &list, client.InNamespace(f.ID), client.HasLabels{clusterv1.ClusterTopologyOwnedLabel})
		return list.Items, err
	}
	claimed := And(HaveField("Annotations", HaveKeyWithValue(clusterv1.PausedAnnotation, v1alpha1.ClaimPauseValue)),
		HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", clusterv1.PausedCondition),
			HaveField("Status", BeEquivalentTo(corev1.ConditionTrue)),
		))))
	f.Eventually(checks).Should(ConsistOf(claimed))
	first, err := checks()
	f.Must(err)
	f.Must(f.Hub.Delete(f.Ctx, &first[0]))
	// Topology does not watch health checks, and makes the health check again at its next pass.
	f.Annotate(&clusterv1.Cluster{ObjectMeta: f.Meta("classy")}, "example.com/poke", "1")
	f.Eventually(checks).Should(ConsistOf(And(claimed, Not(HaveField("UID", first[0].UID)))))
	f.Eventually(fixture.Live(f.Fixture, f.Hub, policy)).Should(HaveField("Status.ClaimedHealthChecks", BeEquivalentTo(1)))
}
