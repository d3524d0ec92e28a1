package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

type ran struct {
	Code     int
	Out, Err string
}

// command runs outside the checkout, and knows no kubeconfig but the hub's.
func (w *world) command(line string) *exec.Cmd {
	command := exec.CommandContext(w.ctx, w.sandbox.Program, strings.Fields(w.expand(line))...)
	command.Dir, command.Env = w.sandbox.Dir, []string{"HOME=" + w.sandbox.Dir, "KUBECONFIG=" + w.hub.Kubeconfig}
	return command
}

func (w *world) try(line, stdin string) ran {
	var out, errs bytes.Buffer
	command := w.command(line)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(w.expand(stdin)), &out, &errs
	_ = command.Run() // The exit code says it.
	return ran{command.ProcessState.ExitCode(), out.String(), errs.String()}
}

// fleetwright runs a command in the test's namespace that must succeed.
func (w *world) fleetwright(format string, args ...any) string {
	w.t.Helper()
	result := w.try(fmt.Sprintf(format, args...)+" -n $ID", "")
	w.Expect(result.Code).To(BeZero(), "%s: %s", format, result.Err)
	return result.Out
}

func (w *world) status() (status status.Status) {
	w.t.Helper()
	w.must(json.Unmarshal([]byte(w.fleetwright("status -o json")), &status))
	return status
}

func TestARolloutIsSteeredFromTheCommandLineWithNoEditOfItsSpec(t *testing.T) {
	r := newRing(t)
	bundle := r.bundle("app", configMaps("1", "a"), "rollout: {waves: ["+canaryWave+", {name: prod, clusterSelector: {}, requireApproval: true}]}")
	r.awaitReady(bundle, v1alpha1.WaitingForApprovalReason)
	watched := filepath.Join(t.TempDir(), "watched")
	file, err := os.Create(watched)
	r.must(err)
	watch := r.command("status --watch -n $ID")
	watch.Stdout = file
	r.must(watch.Start())
	t.Cleanup(func() { _, _ = watch.Wait(), file.Close() })
	r.Eventually(os.ReadFile).WithArguments(watched).Should(MatchRegexp(`b +Idle .*WaitingForApproval(?s:.*)manifestbundle/app .* prod +1/3`))
	r.Expect(r.fleetwright("explain cluster b")).To(ContainSubstring("Wave prod needs approval"))
	r.Expect(r.try("rollout approve app --revision zzz -n $ID", "").Err).To(ContainSubstring("nothing was approved"))
	r.fleetwright("rollout approve app")
	r.awaitReady(bundle, v1alpha1.ReadyReason)
	r.Eventually(os.ReadFile).WithArguments(watched).Should(And(MatchRegexp(`3/3 +3/3 +Ready`), Not(ContainSubstring("\x1b"))))
	first := r.statusOf(bundle).Revision
	r.Expect(r.try("rollout undo app -n $ID", "").Err).To(ContainSubstring("no earlier revision"))

	r.fleetwright("rollout pause manifestbundle/app")
	r.awaitReady(bundle, v1alpha1.SuspendedReason, v1alpha1.PausedAnnotation)
	r.source("app", configMaps("2", "a"))
	r.Consistently(r.values).Should(Equal("111"))
	r.fleetwright("rollout pin app --cluster c")
	r.fleetwright("rollout resume manifestbundles app")
	r.awaitReady(bundle, v1alpha1.WaitingForApprovalReason)
	r.fleetwright("rollout approve app --wave prod")
	r.awaitReady(bundle, v1alpha1.ReadyReason, "pinned")
	r.Expect(r.values()).To(Equal("221"))
	r.Eventually(r.fleetwright).WithArguments("rollout history app").Should(MatchRegexp(first + ` +\S+ +1 +passed\n\w+ +\S+ +2 +current, last good`))

	r.fleetwright("rollout undo app")
	r.Eventually(r.values).Should(Equal("121"))
	r.fleetwright("rollout undo app --clear")
	r.fleetwright("rollout pin app --cluster c --clear")
	r.Eventually(r.values).Should(Equal("222"))
	r.Expect(live(r.world, r.hub, bundle)()).To(HaveField("Generation", BeEquivalentTo(1)))

	r.clusters[1].link.Cut()
	r.Eventually(r.fleetwright).WithArguments("explain cluster/b").Should(And(ContainSubstring("Connection: ClusterUnreachable"), ContainSubstring("The cluster last answered")))
	r.Expect(r.try("__complete explain cluster -n $ID b", "").Out).To(HavePrefix("b\n"))
}

func TestDiffSaysWhatWouldChangeWhereAndWritesNothing(t *testing.T) {
	r := newRing(t)
	files := func(value, password string, settings ...string) string {
		objects := configMaps(value, "a") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + password + "}}"
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {all: %q}}\n---\n", objects) +
			addonManifest("ManifestBundle", "$ID", "app", append(settings, "sources: [{kind: ConfigMap, name: app}]", "template: true", deleteAtOnce)...)
	}
	diff := func(text string) (found preview.Diff) {
		result := r.try("diff -f - -o json", text)
		r.Expect(result.Code).To(Equal(1), result.Err)
		r.must(json.Unmarshal([]byte(result.Out), &found))
		return found
	}
	r.Expect(diff(files("1", "first")).Clusters).To(ConsistOf(And(HaveField("Clusters", HaveLen(3)), HaveField("Objects", HaveEach(HaveField("Action", preview.Create))))))
	r.apply(files("1", "first"))
	r.awaitReady(&v1alpha1.ManifestBundle{ObjectMeta: r.meta("app")}, v1alpha1.ReadyReason)
	r.Expect(r.try("diff -f -", files("1", "first"))).To(Equal(ran{}))

	r.Expect(diff(strings.Replace(files("1", "first"), "name: app}, spec", "name: app, annotations: {fleetwright.dev/paused: 'true'}}, spec", 1)).Hub).To(HaveLen(1))
	r.Expect(r.try("diff -f -", files("1", "second"))).To(And(HaveField("Code", 1), HaveField("Out", And(
		ContainSubstring("-  password: '*** (before)'\n+  password: '*** (after)'"), Not(MatchRegexp("first|second|Zmlyc3Q|c2Vjb25k"))))))
	r.Expect(diff(files("{{ .Cluster.Name }}", "first")).Clusters).To(And(HaveLen(3), ContainElement(And(
		HaveField("Clusters", ConsistOf(r.id+"/b")), HaveField("Objects", ConsistOf(HaveField("Diff", ContainSubstring("+  value: b"))))))))
	narrowed := diff(files("1", "first", "clusterSelector: {matchLabels: {canary: 'true'}}"))
	r.Expect(narrowed.Hub).To(HaveLen(1))
	r.Expect(narrowed.Clusters).To(ConsistOf(And(HaveField("Clusters", ConsistOf(r.id+"/b", r.id+"/c")), HaveField("Objects", ConsistOf(
		HaveField("Action", preview.Orphan), HaveField("Action", preview.Delete), HaveField("Action", preview.Delete))))))
	r.Expect(r.try("diff -f -", files("{{ .Cluster.Labels.canary }}", "first"))).To(And(HaveField("Code", 2), HaveField("Err", ContainSubstring("canary"))))
	r.Expect(r.writes(r.hub, func(write sandbox.Write) bool { return write.Program == "fleetwright-cli" && write.Namespace == r.id })).To(BeEmpty())

	// What render prints is what the cluster has.
	rendered := r.try("render -f - --show-secrets", files("1", "first")).Out
	r.Expect(rendered).To(ContainSubstring("kind: Secret"))
	r.Expect(addonServer.Kubectl(r.ctx, strings.NewReader(rendered), "apply", "--server-side", "--dry-run=server", "-f-")).Error().NotTo(HaveOccurred(), "any other value would conflict")
}

func TestAnIncidentIsFollowedAndAnsweredFromTheCommandLine(t *testing.T) {
	p := newPool(t, 2)
	p.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Drain, requireApproval: true}, {action: Quarantine}]}]")
	machine := p.workers()[0]
	p.fleetwright("freeze $ID --scope delivery")
	p.Expect(p.fleetwright("freeze cluster/$ID --scope repair")).To(ContainSubstring("frozen for delivery and repair"))
	p.signal(machine, "Sick", corev1.ConditionTrue)
	p.awaitIncident(machine, v1alpha1.FrozenReason)
	p.Expect(p.fleetwright("unfreeze --all --scope repair")).To(ContainSubstring("is frozen for delivery\n"))
	p.awaitIncident(machine, v1alpha1.WaitingForApprovalReason)
	p.Expect(p.fleetwright("explain machine %s", machine.Name)).To(And(
		ContainSubstring("last heard from"), ContainSubstring("Drain needs approval"), ContainSubstring("Still to come, by rules[0]: Drain, Quarantine")))
	p.Expect(p.fleetwright("repair list")).To(MatchRegexp(machine.Name + ".*WaitingForApproval"))

	p.fleetwright("repair approve %s", machine.Name)
	p.awaitIncident(machine, v1alpha1.QuarantinedReason)
	p.Expect(p.status().Clusters).To(ConsistOf(And(
		HaveField("Unhealthy", ConsistOf(machine.Name)), HaveField("Repair", "Enforce"), HaveField("BudgetLeft", Equal(&budget.Left{Concurrent: 2, PerHour: 5})))))
	p.signal(machine, "Sick", corev1.ConditionFalse)
	p.fleetwright("repair unquarantine machine/%s", machine.Name)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReleased))
	p.Expect(p.fleetwright("repair history %s", machine.Name)).To(MatchRegexp("Drain,Quarantine.*Released"))
	p.fleetwright("repair resume policy/fleet")
	p.Expect(p.kubectl(p.hub, "get", "remediationpolicy/fleet", "-n=$ID", "-o=yaml")).To(ContainSubstring(v1alpha1.ResumeAnnotation))
}
