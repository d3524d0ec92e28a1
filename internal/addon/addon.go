// Package addon is the contract between the generic controllers and the
// renderers in its subpackages. Renderers are pure: they import no client.
package addon

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// Kind describes one kind of add-on.
type Kind struct {
	// Name is the API kind.
	Name    string
	New     func() v1alpha1.Addon
	NewList func() runtime.Object
	// NewRenderer returns a renderer with empty settings to decode JSON into.
	NewRenderer func() Renderer
	// RenderVersion goes up when the same settings are to give other objects.
	// The renderer must then keep its old output for old revisions.
	RenderVersion int
	// Slot returns an add-on's default slot, if it has a fixed one. It may be nil.
	Slot func(v1alpha1.Addon) string
	// Removal is the default removal policy.
	Removal v1alpha1.RemovalPolicy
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

// Reference names an add-on of this kind.
func (k Kind) Reference(addon v1alpha1.Addon) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: k.Name, Namespace: addon.GetNamespace(), Name: addon.GetName()}
}

// Renderer is a kind's settings, with the logic that turns them into objects.
type Renderer interface {
	v1alpha1.Settings
	// Default fills in the kind's own defaults, images among them.
	Default()
	// Validate checks the kind's own settings, which are at path.
	Validate(path *field.Path) field.ErrorList
	// Needs lists what Render must be given.
	Needs() Needs
	// Render returns what a cluster should hold.
	Render(Input) (Output, error)
}

// ProfileChecker is a Renderer that takes profiles.
type ProfileChecker interface {
	// CheckProfile reports why a profile, which is at path, does not fit.
	CheckProfile(profile v1alpha1.ProfileSettings, path *field.Path) field.ErrorList
}

// SourceChecker is a Renderer that can find faults in its sources before they
// become a revision.
type SourceChecker interface {
	// CheckSources checks the sources for each variant: the plain settings, and the settings with each override.
	CheckSources(sources Sources, variants []Renderer) error
}

// NodeSecretNamer is a Renderer whose credentials depend on the nodes.
type NodeSecretNamer interface {
	// NodeSecrets names what Render must be given in Facts.NodeSecrets.
	NodeSecrets(Facts) []NodeSecret
}

// NodeSecret is a Secret that some node needs. It is a BareMetalHost's, in the
// Cluster's namespace, or else a labelled one in the add-on's.
type NodeSecret struct {
	Name   string
	OfHost bool
}

// Host is the BMC of a Metal3 BareMetalHost.
type Host struct {
	Address, CredentialsName string
	SkipsVerification        bool
}

// Needs lists a renderer's inputs.
type Needs struct {
	// Sources are parsed and stored in the revision.
	Sources []v1alpha1.SourceReference
	// Secrets are credentials, which are read at each delivery.
	Secrets []string
	// SecretKeys are the keys that are read of those Secrets, where the settings choose them.
	SecretKeys []v1alpha1.SecretKeyReference
	// SecretTemplates are the templates that give the names of labelled Secrets.
	SecretTemplates []string
	// PullSecrets are image pull Secrets that the renderer adds to pods itself.
	PullSecrets []string
	// CRDs are optional APIs, by the name of their definition.
	CRDs []string
	// View asks for Facts.View.
	View bool
	// Nodes asks for Facts.Nodes, and for a new render when they change.
	Nodes bool
	// Machines and Hosts ask for those of Facts.
	Machines, Hosts bool
	// LabelledSecrets says that any Secret with v1alpha1.SensorCredentialsLabel may be used.
	LabelledSecrets bool
	// APIServices are those that the renderer would like to have.
	APIServices []string
	// Token asks for Facts.Token.
	Token bool
	// Memo asks for Facts.Memo.
	Memo bool
}

// Sources holds the objects of each source, as JSON.
type Sources map[v1alpha1.SourceReference][]json.RawMessage

// Facts are what is true of one cluster, as far as Needs asked.
type Facts struct {
	Slot    string
	View    template.View
	Secrets map[string]SecretData
	// CRDs are those that the cluster serves.
	CRDs sets.Set[string]
	// Nodes are in no order, and are shared. Only a change to their labels,
	// their spec or their addresses causes a render.
	Nodes []*corev1.Node
	// Machines and Hosts are by the Node's name.
	Machines map[string]*clusterv1.Machine
	Hosts    map[string]Host
	// NodeSecrets has those that were asked for and may be used.
	NodeSecrets map[NodeSecret]SecretData
	// TakenAPIServices are those that somebody else has.
	TakenAPIServices sets.Set[string]
	// Token is random, and stays the same as long as the renderer delivers it
	// under TokenKey in the Secret that names.Token names.
	Token string
	// Memo is the Output.Memo that was last delivered.
	Memo []string
}

// TokenKey is the key of Facts.Token in its Secret.
const TokenKey = "token"

// SecretData is the content of a Secret.
type SecretData map[string][]byte

// Input is all that a renderer may use besides its settings.
type Input struct {
	Facts
	RenderVersion int
	Sources       Sources
	// Profiles are those that select the cluster, oldest first.
	Profiles []Profile
}

// Profile is an AgentProfile as a revision stores it.
type Profile struct {
	Name string `json:"name"`
	v1alpha1.ProfileSettings
}

// Output is what a cluster should hold.
type Output struct {
	// Objects are typed or unstructured, each with its kind set. Those without a
	// namespace go to the target namespace.
	Objects []runtime.Object
	Extras
}

// Extras are what a renderer returns besides objects.
type Extras struct {
	// NodeLabel marks objects that the add-on does not own. It may be nil.
	NodeLabel *NodeLabel
	// Memo is kept in the workload cluster for the next render.
	Memo []string
	// MinPods says, by name, how many nodes a DaemonSet must count before its
	// status can be believed. No generation shows that it has seen a Node's labels.
	MinPods map[string]int32
	Agent   *v1alpha1.AgentReport
	// ExplainPods has the last words of a DaemonSet's failing pods reported. They
	// must carry v1alpha1.ManagedLabel, and have no secret to tell.
	ExplainPods bool
	// PruneWhenReady keeps leftovers for as long as old pods may mount them.
	PruneWhenReady bool
	// NodeCondition is one that a delivered collector writes, to be taken off the Nodes with it.
	NodeCondition corev1.NodeConditionType `json:",omitempty"`
	// Problems are reported, and keep nothing from being applied.
	Problems []condition.State `json:",omitempty"`
	// Held are objects that could not be rendered, and must not be pruned.
	Held []Held `json:",omitempty"`
}

// Held names an object, or with no name all of a kind.
type Held struct{ Kind, Name string }

// NodeLabel is a label that some Nodes should have, and no others.
type NodeLabel struct {
	Key string
	// Values are by the Node's name.
	Values map[string]string
	// DaemonSets names, by Node, the one that the label gives it to. A Node keeps
	// the label it has until that one exists.
	DaemonSets map[string]string
}

// CredentialsError is a render that failed for want of a usable credential.
type CredentialsError struct{ Message string }

func (e CredentialsError) Error() string { return e.Message }

// PodSelector returns the labels that select a workload's pods. Selectors are
// immutable, so these must never change.
func PodSelector(slot, workload string) map[string]string {
	return map[string]string{v1alpha1.SlotLabel: slot, v1alpha1.WorkloadLabel: workload}
}

// AgentComponent is the component that runs on every node.
const AgentComponent = "agent"

// ComponentSelector returns the labels that select a component's pods, whichever
// workload they belong to.
func ComponentSelector(slot, component string) map[string]string {
	return map[string]string{v1alpha1.SlotLabel: slot, v1alpha1.ComponentLabel: component}
}
