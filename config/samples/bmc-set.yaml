apiVersion: fleetwright.dev/v1alpha1
kind: BMCSet
metadata: {name: hall-1, namespace: fleetwright-system}
spec:
  clusterNamespace: default
  basicAuthSecret: {name: bmc-power}    # username and password, in fleetwright-system
  # No Machine in the sandbox has these provider IDs, so no BMC is contacted.
  hosts:
    - {providerID: "metal3://default/host-1/*", endpoint: "https://bmc-1.example.invalid"}
    - {providerID: "metal3://default/host-2/*", endpoint: "https://bmc-2.example.invalid"}
