package datadog

import (
	"strconv"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// These are the few fields of Cilium's API that are used here.
type (
	ciliumNetworkPolicy struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Spec              ciliumSpec `json:"spec"`
	}
	ciliumSpec struct {
		EndpointSelector metav1.LabelSelector `json:"endpointSelector"`
		Ingress          []ciliumRule         `json:"ingress"`
		Egress           []ciliumRule         `json:"egress"`
	}
	ciliumRule struct {
		FromEndpoints []metav1.LabelSelector `json:"fromEndpoints,omitempty"`
		FromEntities  []string               `json:"fromEntities,omitempty"`
		ToEndpoints   []metav1.LabelSelector `json:"toEndpoints,omitempty"`
		ToEntities    []string               `json:"toEntities,omitempty"`
		ToFQDNs       []ciliumPattern        `json:"toFQDNs,omitempty"`
		ToPorts       []ciliumPorts          `json:"toPorts,omitempty"`
	}
	ciliumPorts struct {
		Ports []ciliumPort `json:"ports"`
		Rules *ciliumDNS   `json:"rules,omitempty"`
	}
	ciliumPort struct {
		Port     string          `json:"port"`
		Protocol corev1.Protocol `json:"protocol"`
	}
	ciliumDNS struct {
		DNS []ciliumPattern `json:"dns"`
	}
	ciliumPattern struct {
		MatchPattern string `json:"matchPattern"`
	}
)

func ciliumPolicy(t traffic, site string) (runtime.Object, error) {
	on := func(protocol corev1.Protocol, number int) []ciliumPorts {
		return []ciliumPorts{{Ports: []ciliumPort{{strconv.Itoa(number), protocol}}}}
	}
	// Names can be allowed only if lookups pass through Cilium.
	lookups := ciliumRule{
		ToEndpoints: []metav1.LabelSelector{
			{MatchLabels: map[string]string{"k8s:io.kubernetes.pod.namespace": "kube-system"}},
			{MatchLabels: map[string]string{"k8s:io.kubernetes.pod.namespace": "openshift-dns"}},
		},
		ToPorts: []ciliumPorts{{Ports: []ciliumPort{{"53", "ANY"}, {"5353", "ANY"}}, Rules: &ciliumDNS{[]ciliumPattern{{"*"}}}}},
	}
	spec := ciliumSpec{EndpointSelector: metav1.LabelSelector{MatchLabels: t.selector}, Egress: []ciliumRule{
		lookups,
		// A star does not match a dot.
		{ToFQDNs: []ciliumPattern{{"*." + site}, {"*.*." + site}, {"*.*.*." + site}}, ToPorts: on(corev1.ProtocolTCP, 443)},
		{ToEntities: []string{"kube-apiserver"}},
		{ToEndpoints: []metav1.LabelSelector{{MatchLabels: t.siblings}}, ToPorts: on(corev1.ProtocolTCP, clusterAgentPort)},
	}}
	if t.runsChecks {
		spec.Egress = append(spec.Egress, ciliumRule{ToEntities: []string{"cluster"}}, ciliumRule{ToEntities: []string{"world"}, ToPorts: on(corev1.ProtocolUDP, 123)})
	}
	// A rule that allows nothing is how Cilium is told to refuse all.
	var calls ciliumRule
	for _, port := range t.listens {
		calls.ToPorts = append(calls.ToPorts, on(port.Protocol, int(port.ContainerPort))...)
	}
	if t.callers != nil {
		calls.FromEndpoints = []metav1.LabelSelector{{MatchLabels: t.callers}}
	} else if len(t.listens) > 0 {
		calls.FromEntities = []string{"cluster"}
	}
	spec.Ingress = []ciliumRule{calls}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&ciliumNetworkPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: "cilium.io/v2", Kind: "CiliumNetworkPolicy"}, ObjectMeta: meta(t.name), Spec: spec,
	})
	return &unstructured.Unstructured{Object: content}, errors.WithStack(err)
}
