package datadog

// This file has the features that need the cluster agent.

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// check is the part of a check's config that is used here.
type check struct {
	Identifiers  []string         `json:"ad_identifiers,omitempty"`
	Endpoints    []endpointsMatch `json:"advanced_ad_identifiers,omitempty"`
	ClusterCheck bool             `json:"cluster_check"`
	InitConfig   struct{}         `json:"init_config"`
	Instances    []instance       `json:"instances"`
}

type endpointsMatch struct {
	Service service `json:"kube_endpoints"`
}

type service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Resolve   string `json:"resolve,omitempty"`
}

type instance struct {
	SkipLeaderElection bool              `json:"skip_leader_election,omitempty"`
	Collectors         []string          `json:"collectors,omitempty"`
	URL                string            `json:"prometheus_url,omitempty"`
	BearerToken        bool              `json:"bearer_token_auth,omitempty"`
	CA                 string            `json:"tls_ca_cert,omitempty"`
	Verify             *bool             `json:"ssl_verify,omitempty"`
	Headers            map[string]string `json:"extra_headers,omitempty"`
}

func (c *component) addCheck(name, suffix string, config check) {
	text, _ := yaml.Marshal(config) // Strings and flags always encode.
	c.checks[name] = checkFile{name + suffix, string(text)}
}

// collector returns the component that runs the checks of the whole cluster.
func (b *build) collector() *component {
	if b.wanted.has(runner) {
		return b.runner
	}
	return b.cluster
}

func clusterChecks(b *build) {
	b.cluster.env.enable("DD_CLUSTER_CHECKS_ENABLED")
	b.cluster.env.set("DD_EXTRA_CONFIG_PROVIDERS", "kube_services kube_endpoints")
	b.cluster.env.set("DD_EXTRA_LISTENERS", "kube_services kube_endpoints")
	providers := "clusterchecks endpointschecks"
	if b.wanted.has(runner) {
		providers = "endpointschecks"
	}
	b.node.main().env.set("DD_EXTRA_CONFIG_PROVIDERS", providers)
}

// kinds are resources of one API group, separated by spaces.
type kinds struct{ group, resources string }

func kubeStateMetrics(b *build) {
	collected := []kinds{
		{"", "configmaps endpoints limitranges namespaces nodes persistentvolumeclaims persistentvolumes pods replicationcontrollers resourcequotas services"},
		{"apps", "daemonsets deployments replicasets statefulsets"},
		{"autoscaling", "horizontalpodautoscalers"},
		{"batch", "cronjobs jobs"},
		{"networking.k8s.io", "ingresses"},
		{"policy", "poddisruptionbudgets"},
		{"storage.k8s.io", "storageclasses volumeattachments"},
	}
	if b.features.KubeStateMetricsCore.CollectSecrets {
		collected = append(collected, kinds{"", "secrets"})
	}
	onRunners := b.wanted.has(runner)
	config := instance{SkipLeaderElection: onRunners}
	for _, k := range collected {
		b.collector().allow("list watch", k.group, k.resources)
		config.Collectors = append(config.Collectors, strings.Fields(k.resources)...)
	}
	b.cluster.addCheck("kubernetes_state_core", ".yaml.default", check{ClusterCheck: onRunners, Instances: []instance{config}})
	b.cluster.env.enable("DD_KUBE_STATE_METRICS_CORE_ENABLED")
	b.cluster.env.set("DD_KUBE_STATE_METRICS_CORE_CONFIGMAP_NAME", checksName(clusterAgent, b.slot))
	b.node.main().env.set("DD_IGNORE_AUTOCONF", "kubernetes_state")
}

func orchestratorExplorer(b *build) {
	for _, c := range []*container{b.node.main(), b.cluster.main(), b.runner.main()} {
		c.env.enable("DD_ORCHESTRATOR_EXPLORER_ENABLED", "DD_ORCHESTRATOR_EXPLORER_CONTAINER_SCRUBBING_ENABLED")
	}
	for _, k := range []kinds{
		{"", "limitranges namespaces nodes persistentvolumeclaims persistentvolumes pods serviceaccounts services"},
		{"apiextensions.k8s.io", "customresourcedefinitions"},
		{"apps", "daemonsets deployments replicasets statefulsets"},
		{"autoscaling", "horizontalpodautoscalers"},
		{"autoscaling.k8s.io", "verticalpodautoscalers"},
		{"batch", "cronjobs jobs"},
		{"discovery.k8s.io", "endpointslices"},
		{"networking.k8s.io", "ingresses networkpolicies"},
		{"policy", "poddisruptionbudgets"},
		{"rbac.authorization.k8s.io", "clusterrolebindings clusterroles rolebindings roles"},
		{"storage.k8s.io", "storageclasses"},
	} {
		b.collector().allow("list watch", k.group, k.resources)
	}
	onRunners := b.wanted.has(runner)
	b.cluster.addCheck("orchestrator", ".yaml", check{
		Identifiers: []string{"_kube_orchestrator"}, ClusterCheck: onRunners, Instances: []instance{{SkipLeaderElection: onRunners}},
	})
}

func events(b *build) {
	b.cluster.env.enable("DD_COLLECT_KUBERNETES_EVENTS")
	// Either ConfigMap, by the agent's version, records the last event seen.
	b.cluster.rules = append(b.cluster.rules, objects.PolicyRule("get update", "", "configmaps", names.Token(b.slot), "datadogtoken"))
}
