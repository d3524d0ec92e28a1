---
apiVersion: v1
data:
  api-key: a2V5
kind: Secret
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-credentials
---
apiVersion: v1
data:
  token: Z2dnZ2dnZ2dnZ2dnZ2dnZ2dnZ2dnZ2dnZ2dnZ2dnZ2c=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-token
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-agent
rules:
- apiGroups:
  - ""
  resources:
  - nodes/metrics
  - nodes/spec
  - nodes/proxy
  - nodes/stats
  - endpoints
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- nonResourceURLs:
  - /metrics
  - /metrics/slis
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-datadog-agent
subjects:
- kind: ServiceAccount
  name: datadog-agent
  namespace: fleetwright-addons
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-cluster-agent
rules:
- apiGroups:
  - ""
  resources:
  - componentstatuses
  - configmaps
  - endpoints
  - events
  - namespaces
  - nodes
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- nonResourceURLs:
  - /version
  - /healthz
  - /metrics
  verbs:
  - get
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-cluster-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-datadog-cluster-agent
subjects:
- kind: ServiceAccount
  name: datadog-cluster-agent
  namespace: fleetwright-addons
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - datadog-leader-election
  - datadog-cluster-id
  resources:
  - configmaps
  verbs:
  - get
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - datadog-leader-election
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
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: datadog-cluster-agent
subjects:
- kind: ServiceAccount
  name: datadog-cluster-agent
  namespace: fleetwright-addons
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
spec:
  ports:
  - name: agent
    port: 5005
    protocol: TCP
    targetPort: 5005
  selector:
    fleetwright.dev/component: cluster-agent
    fleetwright.dev/slot: datadog
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: datadog
    fleetwright.dev/component: cluster-agent
  name: datadog-cluster-agent
spec:
  replicas: 1
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-cluster-agent
  strategy: {}
  template:
    metadata:
      annotations:
        fleetwright.dev/config-checksum: 959b2cdb277695d1
      labels:
        agent.datadoghq.com/component: cluster-agent
        fleetwright.dev/component: cluster-agent
        fleetwright.dev/slot: datadog
        fleetwright.dev/workload: datadog-cluster-agent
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
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  fleetwright.dev/component: cluster-agent
                  fleetwright.dev/slot: datadog
              topologyKey: kubernetes.io/hostname
            weight: 50
      containers:
      - env:
        - name: DD_API_KEY
          valueFrom:
            secretKeyRef:
              key: api-key
              name: datadog-credentials
        - name: DD_SITE
          value: datadoghq.com
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-token
        - name: DD_LEADER_ELECTION
          value: "true"
        - name: DD_KUBERNETES_USE_ENDPOINT_SLICES
          value: "true"
        - name: DD_LEADER_LEASE_NAME
          value: datadog-leader-election
        - name: DD_CLUSTER_AGENT_TOKEN_NAME
          value: datadog-token
        - name: DD_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: DD_KUBE_RESOURCES_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: DD_CLUSTER_CHECKS_ENABLED
          value: "true"
        - name: DD_EXTRA_CONFIG_PROVIDERS
          value: kube_services kube_endpoints
        - name: DD_EXTRA_LISTENERS
          value: kube_services kube_endpoints
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "false"
        - name: DD_HEALTH_PORT
          value: "5555"
        image: registry.datadoghq.com/cluster-agent:7.81.1
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /live
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: cluster-agent
        ports:
        - containerPort: 5005
          name: agent
          protocol: TCP
        readinessProbe:
          failureThreshold: 6
          httpGet:
            path: /ready
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 6
          httpGet:
            path: /startup
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /etc/datadog-agent/auth
          name: auth
        - mountPath: /var/log/datadog
          name: logs
        - mountPath: /opt/datadog-agent/run
          name: run
        - mountPath: /tmp
          name: tmp
        - mountPath: /conf.d
          name: extra-checks
        - mountPath: /etc/datadog-agent/certificates
          name: certificates
      serviceAccountName: datadog-cluster-agent
      volumes:
      - emptyDir: {}
        name: auth
      - emptyDir: {}
        name: logs
      - emptyDir: {}
        name: run
      - emptyDir: {}
        name: tmp
      - emptyDir: {}
        name: extra-checks
      - emptyDir: {}
        name: certificates
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-cluster-agent
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    fleetwright.dev/component: agent
  name: datadog-agent
spec:
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-agent
  template:
    metadata:
      annotations:
        fleetwright.dev/config-checksum: 959b2cdb277695d1
      labels:
        agent.datadoghq.com/component: agent
        fleetwright.dev/component: agent
        fleetwright.dev/slot: datadog
        fleetwright.dev/workload: datadog-agent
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
              - key: profile.fleetwright.dev/datadog
                operator: DoesNotExist
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                fleetwright.dev/component: agent
                fleetwright.dev/slot: datadog
            namespaceSelector: {}
            topologyKey: kubernetes.io/hostname
      containers:
      - command:
        - agent
        - run
        env:
        - name: DD_API_KEY
          valueFrom:
            secretKeyRef:
              key: api-key
              name: datadog-credentials
        - name: DD_SITE
          value: datadoghq.com
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-token
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_APM_ENABLED
          value: "false"
        - name: DD_USE_DOGSTATSD
          value: "false"
        - name: DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED
          value: "false"
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "false"
        - name: DD_HEALTH_PORT
          value: "5555"
        - name: DD_EXTRA_CONFIG_PROVIDERS
          value: clusterchecks endpointschecks
        image: registry.datadoghq.com/agent:7.81.1
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /live
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: agent
        readinessProbe:
          failureThreshold: 6
          httpGet:
            path: /ready
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        resources: {}
        securityContext:
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 6
          httpGet:
            path: /startup
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /etc/datadog-agent
          name: config
        - mountPath: /etc/datadog-agent/auth
          name: auth
        - mountPath: /var/log/datadog
          name: logs
        - mountPath: /opt/datadog-agent/run
          name: run
        - mountPath: /tmp
          name: tmp
        - mountPath: /host/proc
          name: proc
          readOnly: true
        - mountPath: /host/sys/fs/cgroup
          name: cgroups
          readOnly: true
        - mountPath: /host/var/run
          name: runtime-sockets
          readOnly: true
      initContainers:
      - command:
        - cp
        - -r
        - /etc/datadog-agent/.
        - /opt/datadog-agent
        image: registry.datadoghq.com/agent:7.81.1
        name: init-volume
        resources: {}
        securityContext:
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /opt/datadog-agent
          name: config
      - command:
        - bash
        - -c
        - for step in /etc/cont-init.d/*.sh; do bash "$step"; done
        env:
        - name: DD_API_KEY
          valueFrom:
            secretKeyRef:
              key: api-key
              name: datadog-credentials
        - name: DD_SITE
          value: datadoghq.com
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-token
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_APM_ENABLED
          value: "false"
        - name: DD_USE_DOGSTATSD
          value: "false"
        - name: DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED
          value: "false"
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "false"
        image: registry.datadoghq.com/agent:7.81.1
        name: init-config
        resources: {}
        securityContext:
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/datadog-agent
          name: config
        - mountPath: /etc/datadog-agent/auth
          name: auth
        - mountPath: /var/log/datadog
          name: logs
        - mountPath: /opt/datadog-agent/run
          name: run
        - mountPath: /tmp
          name: tmp
        - mountPath: /host/proc
          name: proc
          readOnly: true
        - mountPath: /host/var/run
          name: runtime-sockets
          readOnly: true
      securityContext:
        runAsUser: 0
      serviceAccountName: datadog-agent
      volumes:
      - emptyDir: {}
        name: config
      - emptyDir: {}
        name: auth
      - emptyDir: {}
        name: logs
      - emptyDir: {}
        name: run
      - emptyDir: {}
        name: tmp
      - hostPath:
          path: /proc
        name: proc
      - hostPath:
          path: /sys/fs/cgroup
        name: cgroups
      - hostPath:
          path: /var/run
        name: runtime-sockets
  updateStrategy: {}
---
Agent:
  features:
  - clusterChecks
  uncovered:
    count: 0
ExplainPods: false
Memo: null
MinPods: {}
NodeLabel:
  DaemonSets: {}
  Key: profile.fleetwright.dev/datadog
  Values: {}
PruneWhenReady: false
