apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: manager}
spec:
  maxUnavailable: 1
  # An unhealthy replica must not block the drain of its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: fleetwright}
