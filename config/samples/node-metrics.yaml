apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: sensors, namespace: default}
spec:
  clusterSelector: {}
  # Made-up readings, which need no hardware. docs/guides/node-metrics.md has real BMCs.
  nodes:
    - nodeSelector: {}
      inletTemp: {type: Fake, fetchInterval: 5s}
      deltaP: {type: Fake, fetchInterval: 5s}
