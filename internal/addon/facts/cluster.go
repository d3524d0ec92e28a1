package facts

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// InputsOf returns all that a render can read of a Cluster, besides its name. The result shares
// its maps and lists with the Cluster.
func InputsOf(cluster *clusterv1.Cluster) *v1alpha1.ClusterInputs {
	annotations := cluster.Annotations
	if _, hasCopy := annotations[corev1.LastAppliedConfigAnnotation]; hasCopy {
		annotations = maps.Clone(annotations)
		delete(annotations, corev1.LastAppliedConfigAnnotation)
	}
	spec := &cluster.Spec
	return &v1alpha1.ClusterInputs{
		Labels:        cluster.Labels,
		Annotations:   annotations,
		Version:       spec.Topology.Version,
		Host:          spec.ControlPlaneEndpoint.Host,
		Port:          spec.ControlPlaneEndpoint.Port,
		PodCIDRs:      spec.ClusterNetwork.Pods.CIDRBlocks,
		ServiceCIDRs:  spec.ClusterNetwork.Services.CIDRBlocks,
		ServiceDomain: spec.ClusterNetwork.ServiceDomain,
		Variables:     variablesAsText(spec.Topology.Variables),
	}
}

func variablesAsText(variables []clusterv1.ClusterVariable) map[string]string {
	if len(variables) == 0 {
		return nil
	}
	texts := map[string]string{}
	for _, variable := range variables {
		texts[variable.Name] = string(variable.Value.Raw)
	}
	return texts
}

// WithInputs returns the Cluster as it was when the inputs were taken, or as it is for nil.
func WithInputs(cluster *clusterv1.Cluster, inputs *v1alpha1.ClusterInputs) *clusterv1.Cluster {
	if inputs == nil {
		return cluster
	}
	earlier := *cluster
	earlier.Labels = inputs.Labels
	earlier.Annotations = inputs.Annotations
	earlier.Spec.Topology.Version = inputs.Version
	earlier.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: inputs.Host, Port: inputs.Port}
	earlier.Spec.ClusterNetwork.Pods.CIDRBlocks = inputs.PodCIDRs
	earlier.Spec.ClusterNetwork.Services.CIDRBlocks = inputs.ServiceCIDRs
	earlier.Spec.ClusterNetwork.ServiceDomain = inputs.ServiceDomain
	earlier.Spec.Topology.Variables = nil
	for name, text := range inputs.Variables {
		variable := clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(text)}}
		earlier.Spec.Topology.Variables = append(earlier.Spec.Topology.Variables, variable)
	}
	return &earlier
}
