kind: NodeAgent
spec:
  datadog:
    apiKey: {name: keys, key: api}
    clusterAgentToken: {name: keys, key: token}
    version: 7.81.1-jmx
    site: datadoghq.eu
    tags: ["cluster:{{ .Cluster.Name }}", team:platform]
    kubeletTLSVerify: false
    networkPolicy: Kubernetes
    features:
      logs: {enabled: true, containerCollectAll: true}
      apm: {hostPort: true}
      dogstatsd: {hostPort: true, originDetection: true}
      liveProcesses: {enabled: true}
      clusterChecks: {runners: true}
      kubeStateMetricsCore: {collectSecrets: true}
      otlp: {enabled: true, hostPort: false}
      prometheusScrape: {enabled: true, serviceEndpoints: true, checks: "- configurations: [{send_histograms_buckets: true}]"}
      networkMonitoring: {enabled: true, kernelHeaders: true}
      gpu: {enabled: true, privileged: true}
    nodeAgent:
      registry: registry.example.com/datadog
      pullSecrets: [{name: keys}]
      checks: {redisdb: "{ad_identifiers: [redis], instances: [{host: '%%host%%'}]}"}
      override: {spec: {containers: [{name: trace-agent, env: [{name: DD_APM_RECEIVER_SOCKET, value: /var/run/datadog/other.socket}]}]}}
    clusterAgent:
      replicas: 2
      checks: {http_check: "{cluster_check: true, instances: [{name: web, url: 'http://web.example.com'}]}"}
    clusterChecksRunner:
      image: registry.example.com/runner:custom
      updateStrategy: {type: Recreate}
      override: {metadata: {labels: {team: platform}}}
secrets: {keys: {api: key, token: tttttttttttttttttttttttttttttttt, .dockerconfigjson: '{}'}}
