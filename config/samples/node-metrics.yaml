apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: sensors, namespace: default}
spec:
  clusterSelector: {}
  # Fake readings, which need no hardware. docs/guides/node-metrics.md shows how to read real BMCs.
  nodes:
    - nodeSelector: {}
      inletTemp: {type: Fake, fetchInterval: 5s}
      deltaP: {type: Fake, fetchInterval: 5s}
