---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: cni-plugins
  name: cni-plugins
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: cni-plugins
  name: cni-plugins
rules:
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: cni-plugins
  name: cni-plugins
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cni-plugins
subjects:
- kind: ServiceAccount
  name: cni-plugins
  namespace: fleetwright-addons
---
apiVersion: v1
data:
  10-storage.conf: |
    {
      "cniVersion": "1.0.0",
      "mtu": 9000,
      "name": "prod-storage",
      "type": "macvlan"
    }
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: cni-plugins
  name: cni-plugins-configs-b89ec7fc
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/name: cni-plugins
  name: cni-plugins
spec:
  selector:
    matchLabels:
      fleetwright.dev/slot: cni-plugins
      fleetwright.dev/workload: cni-plugins
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cni-plugins
        fleetwright.dev/managed: "true"
        fleetwright.dev/slot: cni-plugins
        fleetwright.dev/workload: cni-plugins
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: storage
                operator: Exists
              - key: kubernetes.io/os
                operator: NotIn
                values:
                - windows
      automountServiceAccountToken: false
      containers:
      - args:
        - --owner=cni-plugins
        - --host-root=/host
        - --bin-directory=/var/lib/cni/bin
        - --existing-files=Overwrite
        - --ready-file=/fleetwright/run/ready
        - --source=/usr/src/cni/bin
        - --plugins=macvlan,static
        - --config-source=/fleetwright/configs
        - --config-directory=/etc/cni/multus/net.d
        command:
        - /fleetwright/installer/fleetwright-spoke
        - install-cni
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: mirror.example.com/k8snetworkplumbingwg/plugins:v1.6.2-update.1
        name: install-cni
        readinessProbe:
          exec:
            command:
            - /fleetwright/installer/fleetwright-spoke
            - ready
            - /fleetwright/run/ready
          failureThreshold: 2
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          limits:
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - DAC_OVERRIDE
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /fleetwright/run
          name: run
        - mountPath: /fleetwright/installer
          name: installer
        - mountPath: /host/var/lib/cni/bin
          name: plugins
        - mountPath: /host/etc/cni/multus/net.d
          name: networks
        - mountPath: /fleetwright/configs
          name: configs
          readOnly: true
      dnsPolicy: Default
      enableServiceLinks: false
      hostNetwork: true
      imagePullSecrets:
      - name: cni-plugins-pull-login
      initContainers:
      - command:
        - /fleetwright-spoke
        - copy-self
        - /fleetwright/installer/fleetwright-spoke
        image: mirror.example.com/spoke:1
        name: copy-installer
        resources:
          limits:
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /fleetwright/run
          name: run
        - mountPath: /fleetwright/installer
          name: installer
      priorityClassName: system-node-critical
      securityContext:
        runAsGroup: 0
        runAsUser: 0
        seLinuxOptions:
          type: spc_t
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cni-plugins
      tolerations:
      - key: node.kubernetes.io/not-ready
        operator: Exists
      - key: node.kubernetes.io/network-unavailable
        operator: Exists
      - key: node.cloudprovider.kubernetes.io/uninitialized
        operator: Exists
      - key: node.cluster.x-k8s.io/uninitialized
        operator: Exists
      - key: nvidia.com/gpu
        operator: Exists
      volumes:
      - emptyDir:
          medium: Memory
        name: run
      - emptyDir: {}
        name: installer
      - hostPath:
          path: /var/lib/cni/bin
          type: DirectoryOrCreate
        name: plugins
      - hostPath:
          path: /etc/cni/multus/net.d
          type: DirectoryOrCreate
        name: networks
      - configMap:
          name: cni-plugins-configs-b89ec7fc
        name: configs
  updateStrategy: {}
---
apiVersion: v1
data:
  .dockerconfigjson: e30=
kind: Secret
metadata:
  name: cni-plugins-pull-login
  namespace: fleetwright-addons
type: kubernetes.io/dockerconfigjson
