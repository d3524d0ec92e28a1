---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    fleetwright.dev/component: agent
  name: nodeagent-example
spec:
  selector:
    matchLabels:
      fleetwright.dev/slot: nodeagent-example
      fleetwright.dev/workload: nodeagent-example
  template:
    metadata:
      annotations:
        not-a-template: '{{ .Cluster.Name }}'
      labels:
        fleetwright.dev/component: agent
        fleetwright.dev/slot: nodeagent-example
        fleetwright.dev/workload: nodeagent-example
        team: observability
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: profile.fleetwright.dev/nodeagent-example
                operator: DoesNotExist
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                fleetwright.dev/component: agent
                fleetwright.dev/slot: nodeagent-example
            namespaceSelector: {}
            topologyKey: kubernetes.io/hostname
      containers:
      - image: lab.example.com/example/agent:1
        name: agent
        resources: {}
      imagePullSecrets:
      - name: nodeagent-example-pull-lab
      initContainers:
      - image: lab.example.com/library/busybox
        name: setup
        resources: {}
      priorityClassName: high
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 25%
---
apiVersion: v1
data:
  .dockerconfigjson: e30=
kind: Secret
metadata:
  name: nodeagent-example-pull-lab
  namespace: fleetwright-addons
type: kubernetes.io/dockerconfigjson
---
Agent:
  uncovered:
    count: 0
ExplainPods: false
Memo: null
MinPods: {}
NodeLabel:
  DaemonSets: {}
  Key: profile.fleetwright.dev/nodeagent-example
  Values: {}
PruneWhenReady: false
