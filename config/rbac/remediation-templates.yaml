# This role aggregates the permissions for external remediation. It leaves out the roles that providers
# label cluster.x-k8s.io/aggregate-to-manager, because some of those roles may delete Machines.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: remediation-templates}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {fleetwright.dev/aggregate-to-manager: "true"}
---
# Do not rename this role. An earlier release granted it the whole API group. Applying a release
# overwrites a role of the same name, but would leave the old role in place under its old name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: infrastructure-remediation
  labels: {fleetwright.dev/aggregate-to-manager: "true"}
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      - hcloudremediationtemplates
      - hetznerbaremetalremediationtemplates
      - hivelocityremediationtemplates
      - libvirtremediationtemplates
      - metal3remediationtemplates
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      - hcloudremediations
      - hetznerbaremetalremediations
      - hivelocityremediations
      - libvirtremediations
      - metal3remediations
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: medik8s-remediation
  labels: {fleetwright.dev/aggregate-to-manager: "true"}
rules:
  - apiGroups: [customized-user-remediation.medik8s.io]
    resources: [customizeduserremediationtemplates]
    verbs: [get, patch]
  - apiGroups: [customized-user-remediation.medik8s.io]
    resources: [customizeduserremediations]
    verbs: [get, create, delete]
  - apiGroups: [fence-agents-remediation.medik8s.io]
    resources: [fenceagentsremediationtemplates]
    verbs: [get, patch]
  - apiGroups: [fence-agents-remediation.medik8s.io]
    resources: [fenceagentsremediations]
    verbs: [get, create, delete]
  - apiGroups: [machine-deletion-remediation.medik8s.io]
    resources: [machinedeletionremediationtemplates]
    verbs: [get, patch]
  - apiGroups: [machine-deletion-remediation.medik8s.io]
    resources: [machinedeletionremediations]
    verbs: [get, create, delete]
  - apiGroups: [self-node-remediation.medik8s.io]
    resources: [selfnoderemediationtemplates]
    verbs: [get, patch]
  - apiGroups: [self-node-remediation.medik8s.io]
    resources: [selfnoderemediations]
    verbs: [get, create, delete]
  - apiGroups: [storage-based-remediation.medik8s.io]
    resources: [storagebasedremediationtemplates]
    verbs: [get, patch]
  - apiGroups: [storage-based-remediation.medik8s.io]
    resources: [storagebasedremediations]
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: remediation-templates}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: remediation-templates}
subjects: [{kind: ServiceAccount, name: manager}]
