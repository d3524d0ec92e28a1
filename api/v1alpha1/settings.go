package v1alpha1

// Settings is the part of an add-on's spec that decides the delivered objects.
// Revisions store it and overrides patch it.
//
// +kubebuilder:object:generate=false
type Settings interface {
	GetDeliverySettings() *DeliverySettings
}

// DeliverySettings are the settings that every add-on kind has.
type DeliverySettings struct {
	// targetNamespace is the namespace in the workload cluster for objects that name none.
	// Fleetwright creates it if it is missing. The default is fleetwright-addons, which
	// allows privileged pods.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self != 'fleetwright-system'",message="must not be the manager's namespace, because a hub may manage itself"
	TargetNamespace string `json:"targetNamespace,omitempty"`

	// privilegedNamespaces are namespaces in the workload cluster that Fleetwright labels, so
	// that Pod Security Admission allows privileged pods there. It creates any that is missing.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	PrivilegedNamespaces []string `json:"privilegedNamespaces,omitempty"`

	// patches change the add-on's objects before they are delivered, in order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Patches []Patch `json:"patches,omitempty"`

	// restartOnConfigChange replaces a workload's pods when the add-on changes the data of a
	// ConfigMap or a Secret that they use.
	// +optional
	RestartOnConfigChange bool `json:"restartOnConfigChange,omitempty"`

	// images sets registry mirrors and pull secrets for every container that the add-on
	// delivers.
	// +optional
	Images Images `json:"images,omitempty,omitzero"`

	// adopt says what to do with an object that already exists in the workload cluster.
	// Never, the default, reports the object and changes nothing. IfIdentical takes the
	// object over if only its labels and annotations would change. Always takes it over.
	// Under every policy, an object that belongs to another slot is never taken over, and an
	// object that another slot has released is always taken over.
	// +optional
	Adopt AdoptPolicy `json:"adopt,omitempty"`

	// ignore lists fields that other controllers manage, such as the replicas that an
	// autoscaler sets. Fleetwright writes these fields only when it creates the object.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Ignore []IgnoreRule `json:"ignore,omitempty"`

	// recreate says what to do when an update would change an immutable field. Never, the
	// default, reports the problem. OnImmutableChange deletes the object and creates it
	// again. It never recreates a Namespace, CustomResourceDefinition, PersistentVolume or
	// PersistentVolumeClaim. It recreates other objects that hold data only if
	// removal.deleteData is set.
	// +optional
	Recreate RecreatePolicy `json:"recreate,omitempty"`

	// healthChecks say, in CEL, when the delivered objects of a kind are ready. A check
	// replaces Fleetwright's own rules for that kind.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	HealthChecks []HealthCheck `json:"healthChecks,omitempty"`
}

// GetDeliverySettings implements Settings for every type that embeds s.
func (s *DeliverySettings) GetDeliverySettings() *DeliverySettings { return s }

// MaxPrivilegedNamespaces bounds DeliverySettings.PrivilegedNamespaces.
const MaxPrivilegedNamespaces = 32

// The limits of health checks.
const (
	MaxHealthChecks          = 32
	MaxHealthCheckExpression = 2048
)

// HealthCheck judges the delivered objects of one kind. Each expression gives a boolean, and
// has the object's top-level fields as variables, such as metadata, spec and status. The
// order is inProgress, failed, current, and the first that is true decides. An object is in
// progress if none is true, if one cannot be evaluated, or if its status.observedGeneration
// is behind.
type HealthCheck struct {
	// apiVersion is the objects' API version, such as nvidia.com/v1. Only its group is compared.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind is the objects' kind. Without it, the check is for every kind in the group that
	// has no check of its own.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind,omitempty"`

	// inProgress is true while the object is still being worked on.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	InProgress string `json:"inProgress,omitempty"`

	// failed is true if the object has failed.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Failed string `json:"failed,omitempty"`

	// current is true if the object is ready.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Current string `json:"current"`
}

// AdoptPolicy says whether objects that already exist are taken over.
//
// +kubebuilder:validation:Enum=Never;IfIdentical;Always
type AdoptPolicy string

// The adoption policies.
const (
	AdoptNever       AdoptPolicy = "Never"
	AdoptIfIdentical AdoptPolicy = "IfIdentical"
	AdoptAlways      AdoptPolicy = "Always"
)

// RecreatePolicy says whether an object may be deleted to change it.
//
// +kubebuilder:validation:Enum=Never;OnImmutableChange
type RecreatePolicy string

// The recreation policies.
const (
	RecreateNever             RecreatePolicy = "Never"
	RecreateOnImmutableChange RecreatePolicy = "OnImmutableChange"
)

// Images says where containers get their images.
type Images struct {
	// mirrors rewrite image names. If several mirrors match an image, the longest match
	// wins.
	// +optional
	// +listType=map
	// +listMapKey=from
	// +kubebuilder:validation:MaxItems=64
	Mirrors []ImageMirror `json:"mirrors,omitempty"`

	// pullSecrets name Secrets of type kubernetes.io/dockerconfigjson in this object's
	// namespace. They are copied to the workload cluster and added to every pod. A change to
	// one of these Secrets goes through the waves.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	PullSecrets []SecretReference `json:"pullSecrets,omitempty"`
}

// ImageMirror rewrites the start of image names.
type ImageMirror struct {
	// from is a registry, with or without a path, such as nvcr.io or docker.io/library. An
	// image name without a registry counts as being on docker.io. "*" matches any registry.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	From string `json:"from"`

	// to is the registry and path that replace the matched part, such as
	// registry.example.com/nvidia.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	To string `json:"to"`
}

// SecretReference names a Secret in the referring object's namespace.
type SecretReference struct {
	// name is the Secret's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// IgnoreRule leaves some fields of delivered objects to other controllers.
type IgnoreRule struct {
	// kind limits the rule to objects of this kind.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind,omitempty"`

	// namespace limits the rule to objects in this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// name limits the rule to objects of this name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// paths are JSON pointers, such as /spec/replicas. Select a list item by its index or by
	// its name, or select all items with *. For example:
	// /spec/template/spec/containers/agent/resources.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	Paths []string `json:"paths"`
}
