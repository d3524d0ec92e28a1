apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: fleetwright, namespace: fleetwright-system}
spec:
  groups:
    - name: fleetwright
      rules:
        # The metric disappears when the manager stops, which is when the alert needs it. This rule keeps its last value.
        - record: fleetwright:health_checks_claimed:last_known
          expr: max(fleetwright_health_checks_claimed) or last_over_time(fleetwright:health_checks_claimed:last_known[1d])
        - alert: FleetwrightClaimsWithoutManager
          expr: fleetwright:health_checks_claimed:last_known > 0 and on () absent(fleetwright_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Health checks are claimed and no manager is running, so only their standbys repair, and only lone failures. Start one, or run fleetwright release -A.
        - alert: FleetwrightManagerDown
          expr: absent(fleetwright_leader == 1)
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: No manager is running, so nothing is delivered and no drift is repaired.
        - alert: FleetwrightClustersWithoutReplica
          expr: max(fleetwright_buckets_unserved) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica works on some clusters, so nothing is delivered there and only the standbys repair. Read the replicas' logs.
        - alert: FleetwrightBreakerOpen
          expr: fleetwright_repair_breaker_open{mode="Enforce"} == 1
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: Many nodes have failed together, and their repair is held. Find the shared cause, and then run fleetwright repair resume.
        - alert: FleetwrightIncidentNeedsAPerson
          expr: >-
            fleetwright_incidents_open{mode="Enforce",
            reason=~"WaitingForApproval|ReplacementsStopped|OutOfSteps|NoOwner|ExternalRequestFailed|StepFailing|ControlPlaneAtRisk|TooManyUnhealthy"} > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: A repair goes no further by itself. fleetwright repair list -A says what to do.
        - alert: FleetwrightRepairsWaitForBudget
          expr: fleetwright_incidents_open{mode="Enforce", reason="WaitingForBudget"} > 0
          for: 2h
          labels: {severity: warning}
          annotations:
            summary: Nodes fail faster than the budget lets them be repaired.
        - alert: FleetwrightClusterUnreachable
          expr: fleetwright_cluster_connected == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The manager cannot reach this cluster, so it neither delivers nor repairs there. fleetwright explain cluster says why.
        - alert: FleetwrightAddonStalled
          expr: max by (kind, addon_namespace, addon) (fleetwright_addon_status{phase="Stalled", reason!="WaitingForApproval"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: An add-on has failed, or needs somebody to act. fleetwright status says why.
        - alert: FleetwrightPolicyStalled
          expr: max by (policy_namespace, policy) (fleetwright_policy_status{phase="Stalled"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A RemediationPolicy is not in effect. fleetwright status says why.
        - alert: FleetwrightFreezeForgotten
          expr: max by (scope) (fleetwright_clusters_frozen) > 0
          for: 24h
          labels: {severity: warning}
          annotations:
            summary: A freeze has lasted for a day.
