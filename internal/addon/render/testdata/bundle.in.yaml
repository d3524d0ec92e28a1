kind: ManifestBundle
clusterLabels: {region: north}
secrets:
  pull: {.dockerconfigjson: "{}"}
spec:
  template: true
  sources: [{kind: ConfigMap, name: plain}]
  images:
    mirrors: [{from: docker.io, to: mirror.example.com}]
    pullSecrets: [{name: pull}]
  overrides:
    - clusterSelector: {matchLabels: {region: north}}
      patch: {sources: [{kind: ConfigMap, name: plain}, {kind: Secret, name: north}]}
sources:
  plain: |
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: "report-{{ .Cluster.Name }}", namespace: tools, uid: exported, resourceVersion: "7"}
    spec:
      jobTemplate: {spec: {template: {spec: {containers: [{name: report, image: busybox}]}}}}
    status: {active: []}
  north: |
    apiVersion: v1
    kind: Secret
    metadata: {name: regional}
    stringData: {region: "{{ .Cluster.Labels.region }}"}
