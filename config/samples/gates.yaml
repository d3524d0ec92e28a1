apiVersion: v1
kind: ConfigMap
metadata: {name: training, namespace: default}
data:
  training.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: training}
    data: {checkpointInterval: 10m}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: training, namespace: default}
spec:
  # Label a Cluster once it has the Prometheus below, and the Secret ticket-hook exists.
  clusterSelector: {matchLabels: {training: "true"}}
  sources:
    - {kind: ConfigMap, name: training}
  rollout:
    settle: 2m
    onFailure: Rollback
    waves:
      - {name: canary, clusterSelector: {matchLabels: {env: staging}}, soak: 30m}
    gates:
      - name: errors
        prometheus:
          service: {namespace: monitoring, name: prometheus, port: 9090}
          query: sum(rate(training_failures_total[1m]))
          max: "0.01"
          delay: 1m
      - name: smoke
        job:
          spec:
            activeDeadlineSeconds: 300
            template:
              spec:
                containers: [{name: test, image: registry.example.com/smoke:1}]
      - name: kernel
        observeOnly: true
        nodeConditions: [KernelDeadlock, ReadonlyFilesystem]
      - name: change-ticket
        webhook: {secretRef: {name: ticket-hook}}
