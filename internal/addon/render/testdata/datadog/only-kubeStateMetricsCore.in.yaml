kind: NodeAgent
spec:
  datadog:
    apiKey: {name: keys, key: api}
    features:
      apm: {enabled: false}
      dogstatsd: {enabled: false}
      liveContainers: {enabled: false}
      clusterChecks: {enabled: false}
      kubeStateMetricsCore: {enabled: true}
      orchestratorExplorer: {enabled: false}
      events: {enabled: false}
secrets: {keys: {api: key}}
