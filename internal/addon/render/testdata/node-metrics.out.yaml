---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nodemetricsconfigs.fleetwright.dev
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: fleetwright-node-metrics-collector-auth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:auth-delegator
subjects:
- kind: ServiceAccount
  name: node-metrics-collector
  namespace: fleetwright-addons
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: fleetwright-node-metrics-collector-auth
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
- kind: ServiceAccount
  name: node-metrics-collector
  namespace: fleetwright-addons
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.custom.metrics.k8s.io
spec:
  group: custom.metrics.k8s.io
  groupPriorityMinimum: 100
  insecureSkipTLSVerify: true
  service:
    name: node-metrics-collector
    namespace: fleetwright-addons
    port: 6443
  version: v1beta1
  versionPriority: 100
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta2.custom.metrics.k8s.io
spec:
  group: custom.metrics.k8s.io
  groupPriorityMinimum: 100
  insecureSkipTLSVerify: true
  service:
    name: node-metrics-collector
    namespace: fleetwright-addons
    port: 6443
  version: v1beta2
  versionPriority: 200
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeMetricsConfig
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-metal
spec:
  deltaP:
    type: Fake
  inletTemp:
    basicAuthSecret:
      name: node-metrics-login-bmc
    endpoint: https://metal.bmc.example.com
    overheatCelsius: 35.5
    type: Redfish
  nodeName: metal
---
apiVersion: v1
data:
  password: c2VjcmV0
  username: bW9uaXRvcg==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-login-bmc
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
    fleetwright.dev/slot: node-metrics
    fleetwright.dev/workload: node-metrics-collector
  name: node-metrics-collector
spec:
  ports:
  - name: metrics
    port: 8080
    protocol: TCP
    targetPort: metrics
  - name: api
    port: 6443
    protocol: TCP
    targetPort: api
  selector:
    fleetwright.dev/slot: node-metrics
    fleetwright.dev/workload: node-metrics-collector
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-collector
spec:
  endpoints:
  - honorLabels: true
    interval: 15s
    path: /metrics
    port: metrics
  selector:
    matchLabels:
      fleetwright.dev/slot: node-metrics
      fleetwright.dev/workload: node-metrics-collector
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: fleetwright-node-metrics-collector
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: fleetwright-node-metrics-collector
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-node-metrics-collector
subjects:
- kind: ServiceAccount
  name: node-metrics-collector
  namespace: fleetwright-addons
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-collector
rules:
- apiGroups:
  - fleetwright.dev
  resources:
  - nodemetricsconfigs
  verbs:
  - list
  - watch
- apiGroups:
  - fleetwright.dev
  resources:
  - nodemetricsconfigs/status
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - node-metrics-collector
  resources:
  - leases
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-collector
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: node-metrics-collector
subjects:
- kind: ServiceAccount
  name: node-metrics-collector
  namespace: fleetwright-addons
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-collector
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
    fleetwright.dev/condition: InletOverheat
  name: node-metrics-collector
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: fleetwright-collector
  name: node-metrics-collector
spec:
  replicas: 1
  selector:
    matchLabels:
      fleetwright.dev/slot: node-metrics
      fleetwright.dev/workload: node-metrics-collector
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fleetwright-collector
        fleetwright.dev/slot: node-metrics
        fleetwright.dev/workload: node-metrics-collector
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/os
                operator: NotIn
                values:
                - windows
      containers:
      - args:
        - collector
        - --slot=node-metrics
        - --namespace=fleetwright-addons
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8080
        - --allowed-networks=192.0.2.0/24
        - --custom-metrics-bind-address=:6443
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        image: registry.example.com/spoke:1
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: 8081
          timeoutSeconds: 5
        name: collector
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        - containerPort: 6443
          name: api
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /healthz
            port: 8081
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 20m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      nodeSelector:
        network: management
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: node-metrics-collector
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
        tolerationSeconds: 30
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 30
---
Agent: null
ExplainPods: false
Held:
- Kind: NodeMetricsConfig
  Name: node-metrics-nameless
- Kind: Secret
  Name: ""
Memo: null
MinPods: null
NodeCondition: InletOverheat
NodeLabel: null
Problems:
- Confirmation: ""
  Message: 'No config could be made for 1 of 2 nodes. For nameless: nodes[1].inletTemp.endpoint:
    template line 1:16: at <.Node.Hostname>: error calling Hostname: the Node has
    no label kubernetes.io/hostname'
  Phase: 1
  Reason: NodesFailing
PruneWhenReady: false
