apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {name: fleet, namespace: default}
spec:
  clusterSelector: {}
  # Observe, the default, only records. Enforce takes the health checks over.
  mode: Enforce
  budget:
    maxConcurrent: {total: 5, cluster: 1}
  # With no manager, Cluster API repairs a lone failure this much later. These are the defaults.
  standby: {enabled: true, after: 30m}
  # A failed health check that no rule matches gets Replace.
  rules:
    - when: {conditions: [InletOverheat], for: 2m}
      steps: [{action: Cordon}]
    - when: {conditions: [GPUFault]}
      steps:
        - {action: Cordon}
        - {action: Drain, timeout: 30m}    # stays until every disruption budget allows it
        - {action: PowerCycle, timeout: 20m}    # needs a BMCSet
        - {action: Replace}
