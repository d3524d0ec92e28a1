kind: CNIPluginSet
spec:
  image: ghcr.io/k8snetworkplumbingwg/plugins:v1.6.2-update.1
  sourceDirectory: /usr/src/cni/bin/
  plugins: [static, macvlan]
  existingFiles: Overwrite
  configDirectory: /etc/cni/multus/net.d
  configs:
    10-storage.conf: '{"cniVersion": "1.0.0", "name": "{{ .Cluster.Name }}-storage", "type": "macvlan", "mtu": 9000}'
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: storage, operator: Exists}]}]
  resources: {limits: {memory: 64Mi}}
  images:
    mirrors: [{from: "*", to: mirror.example.com}]
    pullSecrets: [{name: login}]
secrets: {login: {.dockerconfigjson: "{}"}}
crds: [clusterversions.config.openshift.io]
