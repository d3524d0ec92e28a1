version: 1
image: registry.invalid/agent
agents: [audit, backup, dns, logs, mesh, metrics, policy, probe, storage, traces]
settings:
  logLevel: info
  interval: 30s
  outputs: [stdout]
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 128Mi}
