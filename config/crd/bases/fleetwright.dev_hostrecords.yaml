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
          HostRecord is a host's past repairs, and its quarantine. Fleetwright writes it,
          in the namespace of the host's Clusters. No Cluster owns it, since hosts are reused.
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
            description: spec is the record.
            properties:
              bareMetalHost:
                description: |-
                  bareMetalHost names the host's Metal3 BareMetalHost, in this namespace, while that
                  is to be marked as unhealthy for the quarantine, or is marked still.
                type: string
              hostID:
                description: hostID is the host's system UUID or, if that is of no
                  use, its provider ID.
                type: string
              incidents:
                description: incidents are the last 50 in which it was repaired or
                  quarantined, oldest first.
                items:
                  description: HostIncident is one incident of a host's.
                  properties:
                    at:
                      description: at is when the incident was opened.
                      format: date-time
                      type: string
                    cause:
                      description: cause is its first cause.
                      type: string
                    clusterName:
                      description: clusterName names the Cluster that the host was
                        in.
                      type: string
                    machineName:
                      description: machineName names its Machine there.
                      type: string
                    mode:
                      description: mode is the incident's. Those under Observe count
                        only under Observe.
                      enum:
                      - Observe
                      - Enforce
                      type: string
                    remediation:
                      description: remediation names the Remediation, which may be
                        gone by now.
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
                description: releasedAt is when a person last released it. Earlier
                  incidents no longer count.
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
