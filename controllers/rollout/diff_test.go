package rollout_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestDiffCommand(t *testing.T) {
	t.Parallel()

	t.Run("says what would change where, and writes nothing", func(t *testing.T) {
		f := newFleet(t)
		files := func(value, password string, settings ...string) string {
			objects := fixture.ConfigMaps(value, "a") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + password + "}}"
			return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {all: %q}}\n---\n", objects) +
				fixture.AddonManifest("ManifestBundle", "$ID", "app",
					append(settings, "sources: [{kind: ConfigMap, name: app}]", "template: true", fixture.DeleteAtOnce)...)
		}
		diff := func(text string) preview.Diff {
			result := f.TryCLI("diff -f - -o json", text)
			f.Expect(result.Code).To(Equal(1), result.Err)
			var found preview.Diff
			f.Must(json.Unmarshal([]byte(result.Out), &found))
			return found
		}
		f.Expect(diff(files("1", "first")).Clusters).To(ConsistOf(And(
			HaveField("Clusters", HaveLen(3)),
			HaveField("Objects", HaveEach(HaveField("Action", preview.Create))),
		)))
		f.Apply(files("1", "first"))
		f.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: f.Meta("app")}, v1alpha1.ReadyReason)
		f.Expect(f.TryCLI("diff -f -", files("1", "first"))).To(Equal(fixture.CommandResult{}))

		const pausedMetadata = "name: app, annotations: {fleetwright.dev/paused: 'true'}}, spec"
		paused := strings.Replace(files("1", "first"), "name: app}, spec", pausedMetadata, 1)
		f.Expect(diff(paused).Hub).To(HaveLen(1))
		f.Expect(f.TryCLI("diff -f -", files("1", "second"))).To(And(HaveField("Code", 1), HaveField("Out", And(
			ContainSubstring("-  password: '*** (before)'\n+  password: '*** (after)'"), Not(MatchRegexp("first|second|Zmlyc3Q|c2Vjb25k"))))))
		f.Expect(diff(files("{{ .Cluster.Name }}", "first")).Clusters).To(And(HaveLen(3), ContainElement(And(
			HaveField("Clusters", ConsistOf(f.ID+"/b")), HaveField("Objects", ConsistOf(HaveField("Diff", ContainSubstring("+  value: b"))))))))
		narrowed := diff(files("1", "first", "clusterSelector: {matchLabels: {canary: 'true'}}"))
		f.Expect(narrowed.Hub).To(HaveLen(1))
		f.Expect(narrowed.Clusters).To(ConsistOf(And(HaveField("Clusters", ConsistOf(f.ID+"/b", f.ID+"/c")), HaveField("Objects", ConsistOf(
			HaveField("Action", preview.Orphan), HaveField("Action", preview.Delete), HaveField("Action", preview.Delete))))))
		f.Expect(f.TryCLI("diff -f -", files("{{ .Cluster.Labels.canary }}", "first"))).
			To(And(HaveField("Code", 2), HaveField("Err", ContainSubstring("canary"))))
		byCommand := func(write testenv.Write) bool { return write.Program == "fleetwright-cli" && write.Namespace == f.ID }
		f.Expect(f.AuditedWrites(f.Hub, byCommand)).To(BeEmpty())

		// What render prints is what the cluster has.
		rendered := f.TryCLI("render -f - --show-secrets", files("1", "first")).Out
		f.Expect(rendered).To(ContainSubstring("kind: Secret"))
		f.Expect(f.Workload.Kubectl(f.Ctx, strings.NewReader(rendered), "apply", "--server-side", "--dry-run=server", "-f-")).Error().
			NotTo(HaveOccurred(), "any other value would conflict")
	})
}
