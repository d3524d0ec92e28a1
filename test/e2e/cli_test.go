package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestARolloutIsSteeredFromTheCommandLineWithNoEditOfItsSpec(t *testing.T) {
	r := newRing(t)
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), "rollout: {waves: ["+canaryWave+", {name: prod, clusterSelector: {}, requireApproval: true}]}")
	r.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
	watched := filepath.Join(t.TempDir(), "watched")
	file, err := os.Create(watched)
	r.Must(err)
	watch := r.Command("status --watch -n $ID")
	watch.Stdout = file
	r.Must(watch.Start())
	t.Cleanup(func() { _, _ = watch.Wait(), file.Close() })
	r.Eventually(os.ReadFile).WithArguments(watched).Should(MatchRegexp(`b +Idle .*WaitingForApproval(?s:.*)manifestbundle/app .* prod +1/3`))
	r.Expect(r.CLI("explain cluster b")).To(ContainSubstring("Wave prod needs approval"))
	r.Expect(r.TryCLI("rollout approve app --revision zzz -n $ID", "").Err).To(ContainSubstring("nothing was approved"))
	r.CLI("rollout approve app")
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.Eventually(os.ReadFile).WithArguments(watched).Should(And(MatchRegexp(`3/3 +3/3 +Ready`), Not(ContainSubstring("\x1b"))))
	first := r.StatusOf(bundle).Revision
	r.Expect(r.TryCLI("rollout undo app -n $ID", "").Err).To(ContainSubstring("no earlier revision"))

	r.CLI("rollout pause manifestbundle/app")
	r.AwaitReason(bundle, v1alpha1.SuspendedReason, v1alpha1.PausedAnnotation)
	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.Consistently(r.values).Should(Equal("111"))
	r.CLI("rollout pin app --cluster c")
	r.CLI("rollout resume manifestbundles app")
	r.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
	r.CLI("rollout approve app --wave prod")
	r.AwaitReason(bundle, v1alpha1.ReadyReason, "pinned")
	r.Expect(r.values()).To(Equal("221"))
	r.Eventually(r.CLI).WithArguments("rollout history app").Should(MatchRegexp(first + ` +\S+ +1 +passed\n\w+ +\S+ +2 +current, last good`))

	r.CLI("rollout undo app")
	r.Eventually(r.values).Should(Equal("121"))
	r.CLI("rollout undo app --clear")
	r.CLI("rollout pin app --cluster c --clear")
	r.Eventually(r.values).Should(Equal("222"))
	r.Expect(fixture.Live(r.Fixture, r.Hub, bundle)()).To(HaveField("Generation", BeEquivalentTo(1)))

	r.clusters[1].Link.Cut()
	r.Eventually(r.CLI).WithArguments("explain cluster/b").Should(And(ContainSubstring("Connection: ClusterUnreachable"), ContainSubstring("The cluster last answered")))
	r.Expect(r.TryCLI("__complete explain cluster -n $ID b", "").Out).To(HavePrefix("b\n"))
}

func TestDiffSaysWhatWouldChangeWhereAndWritesNothing(t *testing.T) {
	r := newRing(t)
	files := func(value, password string, settings ...string) string {
		objects := fixture.ConfigMaps(value, "a") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + password + "}}"
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {all: %q}}\n---\n", objects) +
			fixture.AddonManifest("ManifestBundle", "$ID", "app", append(settings, "sources: [{kind: ConfigMap, name: app}]", "template: true", fixture.DeleteAtOnce)...)
	}
	diff := func(text string) (found preview.Diff) {
		result := r.TryCLI("diff -f - -o json", text)
		r.Expect(result.Code).To(Equal(1), result.Err)
		r.Must(json.Unmarshal([]byte(result.Out), &found))
		return found
	}
	r.Expect(diff(files("1", "first")).Clusters).To(ConsistOf(And(HaveField("Clusters", HaveLen(3)), HaveField("Objects", HaveEach(HaveField("Action", preview.Create))))))
	r.Apply(files("1", "first"))
	r.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: r.Meta("app")}, v1alpha1.ReadyReason)
	r.Expect(r.TryCLI("diff -f -", files("1", "first"))).To(Equal(fixture.CommandResult{}))

	r.Expect(diff(strings.Replace(files("1", "first"), "name: app}, spec", "name: app, annotations: {fleetwright.dev/paused: 'true'}}, spec", 1)).Hub).To(HaveLen(1))
	r.Expect(r.TryCLI("diff -f -", files("1", "second"))).To(And(HaveField("Code", 1), HaveField("Out", And(
		ContainSubstring("-  password: '*** (before)'\n+  password: '*** (after)'"), Not(MatchRegexp("first|second|Zmlyc3Q|c2Vjb25k"))))))
	r.Expect(diff(files("{{ .Cluster.Name }}", "first")).Clusters).To(And(HaveLen(3), ContainElement(And(
		HaveField("Clusters", ConsistOf(r.ID+"/b")), HaveField("Objects", ConsistOf(HaveField("Diff", ContainSubstring("+  value: b"))))))))
	narrowed := diff(files("1", "first", "clusterSelector: {matchLabels: {canary: 'true'}}"))
	r.Expect(narrowed.Hub).To(HaveLen(1))
	r.Expect(narrowed.Clusters).To(ConsistOf(And(HaveField("Clusters", ConsistOf(r.ID+"/b", r.ID+"/c")), HaveField("Objects", ConsistOf(
		HaveField("Action", preview.Orphan), HaveField("Action", preview.Delete), HaveField("Action", preview.Delete))))))
	r.Expect(r.TryCLI("diff -f -", files("{{ .Cluster.Labels.canary }}", "first"))).To(And(HaveField("Code", 2), HaveField("Err", ContainSubstring("canary"))))
	r.Expect(r.AuditedWrites(r.Hub, func(write testenv.Write) bool { return write.Program == "fleetwright-cli" && write.Namespace == r.ID })).To(BeEmpty())

	// What render prints is what the cluster has.
	rendered := r.TryCLI("render -f - --show-secrets", files("1", "first")).Out
	r.Expect(rendered).To(ContainSubstring("kind: Secret"))
	r.Expect(addonServer.Kubectl(r.Ctx, strings.NewReader(rendered), "apply", "--server-side", "--dry-run=server", "-f-")).Error().NotTo(HaveOccurred(), "any other value would conflict")
}

func TestAnIncidentIsFollowedAndAnsweredFromTheCommandLine(t *testing.T) {
	p := newPool(t, 2)
	p.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Drain, requireApproval: true}, {action: Quarantine}]}]")
	machine := p.workers()[0]
	p.CLI("freeze $ID --scope delivery")
	p.Expect(p.CLI("freeze cluster/$ID --scope repair")).To(ContainSubstring("frozen for delivery and repair"))
	p.signal(machine, "Sick", corev1.ConditionTrue)
	p.awaitIncident(machine, v1alpha1.FrozenReason)
	p.Expect(p.CLI("unfreeze --all --scope repair")).To(ContainSubstring("is frozen for delivery\n"))
	p.awaitIncident(machine, v1alpha1.WaitingForApprovalReason)
	p.Expect(p.CLI("explain machine %s", machine.Name)).To(And(
		ContainSubstring("last heard from"), ContainSubstring("Drain needs approval"), ContainSubstring("Still to come, by rules[0]: Drain, Quarantine")))
	p.Expect(p.CLI("repair list")).To(MatchRegexp(machine.Name + ".*WaitingForApproval"))

	p.CLI("repair approve %s", machine.Name)
	p.awaitIncident(machine, v1alpha1.QuarantinedReason)
	p.Expect(p.FleetStatus().Clusters).To(ConsistOf(And(
		HaveField("Unhealthy", ConsistOf(machine.Name)), HaveField("Repair", "Enforce"), HaveField("BudgetLeft", Equal(&budget.Left{Concurrent: 2, PerHour: 5})))))
	p.signal(machine, "Sick", corev1.ConditionFalse)
	p.CLI("repair unquarantine machine/%s", machine.Name)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReleased))
	p.Expect(p.CLI("repair history %s", machine.Name)).To(MatchRegexp("Drain,Quarantine.*Released"))
	p.CLI("repair resume policy/fleet")
	p.Expect(p.Kubectl(p.Hub, "get", "remediationpolicy/fleet", "-n=$ID", "-o=yaml")).To(ContainSubstring(v1alpha1.ResumeAnnotation))
}
