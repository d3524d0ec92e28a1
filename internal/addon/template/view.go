package template

import (
	"maps"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// View is all that a template can see.
type View struct {
	Cluster Cluster
	node    *Node
	machine *Machine
	// longestVariable is the length of the longest variable's JSON.
	longestVariable int
}

// Node is a template's view of a Node.
type Node struct {
	Name     string
	Labels   map[string]string
	PodCIDRs []string

	addresses []corev1.NodeAddress
}

// IPv4 is an address, whole and in parts.
type IPv4 struct {
	Address string
	Octet1  string
	Octet2  string
	Octet3  string
	Octet4  string
}

// Machine is a template's view of a Node's Machine.
type Machine struct {
	Name          string
	ProviderID    string
	FailureDomain string
	Labels        map[string]string
	Annotations   map[string]string
}

// WithMachine returns the view for a template that is about one Machine, which may be nil.
func (v View) WithMachine(machine *clusterv1.Machine) View {
	if machine != nil {
		v.machine = &Machine{
			Name:          machine.Name,
			ProviderID:    machine.Spec.ProviderID,
			FailureDomain: machine.Spec.FailureDomain,
			Labels:        machine.Labels,
			Annotations:   maps.Clone(machine.Annotations),
		}
		delete(v.machine.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	return v
}

// Machine is .Machine in a template.
func (v View) Machine() (*Machine, error) {
	if v.machine == nil {
		return nil, errors.New("there is no Machine here")
	}
	return v.machine, nil
}

// Hostname returns the Node's kubernetes.io/hostname label.
func (n *Node) Hostname() (string, error) {
	if n.Labels[corev1.LabelHostname] == "" {
		return "", errors.New("the Node has no label " + corev1.LabelHostname)
	}
	return n.Labels[corev1.LabelHostname], nil
}

// IPv4 returns the Node's first internal IPv4 address.
func (n *Node) IPv4() (IPv4, error) {
	for _, address := range n.addresses {
		if address.Type != corev1.NodeInternalIP {
			continue
		}
		parsed, err := netip.ParseAddr(address.Address)
		if err != nil || !parsed.Is4() {
			continue
		}
		octets := strings.Split(parsed.String(), ".")
		return IPv4{
			Address: parsed.String(),
			Octet1:  octets[0],
			Octet2:  octets[1],
			Octet3:  octets[2],
			Octet4:  octets[3],
		}, nil
	}
	return IPv4{}, errors.New("the Node has no internal IPv4 address")
}

// WithNode returns the view for a template that is about one Node.
func (v View) WithNode(node *corev1.Node) View {
	v.node = &Node{Name: node.Name, Labels: node.Labels, PodCIDRs: node.Spec.PodCIDRs, addresses: node.Status.Addresses}
	return v
}

// Node is .Node in a template.
func (v View) Node() (*Node, error) {
	if v.node == nil {
		return nil, errors.New("this template is about a whole cluster, and has no Node")
	}
	return v.node, nil
}

// PodCIDR returns the first of the Node's pod CIDRs.
func (n *Node) PodCIDR() (string, error) {
	if len(n.PodCIDRs) == 0 {
		return "", errors.New("the Node has no spec.podCIDR: give the Cluster a pod network, so that its controller manager hands them out")
	}
	return n.PodCIDRs[0], nil
}

// Cluster is a template's view of a Cluster.
type Cluster struct {
	Name                 string
	Namespace            string
	Labels               map[string]string
	Annotations          map[string]string
	Version              string
	ControlPlaneEndpoint Endpoint
	PodCIDRs             []string
	ServiceCIDRs         []string
	ServiceDomain        string
	// Variables are the topology's, as JSON values. toJson leaves them out of a whole Cluster,
	// since stored revisions must render as they did.
	Variables map[string]any `json:"-"`
}

// Endpoint is the address of a control plane.
type Endpoint struct{ Host, Port string }

// NewView returns the view of a Cluster. The version comes from the Cluster's topology or,
// without a topology, from its API server.
func NewView(cluster *clusterv1.Cluster, serverVersion string) View {
	view := Cluster{
		Name:                 cluster.Name,
		Namespace:            cluster.Namespace,
		Labels:               cluster.Labels,
		Annotations:          maps.Clone(cluster.Annotations),
		Version:              cluster.Spec.Topology.Version,
		ControlPlaneEndpoint: Endpoint{Host: cluster.Spec.ControlPlaneEndpoint.Host},
		PodCIDRs:             cluster.Spec.ClusterNetwork.Pods.CIDRBlocks,
		ServiceCIDRs:         cluster.Spec.ClusterNetwork.Services.CIDRBlocks,
		ServiceDomain:        cluster.Spec.ClusterNetwork.ServiceDomain,
	}

	delete(view.Annotations, corev1.LastAppliedConfigAnnotation)
	if view.Version == "" {
		view.Version = serverVersion
	}
	if view.ServiceDomain == "" {
		view.ServiceDomain = "cluster.local"
	}

	port := cluster.Spec.ControlPlaneEndpoint.Port
	if port != 0 {
		view.ControlPlaneEndpoint.Port = strconv.Itoa(int(port))
	}

	return View{Cluster: view}.withVariables(cluster.Spec.Topology.Variables)
}

func (v View) withVariables(variables []clusterv1.ClusterVariable) View {
	if len(variables) > 0 {
		v.Cluster.Variables = map[string]any{}
	}
	for _, variable := range variables {
		var value any
		// A variable without a value counts as missing.
		if err := json.Unmarshal(variable.Value.Raw, &value); err == nil && value != nil {
			v.Cluster.Variables[variable.Name] = value
			v.longestVariable = max(v.longestVariable, len(variable.Value.Raw))
		}
	}
	return v
}

// longestString returns the length of the longest annotation or variable. Every other string in a view is short.
func (v View) longestString() int {
	longest := v.longestVariable
	for _, value := range v.Cluster.Annotations {
		longest = max(longest, len(value))
	}
	if v.machine != nil {
		for _, value := range v.machine.Annotations {
			longest = max(longest, len(value))
		}
	}
	return longest
}
