package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
)

// ClusterInputs are the parts of a Cluster that overrides, profiles and templates read.
type ClusterInputs struct {
	// labels are the Cluster's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are the Cluster's annotations, without kubectl's copy of the object.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// version is the Kubernetes version of the Cluster's topology.
	// +optional
	Version string `json:"version,omitempty"`

	// host is the host of the control plane's endpoint.
	// +optional
	Host string `json:"host,omitempty"`

	// port is the port of the control plane's endpoint.
	// +optional
	Port int32 `json:"port,omitempty"`

	// podCIDRs are the Cluster's pod networks.
	// +optional
	// +listType=atomic
	PodCIDRs []string `json:"podCIDRs,omitempty"`

	// serviceCIDRs are the Cluster's service networks.
	// +optional
	// +listType=atomic
	ServiceCIDRs []string `json:"serviceCIDRs,omitempty"`

	// serviceDomain is the Cluster's DNS domain.
	// +optional
	ServiceDomain string `json:"serviceDomain,omitempty"`

	// variables are the variables of the Cluster's topology, each as JSON.
	// +optional
	Variables map[string]string `json:"variables,omitempty"`
}

// Equal reports whether two sets of inputs are the same. Either may be nil.
func (i *ClusterInputs) Equal(other *ClusterInputs) bool {
	if i == nil || other == nil {
		return i == other
	}
	sameMetadata := maps.Equal(i.Labels, other.Labels) && maps.Equal(i.Annotations, other.Annotations)
	sameControlPlane := i.Version == other.Version && i.Host == other.Host && i.Port == other.Port
	sameNetworks := slices.Equal(i.PodCIDRs, other.PodCIDRs) && slices.Equal(i.ServiceCIDRs, other.ServiceCIDRs)
	sameSettings := i.ServiceDomain == other.ServiceDomain && maps.Equal(i.Variables, other.Variables)
	return sameMetadata && sameControlPlane && sameNetworks && sameSettings
}

// Hash identifies the inputs, which may be nil.
func (i *ClusterInputs) Hash() string {
	text, _ := json.Marshal(i) // It holds only strings and numbers.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Outline identifies the inputs without their annotations, which controllers may keep changing.
func (i *ClusterInputs) Outline() string {
	if i == nil {
		return ""
	}
	outline := *i
	outline.Annotations = nil
	return outline.Hash()
}

// PendingInputs are changes that would alter a cluster's objects, and wait for their turn.
type PendingInputs struct {
	// cluster is true if the Cluster would give other objects than spec.inputs does.
	// +optional
	Cluster bool `json:"cluster,omitempty"`

	// credentials is true if a credential on the management cluster differs from the
	// credential that the cluster holds.
	// +optional
	Credentials bool `json:"credentials,omitempty"`
}
