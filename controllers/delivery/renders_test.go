package delivery

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/render"
)

// keepConfigMap keeps a rendering of one ConfigMap. All such renderings have the same plan.
func keepConfigMap(r *Reconciler, slot string) *rendering {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("v1")
	object.SetKind("ConfigMap")
	object.SetName("settings")
	rendered := &rendering{objects: []*unstructured.Unstructured{object}, prepared: &apply.Prepared{}}
	rendered.key = (&pass{}).renderKey(&render.Plan{}, addon.Facts{Slot: slot})
	r.keep(rendered)
	return rendered
}

// An add-on that is created again in another slot has the same revision, and a replica that does not lead still has that loaded.
func TestOnlyRendersForOneSlotSharePreparedObjects(t *testing.T) {
	g := NewWithT(t)
	r := &Reconciler{renders: newRenderCache()}
	first := keepConfigMap(r, "old")
	g.Expect(keepConfigMap(r, "old").prepared.Model).To(BeIdenticalTo(first.prepared))

	moved := keepConfigMap(r, "new")
	g.Expect(moved.prepared.Model).To(BeNil(), "the objects would get the old slot's label")
	g.Expect(keepConfigMap(r, "new").prepared.Model).To(BeIdenticalTo(moved.prepared))
}
