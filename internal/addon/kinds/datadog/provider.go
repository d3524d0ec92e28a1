package datadog

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// providerOf returns "" for none. OpenShift comes first, since it runs on the
// other two's clouds.
func providerOf(setting v1alpha1.Provider, nodes []*corev1.Node) v1alpha1.Provider {
	labelled := func(prefix string) bool {
		for _, node := range nodes {
			for key := range node.Labels {
				if strings.HasPrefix(key, prefix) {
					return true
				}
			}
		}
		return false
	}
	switch {
	case setting == v1alpha1.ProviderNone:
	case setting != v1alpha1.ProviderAuto:
		return setting
	case labelled("node.openshift.io/os_id"):
		return v1alpha1.ProviderOpenShift
	case labelled("eks.amazonaws.com/"), labelled("alpha.eksctl.io/"):
		return v1alpha1.ProviderEKS
	case labelled("kubernetes.azure.com/"):
		return v1alpha1.ProviderAKS
	}
	return ""
}

const endpointURL = "https://%%host%%:%%port%%"

func (b *build) configureProvider() {
	apiServer := service{Namespace: "default", Name: "kubernetes"}
	switch b.provider {
	case v1alpha1.ProviderEKS:
		eks := func(path string) instance {
			return instance{URL: endpointURL + path, CA: "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt", Headers: map[string]string{"accept": "*/*"}}
		}
		b.watchControlPlane("kube_apiserver_metrics", apiServer, instance{URL: endpointURL + "/metrics"})
		b.watchControlPlane("kube_controller_manager", apiServer, eks("/apis/metrics.eks.amazonaws.com/v1/kcm/container/metrics"))
		b.watchControlPlane("kube_scheduler", apiServer, eks("/apis/metrics.eks.amazonaws.com/v1/ksh/container/metrics"))
		if *b.features.ClusterChecks.Enabled {
			b.clusterCheckRunner().allow("get", "metrics.eks.amazonaws.com", "kcm/metrics ksh/metrics")
		}
	case v1alpha1.ProviderAKS:
		b.cluster.env.enable("DD_ADMISSION_CONTROLLER_ADD_AKS_SELECTORS")
	case v1alpha1.ProviderOpenShift:
		// Host paths are refused without the first, and unreadable without the second.
		b.node.allow("use", "security.openshift.io", "securitycontextconstraints", "privileged")
		b.node.pod.SecurityContext.SELinuxOptions = &corev1.SELinuxOptions{User: "system_u", Role: "system_r", Type: "spc_t", Level: "s0"}
		unverified := instance{URL: endpointURL + "/metrics", Verify: new(false)}
		apiServer.Resolve = "ip"
		b.watchControlPlane("kube_apiserver_metrics", apiServer, instance{URL: endpointURL + "/metrics"})
		b.watchControlPlane("kube_controller_manager", service{"openshift-kube-controller-manager", "kube-controller-manager", "ip"}, unverified)
		b.watchControlPlane("kube_scheduler", service{"openshift-kube-scheduler", "scheduler", "ip"}, unverified)
	default:
	}
}

// watchControlPlane adds a cluster check for each endpoint of a Service, if
// cluster checks are on.
func (b *build) watchControlPlane(name string, target service, scrape instance) {
	if scrape.BearerToken = true; *b.features.ClusterChecks.Enabled {
		b.cluster.addCheck(name, ".yaml", check{Endpoints: []endpointsMatch{{target}}, ClusterCheck: true, Instances: []instance{scrape}})
	}
}

// clusterCheckRunner returns the component to which cluster checks are handed.
func (b *build) clusterCheckRunner() *component {
	if b.wanted.has(runner) {
		return b.runner
	}
	return b.node
}
