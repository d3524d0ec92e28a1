kind: DCGMExporter
crds: [servicemonitors.monitoring.coreos.com]
spec:
  image: nvcr.io/nvidia/k8s/dcgm-exporter:next
  images:
    mirrors: [{from: nvcr.io, to: mirror.example.com}]
  counters: "DCGM_FI_DEV_GPU_TEMP, gauge, Heat"
  nodeSelector: {matchLabels: {pool: gpu}}
  tolerations: [{key: dedicated, operator: Exists}]
  resources: {limits: {memory: 1Gi}}
  runtimeClassName: nvidia
  env: [{name: DCGM_EXPORTER_KUBERNETES, value: "false"}]
  serviceMonitor: {interval: 1m, labels: {release: monitoring}}
