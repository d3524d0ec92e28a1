package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestSecrets(t *testing.T) {
	t.Parallel()

	t.Run("delivers credentials without a new revision", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		agent := f.Agent("agent", "agent:1", "images: {pullSecrets: [{name: pull}]}",
			"overrides: [{clusterSelector: {matchLabels: {site: lab}}, patch: {images: {mirrors: [{from: docker.io, to: lab.invalid/hub/}]}}}]")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret pull")
		f.Expect(c.Writes()).To(BeEmpty())
		first := fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(c))

		for _, config := range []string{`{"auths":{"a":{}}}`, `{"auths":{"b":{}}}`} {
			f.Apply(fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: pull}, stringData: {.dockerconfigjson: %q}}",
				config))
			f.Eventually(fixture.Live(f.Fixture, f.Workload, &corev1.Secret{ObjectMeta: f.Meta("$ID-pull-pull")})).
				Should(HaveField("Data", HaveKeyWithValue(".dockerconfigjson", []byte(config))))
		}
		f.Patch(f.Hub, c.Cluster, `{"metadata":{"labels":{"site":"lab"}}}`)

		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).Should(HaveField("Spec.Template.Spec", And(
			HaveField("Containers", ConsistOf(HaveField("Image", "lab.invalid/hub/library/agent:1"))),
			HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", f.ID+"-pull-pull"))))))
		f.Expect(fixture.Live(f.Fixture, f.Hub, agent)()).To(HaveField("Status.Revision", first.Spec.Revision))
	})

	t.Run("puts no secret in a status, an event or the log", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const password = "Hunter2 Is Secret"
		source := func(manifests string) {
			f.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: app}, stringData: {all.yaml: %q}}", manifests))
		}
		source("{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: " + password + ", ports: [{port: 80}]}}")
		bundle := f.BundleWith("app", "sources: [{kind: Secret, name: app}]")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, "spec.type", "[redacted]")
		source("key: !!int " + password)
		f.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "line 1")

		f.Expect(f.Log() + f.Kubectl(f.Hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events")).
			To(And(ContainSubstring("ApplyFailed"), Not(ContainSubstring("Hunter2"))))
	})

	t.Run("does not repeat a refusal that quotes part of a Secret", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		secret := func(value string) string {
			return fmt.Sprintf(
				"---\n{apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {config: %q}}, stringData: {config: %[1]q}}\n",
				value)
		}
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a")+secret("user: admin\npassword: Fragment1"), fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		denyIf(f, "", "secrets", "true",
			`'bad line: ' + (object == null ? oldObject : object).metadata.annotations.config.split('\n')[1].upperAscii()`)

		f.Source("app", fixture.ConfigMaps("1", "a")+secret("user: admin\npassword: Fragment2"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, f.ID+"-theirs denied it")
		f.Source("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RemovingReason, "could not be deleted", f.ID+"-theirs denied it")

		f.Expect(strings.ToUpper(f.Log() + f.Kubectl(f.Hub, "get", "-n=$ID", "-o=yaml", "fleetwright,events"))).NotTo(ContainSubstring("FRAGMENT"))
	})
}
