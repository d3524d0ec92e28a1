# Apply this in addition to config/default, and bind the ClusterRole
# fleetwright-metrics-reader to Prometheus.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: fleetwright, namespace: fleetwright-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: fleetwright, app.kubernetes.io/component: metrics}
  endpoints:
    - port: metrics
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      # The certificate is self-signed unless the manager has --metrics-cert-dir.
      tlsConfig: {insecureSkipVerify: true}
