# A cluster is Ready only once NVIDIA's operator, which another add-on installs, reports the policy ready.
apiVersion: v1
kind: ConfigMap
metadata: {name: gpu-policy, namespace: default}
data:
  policy.yaml: |
    apiVersion: nvidia.com/v1
    kind: ClusterPolicy
    metadata: {name: cluster-policy}
    # Put your whole policy here.
    spec:
      driver: {enabled: true}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: gpu-policy, namespace: default}
spec:
  clusterSelector:
    matchLabels: {gpu-operator: installed}
  sources:
    - {kind: ConfigMap, name: gpu-policy}
  healthChecks:
    - apiVersion: nvidia.com/v1
      kind: ClusterPolicy
      current: "has(status.state) && status.state == 'ready'"
