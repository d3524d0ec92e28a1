package rollout_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestRevisions(t *testing.T) {
	t.Parallel()

	t.Run("holds a suspended add-on as it is", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Patch(f.Hub, bundle, `{"spec":{"suspend":true}}`)
		f.AwaitReason(bundle, v1alpha1.SuspendedReason)

		f.Source("app", fixture.ConfigMaps("2", "a"))
		f.LabelCluster(c, "env", "other")
		f.Must(f.Workload.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.Value("a")).Should(Equal("1"))
		f.Consistently(f.Value("a")).Should(Equal("1"))

		f.LabelCluster(c, "env", "test")
		f.Patch(f.Hub, bundle, `{"spec":{"suspend":false}}`)
		f.Eventually(f.Value("a")).Should(Equal("2"))
	})

	t.Run("keeps ten revisions, and stores a lost revision again", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		record := &v1alpha1.AddonRollout{ObjectMeta: f.Meta("manifestbundle-app")}
		for i := range 12 {
			f.Bundle("app", fixture.ConfigMaps(fmt.Sprint(i), "a"))
			f.Eventually(f.Value("a")).Should(Equal(fmt.Sprint(i)))
		}
		f.Eventually(func(g Gomega) {
			g.Expect(fixture.Live(f.Fixture, f.Hub, record)()).To(HaveField("Spec.History", HaveLen(10)))
			g.Expect(record.Spec.LastGoodRevision).To(Equal(record.Spec.CurrentRevision))
		}).Should(Succeed())
		stored := func() ([]corev1.Secret, error) {
			var secrets corev1.SecretList
			err := f.Hub.List(f.Ctx, &secrets, client.InNamespace(f.ID), client.HasLabels{v1alpha1.RevisionLabel})
			return secrets.Items, err
		}
		f.Expect(stored()).To(HaveLen(10))

		f.Must(f.Hub.DeleteAllOf(f.Ctx, &corev1.Secret{},
			client.InNamespace(f.ID),
			client.MatchingLabels{v1alpha1.RevisionLabel: record.Spec.CurrentRevision}))
		f.Eventually(stored).Should(HaveLen(10))
	})

	t.Run("lets a person go back, and pin or hold a cluster", func(t *testing.T) {
		f := newFleet(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		pin := v1alpha1.PinAnnotationPrefix + f.ID
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		first := f.StatusOf(bundle).Revision
		f.Annotate(f.clusters[1].Cluster, pin, "hold")
		// The history keeps ten, and whatever is in use.
		for i := range 11 {
			f.Source("app", fixture.ConfigMaps(string(rune('a'+i)), "a"))
			f.Eventually(f.values).Should(HavePrefix(string(rune('a' + i))))
		}
		f.Eventually(f.values).Should(Equal("k1k"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "2 of 3", "pinned")
		f.Annotate(f.clusters[2].Cluster, pin, first)
		f.Eventually(f.values).Should(Equal("k11"))

		f.Annotate(bundle, v1alpha1.UseRevisionAnnotation, "0123")
		f.AwaitReason(bundle, v1alpha1.RevisionMissingReason, "0123")
		f.Annotate(bundle, v1alpha1.UseRevisionAnnotation, first)
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "3 of 3", "set aside")
		f.Expect(f.values()).To(Equal("111"))

		f.RemoveAnnotation(bundle, v1alpha1.UseRevisionAnnotation)
		f.RemoveAnnotation(f.clusters[1].Cluster, pin)
		f.Eventually(f.values).Should(Equal("kk1"))
	})
}
