// Package validation checks the kinds that users write. It reads no other object, so they can be applied in any order.
package validation

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// Specs makes the checks that the CRDs cannot.
type Specs struct {
	Kinds            []addon.Kind
	ManagerNamespace string
}

// AddonKind returns the kind of add-on with this name.
func (s Specs) AddonKind(name string) (addon.Kind, bool) {
	return addon.FindKind(s.Kinds, name)
}

// KindNames lists the kinds that users write.
func (s Specs) KindNames() []string {
	names := []string{"AgentProfile", "RemediationPolicy", "BMCSet", "Notifier"}
	for _, kind := range s.Kinds {
		names = append(names, kind.Name)
	}
	return names
}

// New returns an empty object of a kind that users write, or nil.
func (s Specs) New(name string) client.Object {
	switch name {
	case "RemediationPolicy":
		return &v1alpha1.RemediationPolicy{}
	case "BMCSet":
		return &v1alpha1.BMCSet{}
	case "Notifier":
		return &v1alpha1.Notifier{}
	case "AgentProfile":
		return &v1alpha1.AgentProfile{}
	}
	if kind, known := s.AddonKind(name); known {
		return kind.New()
	}
	return nil
}

// Check validates an object of the kind with this name.
func (s Specs) Check(name string, object client.Object) field.ErrorList {
	var errs field.ErrorList
	switch object := object.(type) {
	case *v1alpha1.RemediationPolicy:
		errs = append(selection.Validate(object, s.ManagerNamespace), budget.Validate(&object.Spec)...)
	case *v1alpha1.BMCSet:
		errs = hostrecord.ValidateBMCSet(object, s.ManagerNamespace)
	case *v1alpha1.AgentProfile:
		errs = agent.ValidateProfile(object)
	case v1alpha1.Addon:
		kind, _ := s.AddonKind(name)
		_, errs = render.Check(kind, object, s.ManagerNamespace)
	}
	return errs
}
