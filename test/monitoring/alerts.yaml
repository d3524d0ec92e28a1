rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: the manager goes while it has claims, and stays away for days
    interval: 1m
    input_series:
      - {series: 'fleetwright_leader{pod="a"}', values: '1x10 stale'}
      - {series: 'fleetwright_leader{pod="b"}', values: '0x30 stale'}
      - {series: 'fleetwright_health_checks_claimed{pod="a"}', values: '3x10 stale'}
    alert_rule_test:
      - {alertname: FleetwrightClaimsWithoutManager, eval_time: 14m}
      - alertname: FleetwrightClaimsWithoutManager
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'Health checks are claimed and no manager is running, so only their standbys repair, and only lone failures. Start one, or run fleetwright release -A.'}
      - alertname: FleetwrightClaimsWithoutManager
        eval_time: 50h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'Health checks are claimed and no manager is running, so only their standbys repair, and only lone failures. Start one, or run fleetwright release -A.'}
  - name: the manager goes with no claims
    interval: 1m
    input_series:
      - {series: 'fleetwright_leader', values: '1x10 stale'}
      - {series: 'fleetwright_health_checks_claimed', values: '3x5 0x4 stale'}
    alert_rule_test:
      - {alertname: FleetwrightClaimsWithoutManager, eval_time: 1h}
      - {alertname: FleetwrightManagerDown, eval_time: 20m}
      - alertname: FleetwrightManagerDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'No manager is running, so nothing is delivered and no drift is repaired.'}
  - name: the other replica takes over
    interval: 1m
    input_series:
      - {series: 'fleetwright_leader{pod="a"}', values: '1x10 stale'}
      - {series: 'fleetwright_leader{pod="b"}', values: '0x11 1x60'}
      - {series: 'fleetwright_health_checks_claimed{pod="a"}', values: '3x10 stale'}
      - {series: 'fleetwright_health_checks_claimed{pod="b"}', values: '_x12 3x60'}
    alert_rule_test:
      - {alertname: FleetwrightClaimsWithoutManager, eval_time: 30m}
      - {alertname: FleetwrightManagerDown, eval_time: 1h}
  - name: buckets stay without a holder, and then get one
    interval: 1m
    input_series:
      - {series: 'fleetwright_buckets_unserved{pod="a"}', values: '0 11 0 0 11x5 0x5'}
      - {series: 'fleetwright_buckets_unserved{pod="b"}', values: '0 11 0 0 11x5 0x5'}
    alert_rule_test:
      - {alertname: FleetwrightClustersWithoutReplica, eval_time: 3m}
      - alertname: FleetwrightClustersWithoutReplica
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica works on some clusters, so nothing is delivered there and only the standbys repair. Read the replicas' logs."}
      - {alertname: FleetwrightClustersWithoutReplica, eval_time: 11m}
  - name: repairs that wait count only under Enforce
    interval: 1m
    input_series:
      - {series: 'fleetwright_repair_breaker_open{mode="Enforce"}', values: '1x9'}
      - {series: 'fleetwright_repair_breaker_open{mode="Observe"}', values: '1x9'}
      - {series: 'fleetwright_incidents_open{mode="Enforce",reason="OutOfSteps"}', values: '1x200'}
      - {series: 'fleetwright_incidents_open{mode="Observe",reason="OutOfSteps"}', values: '1x200'}
      - {series: 'fleetwright_incidents_open{mode="Enforce",reason="WaitingForPods"}', values: '1x200'}
      - {series: 'fleetwright_incidents_open{mode="Enforce",reason="WaitingForBudget"}', values: '1x200'}
    alert_rule_test:
      - alertname: FleetwrightBreakerOpen
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, mode: Enforce}
            exp_annotations: {summary: 'Many nodes have failed together, and their repair is held. Find the shared cause, and then run fleetwright repair resume.'}
      - {alertname: FleetwrightIncidentNeedsAPerson, eval_time: 20m}
      - alertname: FleetwrightIncidentNeedsAPerson
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, mode: Enforce, reason: OutOfSteps}
            exp_annotations: {summary: 'A repair goes no further by itself. fleetwright repair list -A says what to do.'}
      - {alertname: FleetwrightRepairsWaitForBudget, eval_time: 1h}
      - alertname: FleetwrightRepairsWaitForBudget
        eval_time: 121m
        exp_alerts:
          - exp_labels: {severity: warning, mode: Enforce, reason: WaitingForBudget}
            exp_annotations: {summary: 'Nodes fail faster than the budget lets them be repaired.'}
  - name: a short outage and a wait for approval are no trouble
    interval: 1m
    input_series:
      - {series: 'fleetwright_cluster_connected{cluster="gone"}', values: '0x30'}
      - {series: 'fleetwright_cluster_connected{cluster="back"}', values: '0x9 1x20'}
      - {series: 'fleetwright_addon_status{addon="bad",phase="Stalled",reason="RollingBack"}', values: '1x9 stale'}
      - {series: 'fleetwright_addon_status{addon="bad",phase="Stalled",reason="RolledBack"}', values: '_x10 1x20'}
      - {series: 'fleetwright_addon_status{addon="gated",phase="Stalled",reason="WaitingForApproval"}', values: '1x30'}
      - {series: 'fleetwright_policy_status{policy="bad",phase="Stalled"}', values: '1x30'}
      - {series: 'fleetwright_policy_status{policy="good",phase="Ready"}', values: '1x30'}
    alert_rule_test:
      - alertname: FleetwrightClusterUnreachable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: gone}
            exp_annotations: {summary: 'The manager cannot reach this cluster, so it neither delivers nor repairs there. fleetwright explain cluster says why.'}
      - alertname: FleetwrightAddonStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, addon: bad}
            exp_annotations: {summary: 'An add-on has failed, or needs somebody to act. fleetwright status says why.'}
      - alertname: FleetwrightPolicyStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, policy: bad}
            exp_annotations: {summary: 'A RemediationPolicy is not in effect. fleetwright status says why.'}
  - name: a freeze is left on
    interval: 1m
    input_series:
      - {series: 'fleetwright_clusters_frozen{scope="repair"}', values: '2x1500'}
      - {series: 'fleetwright_clusters_frozen{scope="delivery"}', values: '0x1500'}
    alert_rule_test:
      - {alertname: FleetwrightFreezeForgotten, eval_time: 23h}
      - alertname: FleetwrightFreezeForgotten
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: warning, scope: repair}
            exp_annotations: {summary: 'A freeze has lasted for a day.'}
