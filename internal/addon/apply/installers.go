package apply

// This file tells whoever installed an object, whose fields adoption takes over,
// from the controllers that added to it.

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// installingTools are the field managers of tools that install manifests.
var installingTools = []string{
	"helm", "helm-controller", "kustomize-controller", "argocd-controller", "argocd-application-controller", "fleetagent",
	"kubectl", "kubectl-client-side-apply", "kubectl-create",
}

// isSlots reports whether an entry is the apply of any slot.
func isSlots(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && strings.HasPrefix(entry.Manager, names.FieldManager(""))
}

// installed returns the fields of whoever installed the object, less those that must stay.
func (o *ownership) installed() *fieldpath.Set {
	installers := o.installers()
	theirs := fieldpath.NewSet()
	for _, i := range installers {
		isEarlierSlot := isSlots(o.entries[i])
		// The paths of another version may mean other fields.
		isSameVersion := o.entries[i].APIVersion == o.item.desired.GetAPIVersion()
		theirs = theirs.Union(o.filter(o.fields[i], func(path fieldpath.Path) bool {
			if o.isDesired(path) {
				return isEarlierSlot || !o.isPlaceholder(path)
			}
			isKept := o.isSpared(path) || o.isMetadata(path)
			wasDelivered := isEarlierSlot && (o.isMetadata(path) || o.isSecretData(path))
			return isSameVersion && (!isKept || wasDelivered) && !o.isOwnedByOthers(path, installers...)
		}))
	}
	return theirs
}

// isOwnedByOthers reports whether anybody has a field, apart from the slots and the given entries.
func (o *ownership) isOwnedByOthers(path fieldpath.Path, except ...int) bool {
	for i, entry := range o.entries {
		if !isSlots(entry) && !slices.Contains(except, i) && o.fields[i].Has(path) {
			return true
		}
	}
	return false
}

// installers returns the indexes of the entries that installed the object: the earlier
// slot's, or those of known tools, or else the likeliest.
func (o *ownership) installers() []int {
	slot := o.item.live.GetLabels()[v1alpha1.SlotLabel]
	var found []int
	for i, entry := range o.entries {
		isInstaller := slices.Contains(installingTools, entry.Manager)
		if slot != "" {
			isInstaller = entry.Manager == names.FieldManager(slot)
		}
		if isInstaller && entry.Subresource == "" {
			found = append(found, i)
		}
	}
	// An interrupted adoption has already made the installer's fields ours.
	if len(found) > 0 || slot != "" || !o.ours.Empty() {
		return found
	}
	return o.likeliestInstaller()
}

// likeliestInstaller returns the one entry that has the most of what the add-on sets, since a controller writes little of that.
func (o *ownership) likeliestInstaller() []int {
	var found []int
	most := 0
	for i, entry := range o.entries {
		shared := o.filter(o.fields[i], func(path fieldpath.Path) bool {
			return o.isDesired(path) && !o.isMetadata(path) && !o.isPlaceholder(path) && !o.isUnder(path, replicas)
		})
		switch size := shared.Size(); {
		case entry.Subresource != "" || isByHand(entry):
		case size > most:
			found, most = []int{i}, size
		case size == most:
			found = nil
		}
	}
	return found
}
