apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  # The replicas share the clusters. Run at least two: while no manager runs, only the standby MachineHealthChecks repair clusters in Enforce mode.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: fleetwright}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fleetwright}
    spec:
      serviceAccountName: manager
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: fleetwright}
      containers:
        - name: manager
          # No image is published. "make images" builds the manager's image and the spoke image.
          # docs/guides/install.md says how to name them here.
          image: registry.invalid/fleetwright:dev
          args: [manager, --spoke-image=registry.invalid/fleetwright-spoke:dev, --leader-elect]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8443}
            - {name: webhook, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: webhook-certificate, mountPath: /etc/fleetwright/webhook, readOnly: true}
      volumes:
        - name: webhook-certificate
          secret: {secretName: fleetwright-webhook-certificate}
