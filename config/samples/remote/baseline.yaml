# Replace the three addresses with your own, and create the Secrets git-login and release-keys.
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: baseline, namespace: default}
spec:
  clusterSelector: {}
  sources:
    - kind: HTTP
      url: https://downloads.example.com/v0.8.0/components.yaml
    - kind: OCI
      url: oci://registry.example.com/platform/base
      version: 2.x
      verify: {secretRef: {name: release-keys}}
    - kind: Git
      url: https://git.example.com/platform
      ref: {tag: v3}
      path: addons/base
      secretRef: {name: git-login}
      template: true
  patches:
    - target: {kind: Deployment, name: metrics-server}
      template: true
      patch:
        spec: {replicas: '{{ get .Cluster.Labels "replicas" | default "2" | int }}'}
  restartOnConfigChange: true
