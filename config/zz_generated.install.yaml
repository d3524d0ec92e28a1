# Written by make generate, from config/default.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
    pod-security.kubernetes.io/enforce: restricted
  name: fleetwright-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-manager
  namespace: fleetwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-leader-election
  namespace: fleetwright-system
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-editor
rules:
- apiGroups:
  - fleetwright.dev
  resources:
  - '*'
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  - machinepools
  - machinehealthchecks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - fleetwright-manager
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - fleetwright.dev
  resources:
  - agentprofiles
  - bmcsets
  - cnipluginsets
  - dcgmexporters
  - helmaddons
  - manifestbundles
  - nodeagents
  - nodemetricssets
  - notifiers
  - remediationpolicies
  verbs:
  - create
  - update
  - patch
  - delete
- apiGroups:
  - fleetwright.dev
  resources:
  - remediations
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
    fleetwright.dev/aggregate-to-manager: "true"
  name: fleetwright-infrastructure-remediation
rules:
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - hcloudremediationtemplates
  - hetznerbaremetalremediationtemplates
  - hivelocityremediationtemplates
  - libvirtremediationtemplates
  - metal3remediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - hcloudremediations
  - hetznerbaremetalremediations
  - hivelocityremediations
  - libvirtremediations
  - metal3remediations
  verbs:
  - get
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-manager
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinedeployments
  - machinesets
  verbs:
  - get
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinedrainrules
  verbs:
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinehealthchecks
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinehealthchecks/status
  - machines/status
  verbs:
  - patch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fleetwright.dev
  resources:
  - addonrollouts
  - hostrecords
  - notifierrecords
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - fleetwright.dev
  resources:
  - addonrollouts/status
  - agentprofiles/status
  - clusteraddons/status
  - cnipluginsets/status
  - dcgmexporters/status
  - helmaddons/status
  - manifestbundles/status
  - nodeagents/status
  - nodemetricssets/status
  - notifiers/status
  - remediationpolicies/status
  - remediations/status
  verbs:
  - update
- apiGroups:
  - fleetwright.dev
  resources:
  - agentprofiles
  - cnipluginsets
  - dcgmexporters
  - helmaddons
  - manifestbundles
  - nodeagents
  - nodemetricssets
  - notifiers
  - remediationpolicies
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fleetwright.dev
  resources:
  - bmcsets
  verbs:
  - list
  - watch
- apiGroups:
  - fleetwright.dev
  resources:
  - clusteraddons
  - remediations
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - networking.k8s.io
  resources:
  - servicecidrs
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
    fleetwright.dev/aggregate-to-manager: "true"
  name: fleetwright-medik8s-remediation
rules:
- apiGroups:
  - customized-user-remediation.medik8s.io
  resources:
  - customizeduserremediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - customized-user-remediation.medik8s.io
  resources:
  - customizeduserremediations
  verbs:
  - get
  - create
  - delete
- apiGroups:
  - fence-agents-remediation.medik8s.io
  resources:
  - fenceagentsremediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - fence-agents-remediation.medik8s.io
  resources:
  - fenceagentsremediations
  verbs:
  - get
  - create
  - delete
- apiGroups:
  - machine-deletion-remediation.medik8s.io
  resources:
  - machinedeletionremediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - machine-deletion-remediation.medik8s.io
  resources:
  - machinedeletionremediations
  verbs:
  - get
  - create
  - delete
- apiGroups:
  - self-node-remediation.medik8s.io
  resources:
  - selfnoderemediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - self-node-remediation.medik8s.io
  resources:
  - selfnoderemediations
  verbs:
  - get
  - create
  - delete
- apiGroups:
  - storage-based-remediation.medik8s.io
  resources:
  - storagebasedremediationtemplates
  verbs:
  - get
  - patch
- apiGroups:
  - storage-based-remediation.medik8s.io
  resources:
  - storagebasedremediations
  verbs:
  - get
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-metrics-auth
rules:
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-previewer
rules:
- apiGroups:
  - fleetwright.dev
  resources:
  - '*'
  verbs:
  - get
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  verbs:
  - get
- apiGroups:
  - apps
  resourceNames:
  - fleetwright-manager
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - fleetwright-manager
  resources:
  - clusterrolebindings
  verbs:
  - get
---
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      fleetwright.dev/aggregate-to-manager: "true"
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-remediation-templates
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-viewer
rules:
- apiGroups:
  - fleetwright.dev
  resources:
  - '*'
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  - machinepools
  - machinehealthchecks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - fleetwright-manager
  resources:
  - leases
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-leader-election
  namespace: fleetwright-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetwright-leader-election
subjects:
- kind: ServiceAccount
  name: fleetwright-manager
  namespace: fleetwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-manager
subjects:
- kind: ServiceAccount
  name: fleetwright-manager
  namespace: fleetwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-metrics-auth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-metrics-auth
subjects:
- kind: ServiceAccount
  name: fleetwright-manager
  namespace: fleetwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-remediation-templates
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetwright-remediation-templates
subjects:
- kind: ServiceAccount
  name: fleetwright-manager
  namespace: fleetwright-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/name: fleetwright
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-metrics
  namespace: fleetwright-system
spec:
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/name: fleetwright
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-webhook
  namespace: fleetwright-system
spec:
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
  selector:
    app.kubernetes.io/name: fleetwright
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-manager
  namespace: fleetwright-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fleetwright
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fleetwright
    spec:
      containers:
      - args:
        - manager
        - --spoke-image=registry.invalid/fleetwright-spoke:dev
        - --leader-elect
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: registry.invalid/fleetwright:dev
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
        name: manager
        ports:
        - containerPort: 8081
          name: health
        - containerPort: 8443
          name: metrics
        - containerPort: 9443
          name: webhook
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/fleetwright/webhook
          name: webhook-certificate
          readOnly: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: fleetwright-manager
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: fleetwright
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: webhook-certificate
        secret:
          secretName: fleetwright-webhook-certificate
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-manager
  namespace: fleetwright-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fleetwright
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-webhook
  namespace: fleetwright-system
spec:
  dnsNames:
  - fleetwright-webhook.fleetwright-system.svc
  issuerRef:
    kind: Issuer
    name: fleetwright-self-signed
  secretName: fleetwright-webhook-certificate
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-self-signed
  namespace: fleetwright-system
spec:
  selfSigned: {}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-leases
  namespace: fleetwright-system
spec:
  distinguisherMethod:
    type: ByUser
  matchingPrecedence: 300
  priorityLevelConfiguration:
    name: leader-election
  rules:
  - resourceRules:
    - apiGroups:
      - coordination.k8s.io
      namespaces:
      - '*'
      resources:
      - leases
      verbs:
      - '*'
    subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: fleetwright-manager
        namespace: fleetwright-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    cert-manager.io/inject-ca-from: fleetwright-system/fleetwright-webhook
  labels:
    app.kubernetes.io/part-of: fleetwright
  name: fleetwright-validation
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: fleetwright-webhook
      namespace: fleetwright-system
      path: /validate-spec
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || object.spec != oldObject.spec || object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('"patches":')
      && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration']
      != oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration']
      || object.metadata.?annotations[?'fleetwright.dev/created-at'].hasValue() &&
      object.metadata.?annotations[?'fleetwright.dev/created-at'] != oldObject.metadata.?annotations[?'fleetwright.dev/created-at']
    name: spec-age-or-patches-changed
  name: spec.fleetwright.dev
  rules:
  - apiGroups:
    - fleetwright.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - agentprofiles
    - bmcsets
    - cnipluginsets
    - dcgmexporters
    - helmaddons
    - manifestbundles
    - nodeagents
    - nodemetricssets
    - remediationpolicies
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: fleetwright-webhook
      namespace: fleetwright-system
      path: /guard-records
  failurePolicy: Fail
  matchConditions:
  - expression: '!authorizer.group(''fleetwright.dev'').resource(request.resource.resource)
      .check(request.operation.lowerAscii()).allowed()'
    name: no-cluster-wide-right
  name: records.fleetwright.dev
  rules:
  - apiGroups:
    - fleetwright.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - addonrollouts
    - addonrollouts/status
    - clusteraddons
    - clusteraddons/status
    - hostrecords
    - notifierrecords
    - remediations
    - remediations/status
  sideEffects: None
