package datadog

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
)

// traffic is what a component must be let do, whichever kind of policy says so.
type traffic struct {
	// name and selector are the component's.
	name     string
	selector map[string]string
	// listens are the ports that it takes calls on.
	listens []corev1.ContainerPort
	// callers are the labels of those who may call, or nil for the whole cluster.
	callers map[string]string
	// runsChecks is true if it may be told to scrape any pod or node.
	runsChecks bool
	// siblings are the labels of the other components' pods, which it calls.
	siblings map[string]string
}

// networkPolicies opens the components' own ports to all if one of them is on
// the host's network, where its calls carry no pod's labels.
func (b *build) networkPolicies(onHostNetwork bool) ([]runtime.Object, error) {
	var policies []runtime.Object
	siblings := map[string]string{v1alpha1.SlotLabel: b.slot}
	for _, c := range b.components(b.wanted) {
		t := traffic{
			name: c.role.name(b.slot), selector: addon.ComponentSelector(b.slot, c.role.String()), listens: c.ports(),
			runsChecks: c.role != clusterAgent || len(b.settings.ClusterAgent.Checks) > 0, siblings: siblings,
		}
		if c.role == runner {
			// The cluster agent asks runners for their load.
			t.listens = []corev1.ContainerPort{{ContainerPort: clusterAgentPort, Protocol: corev1.ProtocolTCP}}
		}
		if c.role != nodeAgent && !onHostNetwork {
			t.callers = siblings
		}
		switch b.settings.NetworkPolicy {
		case v1alpha1.NetworkPolicyKubernetes:
			policies = append(policies, kubernetesPolicy(t))
		case v1alpha1.NetworkPolicyCilium:
			policy, err := ciliumPolicy(t, b.settings.Site)
			if err != nil {
				return nil, err
			}
			policies = append(policies, policy)
		case v1alpha1.NetworkPolicyNone:
		}
	}
	return policies, nil
}

// kubernetesPolicy cannot name Datadog, the API server or the nodes, so it opens
// their ports to any address.
func kubernetesPolicy(t traffic) runtime.Object {
	on := func(protocol corev1.Protocol, numbers ...int32) (ports []networkingv1.NetworkPolicyPort) {
		for _, number := range numbers {
			ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))})
		}
		return ports
	}
	labelled := func(labels map[string]string) []networkingv1.NetworkPolicyPeer {
		if labels == nil {
			return nil
		}
		return []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{MatchLabels: labels}}}
	}
	spec := networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: t.selector},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Egress: []networkingv1.NetworkPolicyEgressRule{
			{Ports: append(on(corev1.ProtocolUDP, 53, 5353), on(corev1.ProtocolTCP, 53, 5353, 443, 6443)...)},
			{To: labelled(t.siblings), Ports: on(corev1.ProtocolTCP, clusterAgentPort)},
		},
	}
	if t.runsChecks {
		spec.Egress = append(spec.Egress,
			networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}},
			// Time, and then the kubelet, the controller manager and the scheduler.
			networkingv1.NetworkPolicyEgressRule{Ports: append(on(corev1.ProtocolUDP, 123), on(corev1.ProtocolTCP, 10250, 10257, 10259)...)})
	}
	if len(t.listens) > 0 {
		ingress := networkingv1.NetworkPolicyIngressRule{From: labelled(t.callers)}
		for _, port := range t.listens {
			ingress.Ports = append(ingress.Ports, on(port.Protocol, port.ContainerPort)...)
		}
		spec.Ingress = append(spec.Ingress, ingress)
	}
	return &networkingv1.NetworkPolicy{TypeMeta: metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"}, ObjectMeta: meta(t.name), Spec: spec}
}
