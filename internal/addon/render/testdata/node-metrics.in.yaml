kind: NodeMetricsSet
spec:
  allowedNetworks: [192.0.2.7/24]
  customMetricsAPI: true
  collector: {override: {spec: {nodeSelector: {network: management}}}}
  nodes:
    - nodeSelector: {matchLabels: {virtual: "true"}}
    - nodeSelector: {}
      inletTemp:
        type: Redfish
        endpoint: "https://{{ .Node.Hostname }}.bmc.example.com/"
        basicAuthSecret: {name: bmc}
        overheatCelsius: 35.5
      deltaP: {type: Fake}
nodes:
  metal: {kubernetes.io/hostname: metal}
  nameless: {}
  virtual: {virtual: "true"}
secrets: {bmc: {username: "monitor\n", password: "secret\r\n", other: stays home}}
crds: [servicemonitors.monitoring.coreos.com]
