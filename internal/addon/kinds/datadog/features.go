package datadog

import "github.com/fleetwright/fleetwright/api/v1alpha1"

// feature is one thing that the agent can collect.
type feature struct {
	// name is the feature's field in the API.
	name        string
	setting     *v1alpha1.Feature
	onByDefault bool
	// needs are the components that must run for the feature.
	needs role
	// configure adds the feature to those components.
	configure func(*builder)
	// disableVariable is set to false if the feature is off. It is for features that the agent enables by itself.
	disableVariable string
}

func (f feature) enabled() bool { return f.setting.Enabled != nil && *f.setting.Enabled }

// features lists all features. Their order decides the order of variables and volumes in the
// rendered pods, so changing it restarts every agent.
func features(f *v1alpha1.DatadogFeatures) []feature {
	clusterCheckRoles := nodeAgent | clusterAgent
	if f.ClusterChecks.Runners {
		clusterCheckRoles |= checksRunner
	}

	return []feature{
		{name: "logs", setting: &f.Logs.Feature, needs: nodeAgent, configure: configureLogs},
		{
			name:            "apm",
			setting:         &f.APM.Feature,
			onByDefault:     true,
			needs:           nodeAgent,
			configure:       configureAPM,
			disableVariable: "DD_APM_ENABLED",
		},
		{
			name:            "dogstatsd",
			setting:         &f.DogStatsD.Feature,
			onByDefault:     true,
			needs:           nodeAgent,
			configure:       configureDogStatsD,
			disableVariable: "DD_USE_DOGSTATSD",
		},
		{
			name:            "liveContainers",
			setting:         &f.LiveContainers,
			onByDefault:     true,
			needs:           nodeAgent,
			configure:       configureLiveContainers,
			disableVariable: "DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED",
		},
		{name: "liveProcesses", setting: &f.LiveProcesses, needs: nodeAgent, configure: configureLiveProcesses},
		{
			name:        "clusterChecks",
			setting:     &f.ClusterChecks.Feature,
			onByDefault: true,
			needs:       clusterCheckRoles,
			configure:   configureClusterChecks,
		},
		{
			name:        "kubeStateMetricsCore",
			setting:     &f.KubeStateMetricsCore.Feature,
			onByDefault: true,
			needs:       nodeAgent | clusterAgent,
			configure:   configureKubeStateMetrics,
		},
		{
			name:            "orchestratorExplorer",
			setting:         &f.OrchestratorExplorer,
			onByDefault:     true,
			needs:           nodeAgent | clusterAgent,
			configure:       configureOrchestratorExplorer,
			disableVariable: "DD_ORCHESTRATOR_EXPLORER_ENABLED",
		},
		{name: "events", setting: &f.Events, onByDefault: true, needs: clusterAgent, configure: configureEvents},
		{name: "otlp", setting: &f.OTLP.Feature, needs: nodeAgent, configure: configureOTLP},
		{
			name:      "prometheusScrape",
			setting:   &f.PrometheusScrape.Feature,
			needs:     nodeAgent,
			configure: configurePrometheusScrape,
		},
		{
			name:      "networkMonitoring",
			setting:   &f.NetworkMonitoring.Feature,
			needs:     nodeAgent,
			configure: configureNetworkMonitoring,
		},
		{name: "gpu", setting: &f.GPU.Feature, needs: nodeAgent, configure: configureGPU},
	}
}
