package addon

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// Kind describes one kind of add-on.
type Kind struct {
	// Name is the API kind.
	Name string
	// New and NewList return an empty object of the kind, and an empty list.
	New     func() v1alpha1.Addon
	NewList func() runtime.Object
	// NewRenderer returns a renderer with empty settings to decode JSON into.
	NewRenderer func() Renderer
	// RenderVersion starts at 1, and is stored in each revision. A manager refuses a revision
	// with a higher version than its own. To change the output, add a setting that only new
	// revisions carry, so that a stored revision still renders as it did.
	RenderVersion int
	// Slot returns an add-on's default slot, or "" to derive one from its name. Slot may be nil.
	Slot func(v1alpha1.Addon) string
	// Removal is the default removal policy. It is required.
	Removal v1alpha1.RemovalPolicy
	// CanBeFollowed is true if the kind has the setting acceleratedCompute, which decides where a v1alpha1.Follower runs.
	CanBeFollowed bool
}

// FindKind returns the kind of this name.
func FindKind(kinds []Kind, name string) (Kind, bool) {
	for _, kind := range kinds {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}

// SlotOf returns the slot of an add-on of this kind.
func (k Kind) SlotOf(addon v1alpha1.Addon) string {
	slot := addon.GetAddonSpec().Slot
	if slot == "" && k.Slot != nil {
		slot = k.Slot(addon)
	}
	if slot == "" {
		return names.DefaultSlot(k.Name, addon.GetName())
	}
	return slot
}

// RemovalPolicyOf returns the removal policy of an add-on of this kind.
func (k Kind) RemovalPolicyOf(addon v1alpha1.Addon) v1alpha1.RemovalPolicy {
	return cmp.Or(addon.GetAddonSpec().Removal.Policy, k.Removal)
}

// Reference names an add-on of this kind.
func (k Kind) Reference(addon v1alpha1.Addon) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: k.Name, Namespace: addon.GetNamespace(), Name: addon.GetName()}
}
