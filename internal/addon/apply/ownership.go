package apply

// This file reads managedFields: which fields are the slot's, and which fields others
// have changed or added. "Ours" means the slot's.

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// ownership says who owns which fields of a live object. Ignored fields count for nobody.
type ownership struct {
	item    *item
	manager string
	entries []metav1.ManagedFieldsEntry
	// fields has the fields of each entry, at the same index.
	fields []*fieldpath.Set
	ours   *fieldpath.Set
}

func newOwnership(item *item, manager string, entries []metav1.ManagedFieldsEntry) *ownership {
	o := &ownership{item: item, manager: manager, entries: entries, ours: fieldpath.NewSet()}
	for _, entry := range entries {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 != nil {
			// The server wrote it. If it is unreadable, the entry owns nothing.
			_ = fields.FromJSON(entry.FieldsV1.GetRawReader())
		}
		o.fields = append(o.fields, fields)
		if o.isOurs(entry) {
			o.ours = fields
		}
	}
	return o
}

func (p *pass) observedOwnership(i *item, observed *observation) *ownership {
	return newOwnership(i, p.fieldManager(), observed.managedFields)
}

func (p *pass) liveOwnership(i *item) *ownership {
	return newOwnership(i, p.fieldManager(), i.live.GetManagedFields())
}

// isApplyOf reports whether an entry is a manager's server-side apply of the object itself.
func isApplyOf(manager string, entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// isFromAnySlot reports whether an entry is the apply of a slot.
func isFromAnySlot(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && strings.HasPrefix(entry.Manager, names.FieldManager(""))
}

func isFromKubectl(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, "kubectl")
}

func (o *ownership) isOurs(entry metav1.ManagedFieldsEntry) bool { return isApplyOf(o.manager, entry) }

// filter returns the fields that are not ignored and that keep accepts.
func (o *ownership) filter(fields *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	fields.Iterate(func(path fieldpath.Path) {
		if !o.isUnder(path, o.item.ignored...) && keep(path) {
			kept.Insert(path.Copy())
		}
	})
	return kept
}

// fingerprint hashes the paths of our fields. Inventories store it, so it must not change.
func (o *ownership) fingerprint() string {
	notIgnored := o.filter(o.ours, func(fieldpath.Path) bool { return true })
	return digest([]byte(notIgnored.String()))
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// ownsAnyOf reports whether the field, or anything inside it, is ours.
func (o *ownership) ownsAnyOf(path fieldpath.Path) bool {
	inside := o.ours
	for _, element := range path {
		inside = inside.WithPrefix(element)
	}
	return o.ours.Has(path) || !inside.Empty()
}

// foreignFields returns the fields that the entry at an index added and that must go again.
// Server-side apply alone would leave them. They are what was added with kubectl, anybody's
// additions to a pod, and what another slot left behind. What controllers add elsewhere, such
// as an injected CA, stays.
func (o *ownership) foreignFields(index int) *fieldpath.Set {
	entry := o.entries[index]
	desired := o.item.desired
	isComparable := entry.Subresource == "" && entry.APIVersion == desired.GetAPIVersion()
	if o.isOurs(entry) || !isComparable || o.item.key.isNamespace() {
		return fieldpath.NewSet()
	}

	if isFromAnySlot(entry) {
		return o.filter(o.fields[index], func(path fieldpath.Path) bool {
			mustStay := o.isMetadata(path) || o.isProtected(path) && !o.isSecretData(path)
			return !mustStay && !o.ownsAnyOf(path) && !o.isOwnedByOthers(path)
		})
	}

	_, podSpec := fieldref.PodSpec(desired)
	return o.filter(o.fields[index], func(path fieldpath.Path) bool {
		isInPod := podSpec != nil && podSpec.Covers(path, desired.Object)
		if !isFromKubectl(entry) && !isInPod {
			return false
		}
		return !o.isMetadata(path) && !o.isProtected(path) && !o.ownsAnyOf(path)
	})
}

func (o *ownership) hasForeignFields() bool {
	for index := range o.entries {
		if !o.foreignFields(index).Empty() {
			return true
		}
	}
	return false
}

// isOwnedByOthers reports whether anybody owns a field, apart from the slots and the entries at the given indexes.
func (o *ownership) isOwnedByOthers(path fieldpath.Path, except ...int) bool {
	for index, entry := range o.entries {
		isOther := !isFromAnySlot(entry) && !slices.Contains(except, index)
		if isOther && o.fields[index].Has(path) {
			return true
		}
	}
	return false
}

// otherWriters names the managers that took or added fields, and returns one such field.
func (o *ownership) otherWriters() ([]string, fieldpath.Path) {
	managers := sets.New[string]()
	var firstField fieldpath.Path
	for index, entry := range o.entries {
		if o.isOurs(entry) {
			continue
		}
		taken := o.filter(o.fields[index].Leaves(), func(path fieldpath.Path) bool {
			return !o.ownsAnyOf(path) && o.isDesired(path)
		})
		taken.Union(o.foreignFields(index)).Iterate(func(path fieldpath.Path) {
			managers.Insert(entry.Manager)
			if firstField == nil {
				firstField = path.Copy()
			}
		})
	}
	return sets.List(managers), firstField
}

func (o *ownership) isDesired(path fieldpath.Path) bool {
	return fieldref.Has(o.item.desired.Object, path)
}

// isMetadata covers a pod template's metadata too, because kubectl rollout restart writes there.
func (o *ownership) isMetadata(path fieldpath.Path) bool {
	return o.isUnder(path, fieldref.Pointer{"metadata"}, fieldref.Pointer{"spec", "template", "metadata"})
}

// isProtected reports whether a field stays when somebody else wrote it and the add-on does not
// set it. Removing such a field would delete pods, break TLS, unbind a volume or lose a secret.
func (o *ownership) isProtected(path fieldpath.Path) bool {
	protected := []fieldref.Pointer{{"status"}, replicasField}
	caBundle := caBundlePointer(o.item.key)
	if caBundle != nil {
		protected = append(protected, caBundle)
	}
	return o.item.key.isStorage() || o.isSecretData(path) || o.isUnder(path, protected...)
}

func (o *ownership) isSecretData(path fieldpath.Path) bool {
	return o.item.key.isSecret() && o.isUnder(path, fieldref.Pointer{"data"}, fieldref.Pointer{"stringData"})
}

// isPlaceholder reports whether a field is a Secret's key that the add-on leaves for others to fill in.
func (o *ownership) isPlaceholder(path fieldpath.Path) bool {
	isSecretKey := o.isSecretData(path) && len(path) == 2
	return isSecretKey && o.isDesired(path) && stringAt(o.item.desired, fieldref.Names(path)...) == ""
}

func (o *ownership) isUnder(path fieldpath.Path, pointers ...fieldref.Pointer) bool {
	return slices.ContainsFunc(pointers, func(pointer fieldref.Pointer) bool {
		return pointer.Covers(path, o.item.desired.Object)
	})
}
