---
apiVersion: v1
data:
  api-key: a2V5
  token: dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHQ=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-credentials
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
data:
  redisdb.yaml: |
    {ad_identifiers: [redis], instances: [{host: '%%host%%'}]}
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-agent-checks
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-agent
spec:
  internalTrafficPolicy: Local
  ports:
  - name: dogstatsd
    port: 8125
    protocol: UDP
    targetPort: 8125
  - name: otlp-grpc
    port: 4317
    protocol: TCP
    targetPort: 4317
  - name: otlp-http
    port: 4318
    protocol: TCP
    targetPort: 4318
  - name: traces
    port: 8126
    protocol: TCP
    targetPort: 8126
  selector:
    fleetwright.dev/component: agent
    fleetwright.dev/slot: datadog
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
- apiGroups:
  - ""
  resourceNames:
  - datadog-token
  - datadogtoken
  resources:
  - configmaps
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
data:
  http_check.yaml: |
    {cluster_check: true, instances: [{name: web, url: 'http://web.example.com'}]}
  kubernetes_state_core.yaml.default: |
    cluster_check: true
    init_config: {}
    instances:
    - collectors:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - services
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
      - horizontalpodautoscalers
      - cronjobs
      - jobs
      - ingresses
      - poddisruptionbudgets
      - storageclasses
      - volumeattachments
      - secrets
      skip_leader_election: true
  orchestrator.yaml: |
    ad_identifiers:
    - _kube_orchestrator
    cluster_check: true
    init_config: {}
    instances:
    - skip_leader_election: true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent-checks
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
  replicas: 2
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-cluster-agent
  strategy: {}
  template:
    metadata:
      annotations:
        fleetwright.dev/config-checksum: 63b1b1161a6797df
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
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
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
        - name: DD_KUBE_STATE_METRICS_CORE_ENABLED
          value: "true"
        - name: DD_KUBE_STATE_METRICS_CORE_CONFIGMAP_NAME
          value: datadog-cluster-agent-checks
        - name: DD_COLLECT_KUBERNETES_EVENTS
          value: "true"
        - name: DD_HEALTH_PORT
          value: "5555"
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "true"
        - name: DD_ORCHESTRATOR_EXPLORER_CONTAINER_SCRUBBING_ENABLED
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_ENABLED
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_VERSION
          value: "2"
        - name: DD_PROMETHEUS_SCRAPE_SERVICE_ENDPOINTS
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_CHECKS
          value: '[{"configurations":[{"send_histograms_buckets":true}]}]'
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
        - mountPath: /etc/datadog-agent/conf.d/http_check.d
          name: check-0
          readOnly: true
        - mountPath: /etc/datadog-agent/conf.d/kubernetes_state_core.d
          name: check-1
          readOnly: true
        - mountPath: /etc/datadog-agent/conf.d/orchestrator.d
          name: check-2
          readOnly: true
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
      - configMap:
          items:
          - key: http_check.yaml
            path: http_check.yaml
          name: datadog-cluster-agent-checks
        name: check-0
      - configMap:
          items:
          - key: kubernetes_state_core.yaml.default
            path: kubernetes_state_core.yaml.default
          name: datadog-cluster-agent-checks
        name: check-1
      - configMap:
          items:
          - key: orchestrator.yaml
            path: orchestrator.yaml
          name: datadog-cluster-agent-checks
        name: check-2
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
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-checks-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-checks-runner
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
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - configmaps
  - endpoints
  - limitranges
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - replicationcontrollers
  - resourcequotas
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - list
  - watch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  - volumeattachments
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - limitranges
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - serviceaccounts
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - list
  - watch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - autoscaling.k8s.io
  resources:
  - verticalpodautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  - networkpolicies
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  - clusterroles
  - rolebindings
  - roles
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: fleetwright-datadog-checks-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-datadog-checks-runner
subjects:
- kind: ServiceAccount
  name: datadog-checks-runner
  namespace: fleetwright-addons
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: datadog
    fleetwright.dev/component: cluster-checks-runner
  name: datadog-checks-runner
spec:
  replicas: 1
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-checks-runner
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        fleetwright.dev/config-checksum: 1a2f7e7e39f525ae
      labels:
        agent.datadoghq.com/component: cluster-checks-runner
        fleetwright.dev/component: cluster-checks-runner
        fleetwright.dev/slot: datadog
        fleetwright.dev/workload: datadog-checks-runner
        team: platform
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
                  fleetwright.dev/component: cluster-checks-runner
                  fleetwright.dev/slot: datadog
              topologyKey: kubernetes.io/hostname
            weight: 50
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
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_CLC_RUNNER_ENABLED
          value: "true"
        - name: DD_CLUSTER_CHECKS_ENABLED
          value: "true"
        - name: DD_CLC_RUNNER_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: DD_CLC_RUNNER_ID
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: DD_HOSTNAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: DD_EXTRA_CONFIG_PROVIDERS
          value: clusterchecks
        - name: DD_ENABLE_METADATA_COLLECTION
          value: "false"
        - name: DD_USE_DOGSTATSD
          value: "false"
        - name: DD_LOGS_ENABLED
          value: "false"
        - name: DD_APM_ENABLED
          value: "false"
        - name: DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED
          value: "false"
        - name: DD_HEALTH_PORT
          value: "5555"
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "true"
        - name: DD_ORCHESTRATOR_EXPLORER_CONTAINER_SCRUBBING_ENABLED
          value: "true"
        image: registry.example.com/runner:custom
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /live
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: cluster-checks-runner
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
        - mountPath: /etc/datadog-agent/conf.d
          name: no-host-checks
      initContainers:
      - command:
        - cp
        - -r
        - /etc/datadog-agent/.
        - /opt/datadog-agent
        image: registry.example.com/runner:custom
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
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_CLC_RUNNER_ENABLED
          value: "true"
        - name: DD_CLUSTER_CHECKS_ENABLED
          value: "true"
        - name: DD_CLC_RUNNER_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: DD_CLC_RUNNER_ID
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: DD_HOSTNAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: DD_EXTRA_CONFIG_PROVIDERS
          value: clusterchecks
        - name: DD_ENABLE_METADATA_COLLECTION
          value: "false"
        - name: DD_USE_DOGSTATSD
          value: "false"
        - name: DD_LOGS_ENABLED
          value: "false"
        - name: DD_APM_ENABLED
          value: "false"
        - name: DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED
          value: "false"
        image: registry.example.com/runner:custom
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
      serviceAccountName: datadog-checks-runner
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
      - emptyDir: {}
        name: no-host-checks
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-checks-runner
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      fleetwright.dev/slot: datadog
      fleetwright.dev/workload: datadog-checks-runner
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-agent
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 5353
      protocol: UDP
    - port: 53
      protocol: TCP
    - port: 5353
      protocol: TCP
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
  - ports:
    - port: 5005
      protocol: TCP
    to:
    - podSelector:
        matchLabels:
          fleetwright.dev/slot: datadog
  - to:
    - namespaceSelector: {}
  - ports:
    - port: 123
      protocol: UDP
    - port: 10250
      protocol: TCP
    - port: 10257
      protocol: TCP
    - port: 10259
      protocol: TCP
  ingress:
  - ports:
    - port: 8125
      protocol: UDP
    - port: 4317
      protocol: TCP
    - port: 4318
      protocol: TCP
    - port: 8126
      protocol: TCP
  podSelector:
    matchLabels:
      fleetwright.dev/component: agent
      fleetwright.dev/slot: datadog
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-cluster-agent
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 5353
      protocol: UDP
    - port: 53
      protocol: TCP
    - port: 5353
      protocol: TCP
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
  - ports:
    - port: 5005
      protocol: TCP
    to:
    - podSelector:
        matchLabels:
          fleetwright.dev/slot: datadog
  - to:
    - namespaceSelector: {}
  - ports:
    - port: 123
      protocol: UDP
    - port: 10250
      protocol: TCP
    - port: 10257
      protocol: TCP
    - port: 10259
      protocol: TCP
  ingress:
  - from:
    - podSelector:
        matchLabels:
          fleetwright.dev/slot: datadog
    ports:
    - port: 5005
      protocol: TCP
  podSelector:
    matchLabels:
      fleetwright.dev/component: cluster-agent
      fleetwright.dev/slot: datadog
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/name: datadog
  name: datadog-checks-runner
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 5353
      protocol: UDP
    - port: 53
      protocol: TCP
    - port: 5353
      protocol: TCP
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
  - ports:
    - port: 5005
      protocol: TCP
    to:
    - podSelector:
        matchLabels:
          fleetwright.dev/slot: datadog
  - to:
    - namespaceSelector: {}
  - ports:
    - port: 123
      protocol: UDP
    - port: 10250
      protocol: TCP
    - port: 10257
      protocol: TCP
    - port: 10259
      protocol: TCP
  ingress:
  - from:
    - podSelector:
        matchLabels:
          fleetwright.dev/slot: datadog
    ports:
    - port: 5005
      protocol: TCP
  podSelector:
    matchLabels:
      fleetwright.dev/component: cluster-checks-runner
      fleetwright.dev/slot: datadog
  policyTypes:
  - Ingress
  - Egress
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
        fleetwright.dev/config-checksum: f57d6cad0baee99f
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
              - key: cloud.google.com/gke-os-distribution
                operator: NotIn
                values:
                - cos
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
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_KUBELET_TLS_VERIFY
          value: "false"
        - name: DD_APM_ENABLED
          value: "true"
        - name: DD_DOGSTATSD_SOCKET
          value: /var/run/datadog/dsd.socket
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT
          value: 0.0.0.0:4317
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT
          value: 0.0.0.0:4318
        - name: DD_GPU_ENABLED
          value: "true"
        - name: DD_HEALTH_PORT
          value: "5555"
        - name: DD_LOGS_ENABLED
          value: "true"
        - name: DD_LOGS_CONFIG_K8S_CONTAINER_USE_FILE
          value: "true"
        - name: DD_LOGS_CONFIG_CONTAINER_COLLECT_ALL
          value: "true"
        - name: DD_DOGSTATSD_NON_LOCAL_TRAFFIC
          value: "true"
        - name: DD_DOGSTATSD_ORIGIN_DETECTION
          value: "true"
        - name: DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED
          value: "true"
        - name: DD_PROCESS_CONFIG_RUN_IN_CORE_AGENT_ENABLED
          value: "true"
        - name: DD_PROCESS_CONFIG_PROCESS_COLLECTION_ENABLED
          value: "true"
        - name: DD_EXTRA_CONFIG_PROVIDERS
          value: endpointschecks
        - name: DD_IGNORE_AUTOCONF
          value: kubernetes_state
        - name: DD_ORCHESTRATOR_EXPLORER_ENABLED
          value: "true"
        - name: DD_ORCHESTRATOR_EXPLORER_CONTAINER_SCRUBBING_ENABLED
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_ENABLED
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_VERSION
          value: "2"
        - name: DD_PROMETHEUS_SCRAPE_SERVICE_ENDPOINTS
          value: "true"
        - name: DD_PROMETHEUS_SCRAPE_CHECKS
          value: '[{"configurations":[{"send_histograms_buckets":true}]}]'
        - name: DD_SYSTEM_PROBE_ENABLED
          value: "true"
        - name: DD_SYSPROBE_SOCKET
          value: /var/run/sysprobe/sysprobe.sock
        - name: DD_SYSTEM_PROBE_NETWORK_ENABLED
          value: "true"
        - name: DD_NETWORK_CONFIG_DIRECT_SEND
          value: "true"
        - name: DD_ENABLE_NVML_DETECTION
          value: "true"
        - name: NVIDIA_VISIBLE_DEVICES
          value: all
        - name: DD_KUBERNETES_KUBELET_PODRESOURCES_SOCKET
          value: /var/lib/kubelet/pod-resources/kubelet.sock
        - name: DD_GPU_MONITORING_ENABLED
          value: "true"
        image: registry.example.com/datadog/agent:7.81.1-jmx
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /live
            port: 5555
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: agent
        ports:
        - containerPort: 8125
          hostPort: 8125
          name: dogstatsd
          protocol: UDP
        - containerPort: 4317
          name: otlp-grpc
          protocol: TCP
        - containerPort: 4318
          name: otlp-http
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
          capabilities:
            add:
            - MKNOD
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
        - mountPath: /var/log/pods
          name: pod-logs
          readOnly: true
        - mountPath: /var/log/containers
          name: container-logs
          readOnly: true
        - mountPath: /var/lib/docker/containers
          name: docker-logs
          readOnly: true
        - mountPath: /var/run/datadog
          name: sockets
        - mountPath: /etc/passwd
          name: users
          readOnly: true
        - mountPath: /var/run/sysprobe
          name: probe-socket
          readOnly: true
        - mountPath: /var/run/nvidia-container-devices/all
          name: all-gpus
          readOnly: true
        - mountPath: /var/lib/kubelet/pod-resources
          name: pod-resources
          readOnly: true
      - command:
        - trace-agent
        - --config=/etc/datadog-agent/datadog.yaml
        env:
        - name: DD_API_KEY
          valueFrom:
            secretKeyRef:
              key: api-key
              name: datadog-credentials
        - name: DD_SITE
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_KUBELET_TLS_VERIFY
          value: "false"
        - name: DD_APM_ENABLED
          value: "true"
        - name: DD_DOGSTATSD_SOCKET
          value: /var/run/datadog/dsd.socket
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT
          value: 0.0.0.0:4317
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT
          value: 0.0.0.0:4318
        - name: DD_GPU_ENABLED
          value: "true"
        - name: DD_APM_NON_LOCAL_TRAFFIC
          value: "true"
        - name: DD_APM_RECEIVER_SOCKET
          value: /var/run/datadog/other.socket
        image: registry.example.com/datadog/agent:7.81.1-jmx
        livenessProbe:
          initialDelaySeconds: 15
          periodSeconds: 15
          tcpSocket:
            port: 8126
          timeoutSeconds: 5
        name: trace-agent
        ports:
        - containerPort: 8126
          hostPort: 8126
          name: traces
          protocol: TCP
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
        - mountPath: /tmp
          name: tmp
        - mountPath: /host/proc
          name: proc
          readOnly: true
        - mountPath: /host/sys/fs/cgroup
          name: cgroups
          readOnly: true
        - mountPath: /var/run/datadog
          name: sockets
        - mountPath: /host/var/run
          name: runtime-sockets
          readOnly: true
      - command:
        - system-probe
        - --config=/etc/datadog-agent/system-probe.yaml
        env:
        - name: DD_API_KEY
          valueFrom:
            secretKeyRef:
              key: api-key
              name: datadog-credentials
        - name: DD_SITE
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_KUBELET_TLS_VERIFY
          value: "false"
        - name: DD_APM_ENABLED
          value: "true"
        - name: DD_DOGSTATSD_SOCKET
          value: /var/run/datadog/dsd.socket
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT
          value: 0.0.0.0:4317
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT
          value: 0.0.0.0:4318
        - name: DD_GPU_ENABLED
          value: "true"
        - name: DD_SYSTEM_PROBE_ENABLED
          value: "true"
        - name: DD_SYSPROBE_SOCKET
          value: /var/run/sysprobe/sysprobe.sock
        - name: DD_SYSTEM_PROBE_NETWORK_ENABLED
          value: "true"
        - name: DD_NETWORK_CONFIG_DIRECT_SEND
          value: "true"
        - name: DD_ENABLE_NVML_DETECTION
          value: "true"
        - name: NVIDIA_VISIBLE_DEVICES
          value: all
        - name: DD_KUBERNETES_KUBELET_PODRESOURCES_SOCKET
          value: /var/lib/kubelet/pod-resources/kubelet.sock
        - name: DD_GPU_MONITORING_ENABLED
          value: "true"
        image: registry.example.com/datadog/agent:7.81.1-jmx
        name: system-probe
        resources: {}
        securityContext:
          appArmorProfile:
            type: Unconfined
          capabilities:
            add:
            - SYS_ADMIN
            - SYS_RESOURCE
            - SYS_PTRACE
            - NET_ADMIN
            - NET_BROADCAST
            - NET_RAW
            - IPC_LOCK
            - CHOWN
            - DAC_READ_SEARCH
            - MKNOD
          readOnlyRootFilesystem: true
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - mountPath: /etc/datadog-agent
          name: config
        - mountPath: /etc/datadog-agent/auth
          name: auth
        - mountPath: /var/log/datadog
          name: logs
        - mountPath: /tmp
          name: tmp
        - mountPath: /host/proc
          name: proc
          readOnly: true
        - mountPath: /host/sys/fs/cgroup
          name: cgroups
          readOnly: true
        - mountPath: /var/run/sysprobe
          name: probe-socket
        - mountPath: /sys/kernel/debug
          name: debugfs
        - mountPath: /lib/modules
          name: modules
          readOnly: true
        - mountPath: /usr/src
          name: sources
          readOnly: true
        - mountPath: /var/run/nvidia-container-devices/all
          name: all-gpus
          readOnly: true
        - mountPath: /var/lib/kubelet/pod-resources
          name: pod-resources
          readOnly: true
      hostPID: true
      imagePullSecrets:
      - name: datadog-pull-keys
      initContainers:
      - command:
        - cp
        - -r
        - /etc/datadog-agent/.
        - /opt/datadog-agent
        image: registry.example.com/datadog/agent:7.81.1-jmx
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
          value: datadoghq.eu
        - name: DD_CLUSTER_NAME
          value: prod
        - name: DD_TAGS
          value: cluster:prod team:platform
        - name: DD_AUTH_TOKEN_FILE_PATH
          value: /etc/datadog-agent/auth/token
        - name: DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME
          value: datadog-cluster-agent
        - name: DD_CLUSTER_AGENT_AUTH_TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: datadog-credentials
        - name: KUBERNETES
          value: "yes"
        - name: DD_CLUSTER_AGENT_ENABLED
          value: "true"
        - name: DD_KUBERNETES_KUBELET_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_KUBELET_TLS_VERIFY
          value: "false"
        - name: DD_APM_ENABLED
          value: "true"
        - name: DD_DOGSTATSD_SOCKET
          value: /var/run/datadog/dsd.socket
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT
          value: 0.0.0.0:4317
        - name: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT
          value: 0.0.0.0:4318
        - name: DD_GPU_ENABLED
          value: "true"
        image: registry.example.com/datadog/agent:7.81.1-jmx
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
        - mountPath: /conf.d
          name: checks
          readOnly: true
      runtimeClassName: nvidia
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
      - hostPath:
          path: /var/lib/datadog-agent/logs
          type: DirectoryOrCreate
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
      - hostPath:
          path: /var/log/pods
        name: pod-logs
      - hostPath:
          path: /var/log/containers
        name: container-logs
      - hostPath:
          path: /var/lib/docker/containers
        name: docker-logs
      - hostPath:
          path: /var/run/datadog
          type: DirectoryOrCreate
        name: sockets
      - hostPath:
          path: /etc/passwd
        name: users
      - emptyDir: {}
        name: probe-socket
      - hostPath:
          path: /sys/kernel/debug
        name: debugfs
      - hostPath:
          path: /lib/modules
        name: modules
      - hostPath:
          path: /usr/src
        name: sources
      - hostPath:
          path: /dev/null
        name: all-gpus
      - hostPath:
          path: /var/lib/kubelet/pod-resources
        name: pod-resources
      - configMap:
          name: datadog-agent-checks
        name: checks
  updateStrategy: {}
---
apiVersion: v1
data:
  .dockerconfigjson: e30=
kind: Secret
metadata:
  name: datadog-pull-keys
  namespace: fleetwright-addons
type: kubernetes.io/dockerconfigjson
---
Agent:
  features:
  - apm
  - clusterChecks
  - dogstatsd
  - events
  - gpu
  - kubeStateMetricsCore
  - liveContainers
  - liveProcesses
  - logs
  - networkMonitoring
  - orchestratorExplorer
  - otlp
  - prometheusScrape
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
