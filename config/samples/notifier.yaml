# Nothing is sent until you create the Secret:
#   kubectl create secret generic on-call-hook --from-literal=address=URL
apiVersion: fleetwright.dev/v1alpha1
kind: Notifier
metadata: {name: on-call, namespace: default}
spec:
  format: Slack
  secretRef: {name: on-call-hook}
  events: [RolloutFailed, ApprovalNeeded, BreakerOpen, IncidentNeedsAPerson]    # the default is all events
