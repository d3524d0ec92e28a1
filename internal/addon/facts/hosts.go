// Package facts finds what the hub knows of a cluster's nodes: their Machines and their Metal3 hosts.
package facts

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/addon"
)

// Machines returns a cluster's by the Node's name. It reorders its argument.
func Machines(machines []clusterv1.Machine) map[string]*clusterv1.Machine {
	// A Node's name can pass from a Machine that is going to its successor.
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	byNode := map[string]*clusterv1.Machine{}
	for i := range machines {
		byNode[machines[i].Status.NodeRef.Name] = &machines[i]
	}
	return byNode
}

// consumer is the infrastructure Machine that has a host.
type consumer struct{ kind, name string }

// BareMetalHosts are those of one namespace.
type BareMetalHosts map[consumer]addon.Host

// List returns none on a hub without Metal3.
func List(ctx context.Context, live client.Reader, namespace string) (BareMetalHosts, error) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("metal3.io/v1alpha1")
	list.SetKind("BareMetalHostList")
	if err := live.List(ctx, list, client.InNamespace(namespace)); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, errors.Wrap(err, "listing BareMetalHosts")
	}
	hosts := BareMetalHosts{}
	for _, host := range list.Items {
		text := func(section, name string) string {
			value, _, _ := unstructured.NestedString(host.Object, "spec", section, name)
			return value
		}
		if theirs := text("consumerRef", "namespace"); text("consumerRef", "name") != "" && (theirs == "" || theirs == namespace) {
			insecure, _, _ := unstructured.NestedBool(host.Object, "spec", "bmc", "disableCertificateVerification")
			hosts[consumer{text("consumerRef", "kind"), text("consumerRef", "name")}] = addon.Host{
				Address: text("bmc", "address"), CredentialsName: text("bmc", "credentialsName"), SkipsVerification: insecure,
			}
		}
	}
	return hosts, nil
}

// ByNode takes what Machines returns.
func (h BareMetalHosts) ByNode(machines map[string]*clusterv1.Machine) map[string]addon.Host {
	byNode := map[string]addon.Host{}
	for node, machine := range machines {
		byNode[node] = h[consumer{machine.Spec.InfrastructureRef.Kind, machine.Spec.InfrastructureRef.Name}]
	}
	return byNode
}
