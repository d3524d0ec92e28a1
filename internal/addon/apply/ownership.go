package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// ownership is who has which fields of a live object. Ignored fields count for nobody.
type ownership struct {
	item    *item
	manager string
	entries []metav1.ManagedFieldsEntry
	// fields has the fields of each entry.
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

func (o *ownership) isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == o.manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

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

// fingerprint hashes our fields.
func (o *ownership) fingerprint() string {
	return digest([]byte(o.filter(o.ours, func(fieldpath.Path) bool { return true }).String()))
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// weHave reports whether we own the field or anything inside it.
func (o *ownership) weHave(path fieldpath.Path) bool {
	inside := o.ours
	for _, element := range path {
		inside = inside.WithPrefix(element)
	}
	return o.ours.Has(path) || !inside.Empty()
}

// strays returns the fields that an entry added and that must go again.
// Server-side apply alone would leave them. They are those added by hand with
// kubectl, anybody's additions to a pod, and what another slot left behind; what controllers add elsewhere,
// such as an injected CA, is theirs.
func (o *ownership) strays(i int) *fieldpath.Set {
	entry, desired := o.entries[i], o.item.desired
	if o.isOurs(entry) || entry.Subresource != "" || entry.APIVersion != desired.GetAPIVersion() || o.item.key.isNamespace() {
		return fieldpath.NewSet()
	}
	if isSlots(entry) {
		return o.filter(o.fields[i], func(path fieldpath.Path) bool {
			isKept := o.isMetadata(path) || o.isSpared(path) && !o.isSecretData(path)
			return !isKept && !o.weHave(path) && !o.isOwnedByOthers(path)
		})
	}
	byHand := isByHand(entry)
	_, pod := fieldref.PodSpec(desired)
	return o.filter(o.fields[i], func(path fieldpath.Path) bool {
		isInPod := pod != nil && pod.Covers(path, desired.Object)
		return (byHand || isInPod) && !o.isMetadata(path) && !o.isSpared(path) && !o.weHave(path)
	})
}

func isByHand(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, "kubectl")
}

var replicas = fieldref.Pointer{"spec", "replicas"}

// isMetadata covers a pod template's too: kubectl rollout restart writes there.
func (o *ownership) isMetadata(path fieldpath.Path) bool {
	return o.isUnder(path, fieldref.Pointer{"metadata"}, fieldref.Pointer{"spec", "template", "metadata"})
}

// isSpared reports whether a field stays when somebody else wrote it and the add-on
// does not: removing it would delete pods, break TLS, unbind a volume or lose a secret.
func (o *ownership) isSpared(path fieldpath.Path) bool {
	spared := []fieldref.Pointer{{"status"}, replicas}
	if ca := caPointer(o.item.key); ca != nil {
		spared = append(spared, ca)
	}
	return o.item.key.isStorage() || o.isSecretData(path) || o.isUnder(path, spared...)
}

func (o *ownership) isSecretData(path fieldpath.Path) bool {
	return o.item.key.isSecret() && o.isUnder(path, fieldref.Pointer{"data"}, fieldref.Pointer{"stringData"})
}

// isPlaceholder reports whether a field is a Secret's key that the add-on leaves for others to fill in.
func (o *ownership) isPlaceholder(path fieldpath.Path) bool {
	return o.isSecretData(path) && len(path) == 2 && o.isDesired(path) && stringAt(o.item.desired, fieldref.Names(path)...) == ""
}

func (o *ownership) isUnder(path fieldpath.Path, pointers ...fieldref.Pointer) bool {
	return slices.ContainsFunc(pointers, func(p fieldref.Pointer) bool { return p.Covers(path, o.item.desired.Object) })
}

func (o *ownership) hasStrays() bool {
	for i := range o.entries {
		if !o.strays(i).Empty() {
			return true
		}
	}
	return false
}

// culprits names the managers that took or added fields, and one such field.
func (o *ownership) culprits() (managers []string, field fieldpath.Path) {
	found := sets.New[string]()
	for i, entry := range o.entries {
		if o.isOurs(entry) {
			continue
		}
		taken := o.filter(o.fields[i].Leaves(), func(path fieldpath.Path) bool {
			return !o.weHave(path) && fieldref.Has(o.item.desired.Object, path)
		})
		taken.Union(o.strays(i)).Iterate(func(path fieldpath.Path) {
			found.Insert(entry.Manager)
			if field == nil {
				field = path.Copy()
			}
		})
	}
	return sets.List(found), field
}
