kind: NodeAgent
spec:
  datadog:
    apiKey: {name: keys, key: api}
    features:
      apm: {enabled: false}
      dogstatsd: {enabled: false}
      liveContainers: {enabled: false}
      clusterChecks: {enabled: false}
      kubeStateMetricsCore: {enabled: false}
      orchestratorExplorer: {enabled: false}
      events: {enabled: true}
secrets: {keys: {api: key}}
