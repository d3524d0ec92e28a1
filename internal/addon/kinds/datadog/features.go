package datadog

import "github.com/fleetwright/fleetwright/api/v1alpha1"

// feature is one thing that the agent can collect.
type feature struct {
	// name is its field in the API.
	name        string
	setting     *v1alpha1.Feature
	onByDefault bool
	// needs are the components that must run for it.
	needs role
	// configure adds what it takes to those components.
	configure func(*build)
	// off is the variable that stops what the agent would otherwise do unasked.
	off string
}

func (f feature) enabled() bool { return f.setting.Enabled != nil && *f.setting.Enabled }

// features lists them all. The order is that of the rendered pods, so changing
// it restarts every agent.
func features(f *v1alpha1.DatadogFeatures) []feature {
	checks := nodeAgent | clusterAgent
	if f.ClusterChecks.Runners {
		checks |= runner
	}
	return []feature{
		{name: "logs", setting: &f.Logs.Feature, needs: nodeAgent, configure: logs},
		{name: "apm", setting: &f.APM.Feature, onByDefault: true, needs: nodeAgent, configure: apm, off: "DD_APM_ENABLED"},
		{name: "dogstatsd", setting: &f.DogStatsD.Feature, onByDefault: true, needs: nodeAgent, configure: dogStatsD, off: "DD_USE_DOGSTATSD"},
		{name: "liveContainers", setting: &f.LiveContainers, onByDefault: true, needs: nodeAgent, configure: liveContainers, off: "DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED"},
		{name: "liveProcesses", setting: &f.LiveProcesses, needs: nodeAgent, configure: liveProcesses},
		{name: "clusterChecks", setting: &f.ClusterChecks.Feature, onByDefault: true, needs: checks, configure: clusterChecks},
		{name: "kubeStateMetricsCore", setting: &f.KubeStateMetricsCore.Feature, onByDefault: true, needs: nodeAgent | clusterAgent, configure: kubeStateMetrics},
		{name: "orchestratorExplorer", setting: &f.OrchestratorExplorer, onByDefault: true, needs: nodeAgent | clusterAgent, configure: orchestratorExplorer, off: "DD_ORCHESTRATOR_EXPLORER_ENABLED"},
		{name: "events", setting: &f.Events, onByDefault: true, needs: clusterAgent, configure: events},
		{name: "otlp", setting: &f.OTLP.Feature, needs: nodeAgent, configure: otlp},
		{name: "prometheusScrape", setting: &f.PrometheusScrape.Feature, needs: nodeAgent, configure: prometheusScrape},
		{name: "networkMonitoring", setting: &f.NetworkMonitoring.Feature, needs: nodeAgent, configure: networkMonitoring},
		{name: "gpu", setting: &f.GPU.Feature, needs: nodeAgent, configure: gpu},
	}
}
