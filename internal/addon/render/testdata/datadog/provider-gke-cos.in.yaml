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
      events: {enabled: false}
secrets: {keys: {api: key}}
nodes:
  ubuntu: {gpu: "true"}
  cos: {gpu: "true", cloud.google.com/gke-os-distribution: cos}
  cos-without-gpu: {cloud.google.com/gke-os-distribution: cos}
profiles:
  - {name: gpu, nodeSelector: {matchLabels: {gpu: "true"}}, features: {gpu: {enabled: true}}}
