package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/kubeversion"
)

// checkRequirements says what the hub lacks. Without this check, the controllers would only time out.
func checkRequirements(ctx context.Context, config *rest.Config) error {
	hub, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return errors.Wrap(err, "connecting to the management cluster")
	}
	if err := checkKubernetes(ctx, hub); err != nil {
		return err
	}
	if err := checkClusterAPI(hub); err != nil {
		return err
	}

	missing, err := missingKinds(hub, v1alpha1.GroupVersion, "ClusterAddon")
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return errors.Errorf("the management cluster does not serve %s: install Fleetwright's CRDs", v1alpha1.GroupVersion)
	}
	return nil
}

func checkKubernetes(ctx context.Context, hub discovery.DiscoveryInterface) error {
	found, err := kubeversion.Read(ctx, hub.RESTClient())
	if err != nil {
		return errors.Wrap(err, "reading the management cluster's version")
	}
	if found.OlderThan(kubeversion.OldestHub) {
		return errors.Errorf("the management cluster runs Kubernetes %s, and Fleetwright needs %s or later: upgrade the management cluster",
			found, kubeversion.OldestHub)
	}
	return nil
}

// checkClusterAPI checks which API versions are served, since only clusterctl records the release's number.
func checkClusterAPI(hub discovery.DiscoveryInterface) error {
	api := clusterv1.GroupVersion
	missing, err := missingKinds(hub, api, "Cluster", "Machine", "MachineHealthCheck")
	if err != nil {
		return err
	}
	if len(missing) == 0 {
		return nil
	}

	served, err := servedVersions(hub, api.Group)
	if err != nil {
		return err
	}
	needs := fmt.Sprintf("Fleetwright needs %s, from Cluster API %s or later", api, kubeversion.OldestClusterAPI)
	switch {
	case len(served) == 0:
		return errors.Errorf("the management cluster has no Cluster API, and %s: install it with clusterctl init", needs)
	case slices.Contains(served, api.Version):
		return errors.Errorf("the management cluster does not serve %s at %s, and %s: finish installing or upgrading Cluster API",
			strings.Join(missing, ", "), api.Version, needs)
	}
	return errors.Errorf("the management cluster's Cluster API serves only %s, and %s: upgrade it with clusterctl upgrade",
		strings.Join(served, ", "), needs)
}

// missingKinds returns the given kinds that the hub does not serve in an API version.
func missingKinds(hub discovery.DiscoveryInterface, api schema.GroupVersion, kinds ...string) ([]string, error) {
	list, err := hub.ServerResourcesForGroupVersion(api.String())
	if apierrors.IsNotFound(err) {
		return kinds, nil
	}
	if err != nil {
		return nil, errors.Wrapf(err, "asking the management cluster for %s", api)
	}
	return slices.DeleteFunc(kinds, func(kind string) bool {
		return slices.ContainsFunc(list.APIResources, func(resource metav1.APIResource) bool { return resource.Kind == kind })
	}), nil
}

// servedVersions returns the versions of an API group that the hub serves.
func servedVersions(hub discovery.DiscoveryInterface, groupName string) ([]string, error) {
	list, err := hub.ServerGroups()
	if err != nil {
		return nil, errors.Wrap(err, "asking the management cluster for its APIs")
	}

	var served []string
	for _, group := range list.Groups {
		if group.Name != groupName {
			continue
		}
		for _, version := range group.Versions {
			served = append(served, version.Version)
		}
	}
	return served, nil
}
