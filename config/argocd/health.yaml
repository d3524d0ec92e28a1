# A patch for Argo CD's ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml
# Argo CD allows a wildcard only under this key. If your ConfigMap has the key already, add this entry to it.
data:
  resource.customizations: |
    "fleetwright.dev/*":
      health.lua: |
        local function condition(kind)
          for _, found in ipairs((obj.status or {}).conditions or {}) do
            if found.type == kind then return found end
          end
          return {}
        end
        -- These have no Ready condition.
        if obj.kind == "BMCSet" or obj.kind == "AddonRollout" or obj.kind == "HostRecord" or obj.kind == "NotifierRecord" or obj.kind == "Remediation" or obj.kind == "NodeMetricsConfig" then
          return {status = "Healthy"}
        end
        local ready = condition("Ready")
        if ready.observedGeneration == nil or ready.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "Fleetwright has yet to see this change"}
        end
        local waitsForAPerson = {Suspended = true, WaitingForApproval = true, WaitingForConfirmation = true}
        local status = "Progressing"
        if waitsForAPerson[ready.reason] then
          status = "Suspended"
        elseif ready.status == "True" then
          status = "Healthy"
        elseif condition("Stalled").status == "True" then
          status = "Degraded"
        end
        return {status = status, message = ready.message}
