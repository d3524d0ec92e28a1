---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
  name: hostrecords.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: HostRecord
    listKind: HostRecordList
    plural: hostrecords
    singular: hostrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.hostID
      name: Host
      type: string
    - jsonPath: .spec.incidents[-1:].machineName
      name: Machine
      type: string
    - jsonPath: .spec.incidents[-1:].at
      name: Last-Incident
      type: date
    - jsonPath: .spec.quarantinedAt
      name: Quarantined
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HostRecord records a host's past repairs, and whether it is in quarantine. Fleetwright
          writes it in the namespace of the host's Clusters. No Cluster owns it, because hosts
          are reused.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the record.
            properties:
              bareMetalHost:
                description: |-
                  bareMetalHost names the host's Metal3 BareMetalHost, in this namespace. It is set
                  while the quarantine requires the BareMetalHost to be marked as unhealthy, and until
                  that mark has been removed.
                type: string
              hostID:
                description: |-
                  hostID is the host's system UUID. If the UUID cannot identify the host, it is the
                  host's provider ID.
                type: string
              incidents:
                description: |-
                  incidents lists the last 50 incidents in which the host was repaired or quarantined,
                  oldest first.
                items:
                  description: HostIncident is one incident of a host.
                  properties:
                    at:
                      description: at is when the incident was opened.
                      format: date-time
                      type: string
                    cause:
                      description: cause is the incident's first cause.
                      type: string
                    clusterName:
                      description: clusterName names the Cluster that the host was
                        in.
                      type: string
                    machineName:
                      description: machineName names the host's Machine in that Cluster.
                      type: string
                    mode:
                      description: |-
                        mode is the policy's mode during the incident. Incidents in Observe mode count only
                        while the policy is in Observe mode.
                      enum:
                      - Observe
                      - Enforce
                      type: string
                    remediation:
                      description: remediation names the Remediation, which may have
                        been deleted since.
                      type: string
                  required:
                  - at
                  - clusterName
                  - mode
                  - remediation
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              quarantinedAt:
                description: quarantinedAt is set while the host is in quarantine.
                format: date-time
                type: string
              releasedAt:
                description: |-
                  releasedAt is when a person last released the host. Incidents before that time no
                  longer count.
                format: date-time
                type: string
            required:
            - hostID
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.hostID
    served: true
    storage: true
    subresources: {}
