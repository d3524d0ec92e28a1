// Package metal3 finds and marks the BareMetalHost of a Machine. It looks only in the
// Machine's namespace, as Metal3's provider does, so no tenant reaches another tenant's host.
package metal3

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

const (
	// unhealthyAnnotation, with any value, keeps Metal3's provider from choosing a host.
	unhealthyAnnotation = "capm3.metal3.io/unhealthy"
	providerIDPrefix    = "metal3://"
	machineKind         = "Metal3Machine"
)

var groupVersion = schema.GroupVersion{Group: "metal3.io", Version: "v1alpha1"}

// Find returns a Machine's BareMetalHost, or nil if the Machine has no such host.
func Find(ctx context.Context, live client.Reader, machine *clusterv1.Machine) (*hostrecord.BareMetalHost, error) {
	isMetal3Machine := strings.HasPrefix(machine.Spec.ProviderID, providerIDPrefix) || machine.Spec.InfrastructureRef.Kind == machineKind
	if !isMetal3Machine {
		return nil, nil
	}

	hosts := &unstructured.UnstructuredList{}
	hosts.SetGroupVersionKind(groupVersion.WithKind("BareMetalHostList"))
	if err := live.List(ctx, hosts, client.InNamespace(machine.Namespace)); err != nil {
		return nil, errors.Wrap(ignoreMissing(err), "listing BareMetalHosts")
	}
	for i := range hosts.Items {
		host := &hosts.Items[i]
		if !isHostOf(host, machine) {
			continue
		}
		online, hasOnline, _ := unstructured.NestedBool(host.Object, "spec", "online")
		disablePowerOff, _, _ := unstructured.NestedBool(host.Object, "spec", "disablePowerOff")
		return &hostrecord.BareMetalHost{
			Name:            host.GetName(),
			Offline:         hasOnline && !online,
			DisablePowerOff: disablePowerOff,
		}, nil
	}
	return nil, nil
}

// isHostOf matches by the host's consumer, or by either form of Metal3's provider ID.
func isHostOf(host *unstructured.Unstructured, machine *clusterv1.Machine) bool {
	consumerKind, _, _ := unstructured.NestedString(host.Object, "spec", "consumerRef", "kind")
	consumerName, _, _ := unstructured.NestedString(host.Object, "spec", "consumerRef", "name")
	infrastructure := machine.Spec.InfrastructureRef
	if consumerKind == infrastructure.Kind && consumerName == infrastructure.Name {
		return true
	}

	hostID := hostrecord.FromProviderID(machine.Spec.ProviderID)
	matchesName := hostID == providerIDPrefix+host.GetNamespace()+"/"+host.GetName()
	matchesUID := hostID == providerIDPrefix+string(host.GetUID())
	return matchesName || matchesUID
}

// SetUnhealthy marks a host as unhealthy, or removes Fleetwright's mark. Somebody else's mark stays as it is.
func SetUnhealthy(ctx context.Context, hub client.Client, live client.Reader, key client.ObjectKey, unhealthy bool) error {
	host := &unstructured.Unstructured{}
	host.SetGroupVersionKind(groupVersion.WithKind("BareMetalHost"))
	if err := live.Get(ctx, key, host); err != nil {
		return errors.Wrapf(ignoreMissing(err), "reading BareMetalHost %s", key.Name)
	}

	patch := reconcile.OptimisticPatch(host)
	annotations := host.GetAnnotations()
	markedBy, isMarked := annotations[unhealthyAnnotation]
	switch {
	case unhealthy && !isMarked:
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[unhealthyAnnotation] = v1alpha1.ClaimPauseValue
	case !unhealthy && markedBy == v1alpha1.ClaimPauseValue:
		delete(annotations, unhealthyAnnotation)
	default:
		return nil
	}
	host.SetAnnotations(annotations)
	err := hub.Patch(ctx, host, patch)
	return errors.Wrapf(err, "annotating BareMetalHost %s", key.Name)
}

// ignoreMissing drops the error for a host that does not exist, and for a hub without Metal3.
func ignoreMissing(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
