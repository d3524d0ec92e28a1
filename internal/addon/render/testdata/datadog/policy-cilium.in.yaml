kind: NodeAgent
spec:
  datadog:
    apiKey: {name: keys, key: api}
    networkPolicy: Cilium
    features:
      apm: {enabled: false}
      dogstatsd: {enabled: true}
      liveContainers: {enabled: false}
      clusterChecks: {enabled: true}
      kubeStateMetricsCore: {enabled: false}
      orchestratorExplorer: {enabled: false}
      events: {enabled: false}
secrets: {keys: {api: key}}
