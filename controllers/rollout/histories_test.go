package rollout_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

var histories = flag.Uint64("histories", 2, "how many seeded histories of changes to run")

// historySettle is so long that a cluster passes its gates only when the test lets time pass.
const historySettle = time.Hour

// history changes an add-on in every way that there is. It goes only by what the workload clusters hold.
type history struct {
	*fleet
	random *rand.Rand
	limit  int
	bundle *v1alpha1.ManifestBundle
	// serial makes each change give content that no cluster has had.
	serial int
	// What the hub says now.
	text, mirror, key string
	labels, notes     []string
	overridden        []bool

	// held is each cluster's content at lookedAt. It has changed no earlier than changedAt.
	held      []string
	lookedAt  time.Time
	changedAt []time.Time
	story     []string
}

func (h *history) next() string {
	h.serial++
	return fmt.Sprint("v", h.serial)
}

func (h *history) apply() {
	manifests := func(prefix string) string {
		return idleCronJob + fixture.ConfigMaps(prefix+h.text+"/{{ .Cluster.Labels.v }}/{{ .Cluster.Annotations.v }}", "a")
	}
	h.Source("other", manifests("other-"))
	h.bundle = h.Bundle("app", manifests(""), "template: true",
		"images: {pullSecrets: [{name: key}], mirrors: [{from: registry.invalid, to: "+h.mirror+".invalid}]}",
		"overrides: [{clusterSelector: {matchLabels: {other: 'true'}}, patch: {sources: [{kind: ConfigMap, name: other}]}}]",
		fmt.Sprintf("rollout: {settle: %s, timeout: 1000h, maxConcurrent: %d, waves: [%s]}", historySettle, h.limit, fixture.CanaryWave))
}

// wanted returns what each cluster is to hold in the end.
func (h *history) wanted() []string {
	var contents []string
	for i := range h.clusters {
		prefix := ""
		if h.overridden[i] {
			prefix = "other-"
		}
		contents = append(contents, fmt.Sprintf("%s%s/%s/%s %s %s.invalid/idle", prefix, h.text, h.labels[i], h.notes[i], h.key, h.mirror))
	}
	return contents
}

func (h *history) contentOf(c fixture.WorkloadCluster) string {
	cronJob := &batchv1.CronJob{ObjectMeta: h.Meta("idle")}
	image := fixture.Current(h.Fixture, c.Server, cronJob).Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image
	return h.ValuesIn([]fixture.WorkloadCluster{c}, "a") + " " + h.keyIn(c) + " " + image
}

// look asserts the promise, and returns what the clusters hold.
func (h *history) look() []string {
	now := h.Clock.Now()
	var ungated []string
	for i, c := range h.clusters {
		content := h.contentOf(c)
		if content != h.held[i] {
			h.held[i] = content
			h.changedAt[i] = h.lookedAt
			h.story = append(h.story, "  "+c.Name+" holds "+content)
		}
		if h.Clock.Since(h.changedAt[i]) < historySettle {
			ungated = append(ungated, c.Name)
		}
	}
	h.lookedAt = now
	if len(ungated) > h.limit {
		h.T.Fatalf("%v hold content that has passed no gate, and maxConcurrent is %d:\n%s", ungated, h.limit, strings.Join(h.story, "\n"))
	}
	return h.held
}

// pass lets time pass, and watches what the controllers make of it.
func (h *history) pass(duration time.Duration) []string {
	h.look()
	h.Clock.Advance(duration)
	for range 4 {
		h.look()
		time.Sleep(50 * time.Millisecond)
	}
	return h.look()
}

// someClusters calls change for about three in four of the clusters.
func (h *history) someClusters(change func(i int, c fixture.WorkloadCluster)) {
	for _, i := range h.random.Perm(len(h.clusters)) {
		if h.random.IntN(4) > 0 {
			change(i, h.clusters[i])
		}
	}
}

type change struct {
	name string
	make func()
}

func (h *history) changes() []change {
	return []change{
		{"edit a source", func() {
			h.text = h.next()
			h.apply()
		}},
		{"edit the spec", func() {
			h.mirror = h.next()
			h.apply()
		}},
		{"rotate the key", func() {
			h.key = h.next()
			h.saveKey(h.key)
		}},
		{"relabel for a template", func() {
			h.someClusters(func(i int, c fixture.WorkloadCluster) {
				h.labels[i] = h.next()
				h.LabelCluster(c, "v", h.labels[i])
			})
		}},
		{"annotate for a template", func() {
			h.someClusters(func(i int, c fixture.WorkloadCluster) {
				h.notes[i] = h.next()
				h.Annotate(c.Cluster, "v", h.notes[i])
			})
		}},
		{"relabel for an override", func() {
			h.someClusters(func(i int, c fixture.WorkloadCluster) {
				h.overridden[i] = !h.overridden[i]
				h.LabelCluster(c, "other", fmt.Sprint(h.overridden[i]))
			})
		}},
		{"delete ClusterAddons", func() {
			h.someClusters(func(_ int, c fixture.WorkloadCluster) {
				h.Must(client.IgnoreNotFound(h.Hub.Delete(h.Ctx, h.ClusterAddon(c))))
			})
		}},
		{"delete, edit and apply", func() {
			h.Must(h.Hub.Delete(h.Ctx, h.bundle))
			h.AwaitGone(h.Hub, h.bundle)
			h.Kubectl(h.Hub, "delete", "-n=$ID", "addonrollouts", "--all")
			// The trials of a deleted add-on end with it: nothing remains that could watch them.
			h.look()
			clear(h.changedAt)
			h.text = h.next()
			h.apply()
		}},
		{"restart the manager", h.RestartControllers},
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	t.Helper()
	h := &history{fleet: newFleet(t), random: rand.New(rand.NewPCG(seed, 0)), limit: 1 + int(seed%2)} //nolint:gosec // It must repeat.
	h.join("late")
	h.text, h.mirror, h.key = "v0", "v0", "v0"
	h.saveKey(h.key)
	for _, c := range h.clusters {
		h.LabelCluster(c, "v", "v0")
		h.Annotate(c.Cluster, "v", "v0")
		h.labels = append(h.labels, "v0")
		h.notes = append(h.notes, "v0")
	}
	h.overridden = make([]bool, len(h.clusters))
	h.changedAt = make([]time.Time, len(h.clusters))
	h.apply()
	h.AwaitReason(h.bundle, v1alpha1.ReadyReason)
	h.held = h.wanted()
	h.lookedAt = h.Clock.Now()
	return h
}

func TestNoMoreThanMaxConcurrentClustersHoldUngatedContent(t *testing.T) {
	t.Parallel()
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, seed)
			changes := h.changes()
			for range 2 {
				for _, i := range h.random.Perm(len(changes)) {
					h.story = append(h.story, changes[i].name)
					changes[i].make()
					h.pass(0)
					h.pass(5 * time.Second)
					for range h.random.IntN(4) {
						h.story = append(h.story, "an hour passes")
						h.pass(historySettle)
					}
				}
			}

			story := func() string { return strings.Join(h.story, "\n") }
			h.Eventually(h.pass).WithArguments(historySettle).Should(Equal(h.wanted()), story)
			h.Eventually(func() (metav1.Condition, error) {
				h.pass(historySettle)
				return h.Ready(h.bundle)()
			}).Should(fixture.HaveReason(v1alpha1.ReadyReason), story)
		})
	}
}
