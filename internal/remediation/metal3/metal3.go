// Package metal3 finds and marks the BareMetalHost of a Machine. It looks only in the
// Machine's namespace, as Metal3's provider does, so no tenant reaches another's host.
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

// unhealthyAnnotation, with any value, keeps Metal3's provider from choosing a host.
const unhealthyAnnotation = "capm3.metal3.io/unhealthy"

const (
	providerIDPrefix = "metal3://"
	machineKind      = "Metal3Machine"
)

var version = schema.GroupVersion{Group: "metal3.io", Version: "v1alpha1"}

// Find returns a Machine's host, or nil if it has none of Metal3's.
func Find(ctx context.Context, live client.Reader, machine *clusterv1.Machine) (*hostrecord.BareMetalHost, error) {
	if !strings.HasPrefix(machine.Spec.ProviderID, providerIDPrefix) && machine.Spec.InfrastructureRef.Kind != machineKind {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(version.WithKind("BareMetalHostList"))
	if err := live.List(ctx, list, client.InNamespace(machine.Namespace)); err != nil {
		return nil, errors.Wrap(ignoreAbsence(err), "listing BareMetalHosts")
	}
	for i := range list.Items {
		if host := &list.Items[i]; isHostOf(host, machine) {
			online, isSet, _ := unstructured.NestedBool(host.Object, "spec", "online")
			disablePowerOff, _, _ := unstructured.NestedBool(host.Object, "spec", "disablePowerOff")
			return &hostrecord.BareMetalHost{Name: host.GetName(), Offline: isSet && !online, DisablePowerOff: disablePowerOff}, nil
		}
	}
	return nil, nil
}

// isHostOf goes by the host's consumer, or by either form of Metal3's provider ID.
func isHostOf(host *unstructured.Unstructured, machine *clusterv1.Machine) bool {
	consumerKind, _, _ := unstructured.NestedString(host.Object, "spec", "consumerRef", "kind")
	consumerName, _, _ := unstructured.NestedString(host.Object, "spec", "consumerRef", "name")
	infrastructure := machine.Spec.InfrastructureRef
	if consumerKind == infrastructure.Kind && consumerName == infrastructure.Name {
		return true
	}
	id := hostrecord.FromProviderID(machine.Spec.ProviderID)
	return id == providerIDPrefix+host.GetNamespace()+"/"+host.GetName() || id == providerIDPrefix+string(host.GetUID())
}

// SetUnhealthy marks a host, or takes our mark off. Somebody else's mark stays as it is.
func SetUnhealthy(ctx context.Context, hub client.Client, live client.Reader, key client.ObjectKey, unhealthy bool) error {
	host := &unstructured.Unstructured{}
	host.SetGroupVersionKind(version.WithKind("BareMetalHost"))
	if err := live.Get(ctx, key, host); err != nil {
		return errors.Wrapf(ignoreAbsence(err), "reading BareMetalHost %s", key.Name)
	}
	patch, annotations := reconcile.OptimisticPatch(host), host.GetAnnotations()
	switch value, marked := annotations[unhealthyAnnotation]; {
	case unhealthy && !marked:
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[unhealthyAnnotation] = v1alpha1.ClaimPauseValue
	case !unhealthy && value == v1alpha1.ClaimPauseValue:
		delete(annotations, unhealthyAnnotation)
	default:
		return nil
	}
	host.SetAnnotations(annotations)
	return errors.Wrapf(hub.Patch(ctx, host, patch), "annotating BareMetalHost %s", key.Name)
}

func ignoreAbsence(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
