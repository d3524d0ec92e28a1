# Without this, a renewal of a Lease queues behind the manager's own writes on a busy API server.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: leases}
spec:
  # Kubernetes has its own controllers' Leases at 100 and 200, and other ServiceAccounts at 9000.
  matchingPrecedence: 300
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: fleetwright-system, name: fleetwright-manager}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: ["*"]
          verbs: ["*"]
