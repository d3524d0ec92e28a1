# If you take either object out of the source, or delete the bundle, the object that is
# marked to be kept stays in the clusters. "fleetwright explain cluster NAME" then lists it.
apiVersion: v1
kind: ConfigMap
metadata: {name: licence, namespace: default}
data:
  licence.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: activation
      annotations: {fleetwright.dev/keep: "true"}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: licence-settings}
    data: {seats: "10"}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: licence, namespace: default}
spec:
  clusterSelector: {}
  sources:
    - {kind: ConfigMap, name: licence}
  removal: {policy: Delete, deleteData: false}
