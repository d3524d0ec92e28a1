# The first revision of each add-on, and the policy.
apiVersion: v1
kind: Secret
metadata: {name: datadog-keys, namespace: fleet}
stringData: {api-key: not-a-real-key}
---
apiVersion: v1
kind: Secret
metadata: {name: registry-login, namespace: fleet}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths":{}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: app-secrets, namespace: fleet}
stringData:
  secret.yaml: |
    apiVersion: v1
    kind: Secret
    metadata: {name: web}
    stringData: {password: not-a-real-password}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app, namespace: fleet}
data:
  settings.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: first, cluster: "{{ .Cluster.Name }}"}}
  app.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    ---
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: web}
    spec: {size: 3}
    ---
    apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: web}
    value: 1000
    ---
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: web}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Gi}
      csi: {driver: example.com, volumeHandle: web}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: web}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
      volumeName: web
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec:
      selector: {app: web}
      ports: [{name: http, port: 80}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 1
      selector: {matchLabels: &labels {app: web}}
      template:
        metadata: {labels: *labels}
        spec:
          containers:
            - {name: web, image: "registry.invalid/web:1", resources: {requests: {cpu: 0.1}}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: app, namespace: fleet}
spec:
  clusterSelector: {}
  targetNamespace: app
  template: true
  sources: [{kind: ConfigMap, name: app}, {kind: Secret, name: app-secrets}]
  images: {pullSecrets: [{name: registry-login}]}
  ignore: [{kind: Deployment, paths: [/spec/replicas]}]
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: datadog, namespace: fleet}
spec:
  clusterSelector: {}
  datadog:
    apiKey: {name: datadog-keys, key: api-key}
  overrides:
    - clusterSelector: {matchLabels: {env: prod}}
      patch: {datadog: {tags: ["tier:prod"]}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: AgentProfile
metadata: {name: gpu, namespace: fleet}
spec:
  agent: datadog
  nodeSelector: {matchLabels: {nvidia.com/gpu.present: "true"}}
  override:
    spec:
      containers: [{name: agent, resources: {limits: {memory: 1Gi}}}]
---
apiVersion: fleetwright.dev/v1alpha1
kind: CNIPluginSet
metadata: {name: cni, namespace: fleet}
spec:
  clusterSelector: {}
  plugins: [macvlan, static]
---
apiVersion: fleetwright.dev/v1alpha1
kind: DCGMExporter
metadata: {name: dcgm, namespace: fleet}
spec:
  clusterSelector: {}
  faults: {enabled: true}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsSet
metadata: {name: sensors, namespace: fleet}
spec:
  clusterSelector: {}
  nodes: [{nodeSelector: {}, inletTemp: {type: Fake}}]
---
# Its second revision is left between the waves.
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: exporter, namespace: fleet}
spec:
  clusterSelector: {}
  template: {spec: {containers: [{name: exporter, image: "registry.invalid/exporter:1"}]}}
---
# It is deleted, and left in its grace period.
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: retired, namespace: fleet}
spec:
  clusterSelector: {matchLabels: {env: prod}}
  template: {spec: {containers: [{name: retired, image: "registry.invalid/retired:1"}]}}
  removal: {gracePeriod: 1h}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: license, namespace: fleetwright-system}
data:
  license.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: license}, stringData: {edition: shared}}"
---
apiVersion: v1
kind: Secret
metadata: {name: license, namespace: fleetwright-system}
stringData:
  license.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: license}, stringData: {edition: unit}}"
---
# Its override names a Secret and no namespaces, which 5da36e5 admits.
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {name: license, namespace: fleetwright-system}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: fleet}}
  clusterSelector: {}
  targetNamespace: license
  sources: [{kind: ConfigMap, name: license}]
  overrides:
    - clusterSelector: {matchLabels: {unit: payments}}
      patch: {sources: [{kind: Secret, name: license}]}
---
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {name: fleet, namespace: fleet}
spec:
  clusterSelector: {}
  mode: Enforce
  healthyFor: 2s
  reconnectGrace: 2s
  budget: {maxOutOfService: {cluster: 100%}}
  breaker: {minNodes: 10}
  rules:
    - {when: {conditions: [Hot]}, steps: [{action: Cordon}]}
    - {when: {conditions: [Broken]}, steps: [{action: Cordon}, {action: Replace, requireApproval: true}]}
    - {when: {conditions: [Flaky]}, steps: [{action: Quarantine}]}
