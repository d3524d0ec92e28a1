kind: NodeAgent
clusterLabels: {site: lab, env: prod}
secrets:
  lab: {.dockerconfigjson: "{}", unrelated: stays on the hub}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 25%}}
  template:
    metadata:
      labels: {team: observability}
      annotations: {not-a-template: "{{ .Cluster.Name }}"}
    spec:
      priorityClassName: low
      initContainers: [{name: setup, image: busybox}]
      containers: [{name: agent, image: quay.io/example/agent:1}]
  overrides:
    - clusterSelector: {matchLabels: {site: lab}}
      patch:
        images: {mirrors: [{from: "*", to: lab.example.com}], pullSecrets: [{name: lab}]}
        template: {spec: {priorityClassName: lab}}
    - clusterSelector: {matchLabels: {env: prod}}
      patch:
        template: {spec: {priorityClassName: high}}
    - clusterSelector: {matchLabels: {env: staging}}
      patch: {updateStrategy: null}
