package preview

// This file says which objects of the files a diff cannot take into account.

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// definition is an object and the file that has it.
type definition struct {
	file   string
	object *unstructured.Unstructured
}

// noteDefinition records a conflict if the object replaces another that counts in a diff.
func (f *Files) noteDefinition(file string, object *unstructured.Unstructured) {
	group := object.GroupVersionKind().Group
	isCoreInput := group == "" && slices.Contains([]string{"ConfigMap", "Secret", "Namespace"}, object.GetKind())
	isCluster := group == clusterv1.GroupVersion.Group && object.GetKind() == clusterv1.ClusterKind
	if !isCoreInput && !isCluster && group != v1alpha1.GroupVersion.Group {
		return
	}
	ref := referenceTo(object.GetKind(), client.ObjectKeyFromObject(object))
	first, isKnown := f.definitions[ref]
	// A decrypted Secret may be given beside its encrypted file.
	if isKnown && isEncrypted(first.object) == isEncrypted(object) && !reflect.DeepEqual(first.object, object) {
		f.conflicts[ref] = fmt.Sprintf("%s differs between %s and %s, and only the later counts: keep one, or compare each directory by itself", ref, first.file, file)
	}
	f.definitions[ref] = definition{file: file, object: object}
}

// isEncrypted reports whether SOPS has encrypted an object.
func isEncrypted(object *unstructured.Unstructured) bool { return object.Object["sops"] != nil }

// inputsGoneFrom returns the ConfigMaps and Secrets that only the earlier files have.
func (f *Files) inputsGoneFrom(earlier *Files) sets.Set[inputs.Source] {
	all := func(files *Files) sets.Set[inputs.Source] {
		return sets.KeySet(files.inputs).Union(sets.KeySet(files.encrypted))
	}
	return all(earlier).Difference(all(f))
}

// reportUnread lists the objects that others have replaced, and the encrypted Secrets that may have changed.
func (d *differ) reportUnread(earlier *Files) {
	conflicts := maps.Clone(earlier.conflicts)
	maps.Copy(conflicts, d.files.conflicts)
	messages := slices.Collect(maps.Values(conflicts))
	for secret, object := range d.files.encrypted {
		_, isDecryptedToo := d.files.inputs[secret]
		if !isDecryptedToo && !reflect.DeepEqual(earlier.encrypted[secret], object) {
			messages = append(messages, fmt.Sprintf("Secret %s is encrypted, so a change of its values is not shown, nor a restart that follows", secret.ObjectKey))
		}
	}
	slices.Sort(messages)
	for _, message := range messages {
		d.addUnknown("%s", message)
	}
}

// addUnknown is for what concerns no one slot.
func (d *differ) addUnknown(format string, args ...any) {
	d.diff.Unknown = append(d.diff.Unknown, Finding{Message: fmt.Sprintf(format, args...)})
}
