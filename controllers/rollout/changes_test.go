package rollout_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const (
	// idleCronJob has a pod template, and so gets the pull secret. It is always ready.
	idleCronJob = `---
apiVersion: batch/v1
kind: CronJob
metadata: {name: idle}
spec:
  suspend: true
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: idle, image: registry.invalid/idle}]}}}}
`
	withKey     = "images: {pullSecrets: [{name: key}]}"
	soakedWave  = "{name: canary, clusterSelector: {matchLabels: {canary: 'true'}}, soak: 1h}"
	guardedWave = "{name: prod, clusterSelector: {}, requireApproval: true}"
)

// failsOnX is a setting under which the value x and the key x never become ready.
var failsOnX = `healthChecks: [{apiVersion: v1, kind: ConfigMap, current: "data.value != 'x'"}, ` +
	`{apiVersion: v1, kind: Secret, current: "data['.dockerconfigjson'] != '` + base64.StdEncoding.EncodeToString([]byte(`{"key":"x"}`)) + `'"}]`

func (f *fleet) labelAll(key, value string) {
	f.T.Helper()
	// The canary comes last, as it may when a person labels them one by one.
	for i := len(f.clusters) - 1; i >= 0; i-- {
		f.LabelCluster(f.clusters[i], key, value)
	}
}

func (f *fleet) saveKey(key string) {
	f.T.Helper()
	f.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: key}, stringData: {.dockerconfigjson: '{"key":"%s"}', other: private}}`, key))
}

func (f *fleet) deliveredKey() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: f.Meta(names.PullSecret(f.ID, "key"))}
}

// keys joins the keys that the clusters hold. A cluster without one gives "-".
func (f *fleet) keys() string {
	var keys string
	for _, c := range f.clusters {
		keys += f.keyIn(c)
	}
	return keys
}

func (f *fleet) keyIn(c fixture.WorkloadCluster) string {
	secret := f.deliveredKey()
	f.Must(client.IgnoreNotFound(c.Server.Get(f.Ctx, client.ObjectKeyFromObject(secret), secret)))
	if secret.Data == nil {
		return "-"
	}
	var config struct{ Key string }
	f.Must(json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config))
	return config.Key
}

// stays asserts that a poll keeps its value while a minute passes.
func (f *fleet) stays(poll func() string, value string, description ...any) {
	f.T.Helper()
	for range 2 {
		f.Clock.Advance(30 * time.Second)
		f.Consistently(poll).Should(Equal(value), description...)
	}
}

// timeOutCanary waits until the canary is not ready, and lets its timeout of two minutes pass.
func (f *fleet) timeOutCanary() {
	f.T.Helper()
	f.AwaitReason(f.ClusterAddon(f.clusters[0]), v1alpha1.ObjectsNotReadyReason)
	f.Clock.Advance(2 * time.Minute)
}

func TestChangesOfClusters(t *testing.T) {
	t.Parallel()

	t.Run("stops a bad label at the canary, rolls it back, and follows its correction", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "1")
		rollout := "rollout: {timeout: 2m, maxConcurrent: 3, onFailure: Rollback, waves: [" + fixture.CanaryWave + "]}"
		bundle := f.Bundle("app", fixture.ConfigMaps("{{ .Cluster.Labels.v }}", "a"), "template: true", failsOnX, rollout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.labelAll("v", "x")
		f.timeOutCanary()
		f.AwaitReason(bundle, v1alpha1.RolledBackReason, "The change of Clusters", f.ID+"/a")
		f.Expect(f.values()).To(Equal("111"))

		f.RestartControllers()
		f.Must(f.clusters[1].Server.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.values).Should(Equal("111"), "drift is repaired with the label that has passed")

		f.Annotate(f.clusters[0].Cluster, "stamped-at", "noon")
		f.LabelCluster(f.clusters[0], "v", "1")
		f.stays(f.values, "111", "the others still have the label that failed")

		f.labelAll("v", "2")
		f.Eventually(f.values).Should(Equal("222"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.StatusOf(bundle).Rollout.Failure).To(BeNil())
	})

	t.Run("holds for a canary that is paused in its soak, and for a label that cannot be rendered", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "1")
		manifests := fixture.ConfigMaps("{{ .Cluster.Labels.v }}", "a")
		bundle := f.Bundle("app", manifests, "template: true")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Bundle("app", manifests, "template: true", "rollout: {timeout: 10s, waves: ["+soakedWave+"]}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.labelAll("v", "2")
		f.AwaitReason(bundle, v1alpha1.SoakingReason)

		f.Patch(f.Hub, f.clusters[0].Cluster, `{"spec":{"paused":true}}`)
		f.AwaitReason(bundle, v1alpha1.WaveUncheckedReason)
		f.Patch(f.Hub, f.clusters[0].Cluster, `{"spec":{"paused":false},"metadata":{"labels":{"v":null}}}`)
		f.AwaitReason(f.ClusterAddon(f.clusters[0]), v1alpha1.RenderFailedReason)
		f.stays(f.values, "211")
		f.Expect(f.StatusOf(bundle).Rollout.Failure).To(BeNil(), "the cluster works with the label that it was given")

		f.LabelCluster(f.clusters[0], "v", "2")
		f.AwaitReason(bundle, v1alpha1.SoakingReason)
		f.Clock.Advance(time.Hour)
		f.Eventually(f.values).Should(Equal("222"))
	})

	t.Run("holds a label while a cluster that caught up has failed", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "1")
		f.LabelCluster(f.clusters[0], "v", "x")
		bundle := f.Bundle("app", fixture.ConfigMaps("0", "a"), "template: true", failsOnX, "rollout: {timeout: 2m, onFailure: Rollback}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Patch(f.Hub, f.clusters[0].Cluster, `{"spec":{"paused":true}}`)
		f.AwaitReason(bundle, v1alpha1.ClustersUnknownReason)
		f.Source("app", fixture.ConfigMaps("{{ .Cluster.Labels.v }}", "a"))
		f.Eventually(fixture.Live(f.Fixture, f.Hub, bundle)).Should(HaveField("Status.Clusters.Ready", BeEquivalentTo(2)))
		f.Eventually(f.values).Should(Equal("011"))
		f.Eventually(fixture.Live(f.Fixture, f.Hub, bundle)).Should(HaveField("Status.Rollout.Wave", ""))
		f.Patch(f.Hub, f.clusters[0].Cluster, `{"spec":{"paused":false}}`)
		f.timeOutCanary()
		f.Eventually(f.values).Should(Equal("011"))

		f.labelAll("v", "2")
		f.Eventually(fixture.Live(f.Fixture, f.Hub, bundle)).Should(HaveField("Status.NotReady", ContainElement(HaveField("Reason", v1alpha1.HaltedReason))))
		f.stays(f.values, "011")
		f.CLI("rollout retry app")
		f.Eventually(f.values).Should(Equal("222"))
	})

	t.Run("gives a new override a soak, and an approval of its own", func(t *testing.T) {
		f := newFleet(t)
		f.Source("other", fixture.ConfigMaps("2", "a"))
		override := "overrides: [{clusterSelector: {matchLabels: {v: '2'}}, patch: {sources: [{kind: ConfigMap, name: other}]}}]"
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), override, "rollout: {waves: ["+soakedWave+", "+guardedWave+"]}")
		passWaves := func(before string) {
			f.AwaitReason(bundle, v1alpha1.SoakingReason)
			f.Clock.Advance(time.Hour + time.Second)
			f.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
			f.Expect(f.values()).To(Equal(before))
			f.CLI("rollout approve app")
			f.AwaitReason(bundle, v1alpha1.ReadyReason)
		}
		passWaves("1--")

		f.labelAll("v", "2")
		passWaves("211")
		f.Expect(f.values()).To(Equal("222"))
	})

	t.Run("refuses the command that was suggested for an earlier change", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "1")
		manifests := fixture.ConfigMaps("{{ .Cluster.Labels.v }}", "a")
		bundle := f.Bundle("app", manifests, "template: true", "rollout: {waves: ["+fixture.CanaryWave+", "+guardedWave+"]}")

		var earlier []string
		approve := func(values string) {
			message := f.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason).Message
			for _, stale := range earlier {
				f.Expect(f.TryCLI(stale, "").Err).To(ContainSubstring("nothing was approved"))
			}
			f.RunCommandIn(message)
			f.Eventually(f.values).Should(Equal(values))
			f.AwaitReason(bundle, v1alpha1.ReadyReason)
			_, command, _ := strings.Cut(message, " fleetwright ")
			earlier = append(earlier, command)
		}
		approve("111")

		for _, value := range []string{"2", "3"} {
			f.Clock.Advance(time.Minute)
			f.labelAll("v", value)
			approve(strings.Repeat(value, 3))
		}
	})

	t.Run("lets a cluster settle after the deletion that a label causes", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "a")
		manifests := fixture.ConfigMaps("1", "stays", "stays-too", "'{{ .Cluster.Labels.v }}'")
		bundle := f.Bundle("app", manifests, "template: true", "removal: {gracePeriod: 1h}", "rollout: {settle: 10m}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		renamed := func() string { return f.ValuesIn(f.clusters, "b") }

		f.labelAll("v", "b")
		f.AwaitReason(bundle, v1alpha1.SettlingReason)
		f.Clock.Advance(11 * time.Minute)
		f.AwaitReason(bundle, v1alpha1.SettlingReason, "leftover objects are deleted")
		f.Clock.Advance(50 * time.Minute)
		f.Eventually(f.values).Should(Equal("-11"))
		f.Consistently(renamed).Should(Equal("1--"))
		f.Clock.Advance(10 * time.Minute)
		f.Eventually(renamed).Should(Equal("11-"))
	})

	t.Run("starts nothing for a label that changes no object", func(t *testing.T) {
		f := newFleet(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("{{ .Cluster.Name }}", "a"), "template: true")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		versions := func() string {
			return f.Kubectl(f.Hub, "get", "-n=$ID", "clusteraddons,addonrollouts,manifestbundles", "-o=jsonpath={.items[*].metadata.resourceVersion}")
		}
		f.AwaitQuiet(func() int { return len(f.AuditedWrites(f.Hub, f.isOwnWrite)) })

		before := versions()
		f.labelAll("team", "blue")
		f.Consistently(versions).Should(Equal(before))
	})

	t.Run("takes a slot over in the order of the waves", func(t *testing.T) {
		f := newFleet(t)
		first := f.Bundle("app", fixture.ConfigMaps("1", "a"), "clusterSelector: {matchExpressions: [{key: v, operator: DoesNotExist}]}")
		f.join("late")
		f.LabelCluster(f.clusters[3], "v", "2")
		f.LabelCluster(f.clusters[3], "canary", "true")
		second := f.Bundle("other", fixture.ConfigMaps("2", "a"), "clusterSelector: {matchLabels: {v: '2'}}", "rollout: {maxConcurrent: 4, waves: ["+soakedWave+"]}")
		f.AwaitReason(second, v1alpha1.SoakingReason)
		f.Clock.Advance(time.Hour + time.Second)
		f.AwaitReason(second, v1alpha1.ReadyReason)
		f.AwaitReason(first, v1alpha1.ReadyReason)

		f.labelAll("v", "2")
		f.AwaitReason(second, v1alpha1.SoakingReason)
		f.Expect(f.values()).To(Equal("2112"))
		f.Clock.Advance(time.Hour + time.Second)
		f.Eventually(f.values).Should(Equal("2222"))
	})
}

func TestChangesOfCredentials(t *testing.T) {
	t.Parallel()

	t.Run("halts a wrong key at the canary, and takes the right key through with no soak, approval or window", func(t *testing.T) {
		f := newFleet(t)
		f.saveKey("1")
		bundle := f.Bundle("app", idleCronJob, withKey, failsOnX)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		closed := fmt.Sprintf(`maintenanceWindows: [{start: %q, duration: 1h}]`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
		f.Bundle("app", idleCronJob, withKey, failsOnX,
			"rollout: {timeout: 2m, maxConcurrent: 3, onFailure: Rollback, waves: ["+soakedWave+", "+guardedWave+"], "+closed+"}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.saveKey("x")
		f.timeOutCanary()
		f.AwaitReason(bundle, v1alpha1.HaltedReason, "The change of credentials failed in "+f.ID+"/a")
		f.Expect(f.keys()).To(Equal("x11"), "a key is never rolled back")

		f.RestartControllers()
		f.Must(f.clusters[1].Server.Delete(f.Ctx, f.deliveredKey()))
		f.Eventually(f.keys).Should(Equal("x11"), "drift is repaired with the key that the cluster had")
		inventory := fixture.Current(f.Fixture, f.clusters[1].Server, f.Inventory())
		f.Expect(string(inventory.Data["inventory.json"])).NotTo(ContainSubstring(base64.StdEncoding.EncodeToString([]byte("private"))))

		f.saveKey("2")
		f.Eventually(f.keys).Should(Equal("222"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("holds a key for suspend and for a pin", func(t *testing.T) {
		f := newFleet(t)
		f.saveKey("1")
		bundle := f.Bundle("app", idleCronJob, withKey)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Bundle("app", idleCronJob, withKey, "suspend: true")
		f.AwaitReason(bundle, v1alpha1.SuspendedReason)
		f.Annotate(f.clusters[2].Cluster, v1alpha1.PinAnnotationPrefix+f.ID, "hold")

		f.saveKey("2")
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(f.clusters[0]))).Should(HaveField("Status.PendingInputs.Credentials", true))
		f.Clock.Advance(time.Minute)
		f.Consistently(f.keys).Should(Equal("111"))

		f.Bundle("app", idleCronJob, withKey)
		f.Eventually(f.keys).Should(Equal("221"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "The others are pinned")
		f.CLI("rollout pin app --cluster c --clear")
		f.Eventually(f.keys).Should(Equal("222"))
	})

	t.Run("takes a key past a canary that a revision has broken, and to a cluster that waits for another add-on", func(t *testing.T) {
		f := newFleet(t)
		f.saveKey("1")
		bundle := f.Bundle("app", idleCronJob+fixture.ConfigMaps("1", "a"), withKey, failsOnX, "rollout: {timeout: 2m, waves: ["+fixture.CanaryWave+"]}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Source("app", idleCronJob+fixture.ConfigMaps("x", "a"))
		f.timeOutCanary()
		f.AwaitReason(bundle, v1alpha1.HaltedReason)
		f.LabelCluster(f.clusters[2], "v", "2")
		rival := f.Bundle("other", fixture.ConfigMaps("2", "a"), "priority: 1", "clusterSelector: {matchLabels: {v: '2'}}", "rollout: {waves: ["+guardedWave+"]}")
		f.AwaitReason(rival, v1alpha1.WaitingForApprovalReason)

		f.saveKey("2")
		f.Eventually(f.keys).Should(Equal("222"))
		f.Expect(f.values()).To(Equal("x11"))
	})

	t.Run("takes a key past a revision that waits for approval", func(t *testing.T) {
		f := newFleet(t)
		f.saveKey("1")
		bundle := f.Bundle("app", idleCronJob+fixture.ConfigMaps("1", "a"), withKey)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Bundle("app", idleCronJob+fixture.ConfigMaps("1", "a"), withKey, "rollout: {waves: ["+fixture.CanaryWave+", "+guardedWave+"]}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Source("app", idleCronJob+fixture.ConfigMaps("2", "a"))
		f.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)

		f.saveKey("2")
		f.Eventually(f.keys).Should(Equal("222"))
		f.Expect(f.values()).To(Equal("211"))
		f.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
	})
}

func TestObjectsThatExist(t *testing.T) {
	t.Parallel()

	t.Run("updates them through the waves after a delete and an apply, and prunes what was dropped", func(t *testing.T) {
		f := newFleet(t)
		settings := []string{failsOnX, "rollout: {timeout: 2m, waves: [" + fixture.CanaryWave + "]}"}
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a", "b", "dropped"), settings...)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Must(f.Hub.Delete(f.Ctx, bundle))
		f.AwaitGone(f.Hub, bundle)

		f.Bundle("app", fixture.ConfigMaps("x", "a", "b"), settings...)
		f.timeOutCanary()
		f.AwaitReason(bundle, v1alpha1.HaltedReason)
		f.Expect(f.values()).To(Equal("x11"))

		f.Source("app", fixture.ConfigMaps("2", "a", "b"))
		f.Eventually(func() string {
			f.Clock.Advance(time.Second)
			return f.ValuesIn(f.clusters, "dropped")
		}).Should(Equal("---"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.values()).To(Equal("222"))
	})

	t.Run("finds them though every object has a new name", func(t *testing.T) {
		f := newFleet(t)
		settings := []string{"removal: {gracePeriod: 0s}", "rollout: {settle: 1h}"}
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "old"), settings...)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Must(f.Hub.Delete(f.Ctx, bundle))
		f.AwaitGone(f.Hub, bundle)

		f.Bundle("app", fixture.ConfigMaps("2", "a"), settings...)
		f.AwaitReason(bundle, v1alpha1.SettlingReason)
		f.stays(func() string { return strings.ReplaceAll(f.values(), "-", "") }, "2", "one cluster has its turn")
		f.Eventually(func() string {
			f.Clock.Advance(time.Hour)
			return f.values() + f.ValuesIn(f.clusters, "old")
		}).Should(Equal("222---"))
	})

	t.Run("keeps to maxConcurrent when the ClusterAddons are deleted", func(t *testing.T) {
		f := newFleet(t)
		f.labelAll("v", "1")
		bundle := f.Bundle("app", fixture.ConfigMaps("{{ .Cluster.Labels.v }}", "a"), "template: true", failsOnX, "rollout: {timeout: 2m}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.labelAll("v", "x")
		f.Eventually(f.values).Should(Equal("x11"))

		f.Kubectl(f.Hub, "delete", "-n=$ID", "clusteraddons", "--all")
		f.AwaitReason(f.ClusterAddon(f.clusters[2]), v1alpha1.WaitingForTurnReason, "has objects already")
		f.timeOutCanary()
		f.AwaitReason(bundle, v1alpha1.HaltedReason)
		f.Expect(f.values()).To(Equal("x11"))
	})
}
