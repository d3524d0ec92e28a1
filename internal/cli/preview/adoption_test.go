package preview

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
)

func TestAnAdoptionSaysWhatChanges(t *testing.T) {
	web := func(container string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, " + container + "}]}}}}"
	}
	adopt := func(policy v1alpha1.AdoptPolicy, container string) (Change, []string) {
		s := &slotDiff{differ: &differ{}, after: rendered{plan: &render.Plan{}}}
		s.after.plan.Settings.Adopt = policy
		live := web("image: a, imagePullPolicy: Always, resources: {limits: {cpu: 500m}}")
		change := s.adoptionOf(objectOf(t, web(container)), objectOf(t, live))
		return change, s.unknown
	}
	g := NewWithT(t)

	change, _ := adopt(v1alpha1.AdoptAlways, "image: b")
	g.Expect(change.Effect()).To(Equal("is adopted in place, and restarts its pods: it changes in spec.template.spec.containers"))
	change, _ = adopt(v1alpha1.AdoptAlways, "image: a, tty: false, resources: {limits: {cpu: 0.5}}")
	g.Expect(change.Effect()).To(Equal("is adopted in place: it has all of the add-on's fields"))
	change, unknown := adopt(v1alpha1.AdoptIfIdentical, "image: b")
	g.Expect(change.Restarts).To(BeFalse())
	g.Expect(unknown).To(ConsistOf(ContainSubstring("may refuse it")))
}
