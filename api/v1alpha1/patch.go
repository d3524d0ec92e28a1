package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The limits of patches.
const (
	MaxPatches         = 128
	MaxPatchOperations = 128
)

// Patch changes some of an add-on's objects before they are delivered. It has either patch or
// jsonPatch. It cannot change an object's apiVersion, kind, namespace or name.
type Patch struct {
	// target selects the objects to change. {} selects them all.
	// +required
	Target PatchTarget `json:"target"`

	// optional allows the target to match no object. Without it, such a cluster gets its
	// objects, but reports PatchUnmatched and is not ready.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// template expands Go templates in the patch's strings.
	// +optional
	Template bool `json:"template,omitempty"`

	// patch is a strategic merge patch, as in kubectl patch. For a custom kind it is a JSON
	// merge patch, which replaces lists whole. {$patch: delete} leaves the object out.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`

	// jsonPatch is a list of operations, as in RFC 6902.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	JSONPatch []JSONPatchOperation `json:"jsonPatch,omitempty"`
}

// PatchTarget selects objects. An object must match every field that is set.
type PatchTarget struct {
	// group is the objects' API group, such as apps.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group,omitempty"`

	// kind is the objects' kind.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind,omitempty"`

	// namespace is the objects' namespace. An object that names none counts as being in
	// targetNamespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// name is the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// labelSelector selects by the objects' own labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// JSONPatchOperation is one step of a JSON patch.
type JSONPatchOperation struct {
	// op is add, remove, replace, move, copy or test.
	// +required
	// +kubebuilder:validation:Enum=add;remove;replace;move;copy;test
	Op string `json:"op"`

	// path is a JSON pointer, such as /spec/template/spec/containers/0/args/-.
	// +required
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path"`

	// from is the JSON pointer that move and copy read.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	From string `json:"from,omitempty"`

	// value is what add and replace write, and what test compares.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Value *runtime.RawExtension `json:"value,omitempty"`
}
