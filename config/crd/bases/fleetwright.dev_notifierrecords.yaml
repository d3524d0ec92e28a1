---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: notifierrecords.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: NotifierRecord
    listKind: NotifierRecordList
    plural: notifierrecords
    singular: notifierrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.lastSentAt
      name: Last-sent
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NotifierRecord records what the Notifier of the same name has announced, and what it has
          yet to send. Fleetwright writes it. The record is in the spec, because clusterctl move
          drops status.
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
              lastSentAt:
                description: lastSentAt is when the receiver last accepted a message.
                format: date-time
                type: string
              problems:
                description: problems lists the problems that have been announced,
                  so that none is announced twice.
                items:
                  description: AnnouncedProblem is a problem for which a notice has
                    been queued.
                  properties:
                    at:
                      description: at is when the problem was last announced.
                      format: date-time
                      type: string
                    change:
                      description: change tells this problem from the next of its
                        topic.
                      type: string
                    clearSince:
                      description: clearSince is the time since which the problem
                        has not been seen.
                      format: date-time
                      type: string
                    clusters:
                      description: clusters lists the clusters in which a breaker
                        is known to have held repairs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    event:
                      description: event is the kind of problem.
                      enum:
                      - RolloutFailed
                      - ApprovalNeeded
                      - ConfirmationNeeded
                      - GateUnknown
                      - BreakerOpen
                      - IncidentNeedsAPerson
                      type: string
                    object:
                      description: object is the add-on, the RemediationPolicy or
                        the Remediation that has the problem.
                      properties:
                        kind:
                          description: kind is the object's kind.
                          type: string
                        name:
                          description: name is the object's name.
                          type: string
                        namespace:
                          description: namespace is the object's namespace.
                          type: string
                      required:
                      - kind
                      - name
                      - namespace
                      type: object
                    resolved:
                      description: resolved is true if the problem is over, though
                        the object's status still shows it.
                      type: boolean
                  required:
                  - at
                  - event
                  - object
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              queue:
                description: queue lists the notices that the receiver has yet to
                  accept, oldest first.
                items:
                  description: Notice says that a problem has begun or ended.
                  properties:
                    at:
                      description: at is when Fleetwright saw the problem begin or
                        end.
                      format: date-time
                      type: string
                    change:
                      description: change tells this problem from the next of its
                        topic.
                      type: string
                    cluster:
                      description: cluster is the namespace and name of the Cluster
                        that shows the problem, if one does.
                      type: string
                    detail:
                      description: detail has the evidence, and what to do.
                      type: string
                    event:
                      description: event is the kind of problem.
                      enum:
                      - RolloutFailed
                      - ApprovalNeeded
                      - ConfirmationNeeded
                      - GateUnknown
                      - BreakerOpen
                      - IncidentNeedsAPerson
                      type: string
                    gate:
                      description: gate names the gate that failed or has no answer.
                      type: string
                    object:
                      description: object is the add-on, the RemediationPolicy or
                        the Remediation that has the problem.
                      properties:
                        kind:
                          description: kind is the object's kind.
                          type: string
                        name:
                          description: name is the object's name.
                          type: string
                        namespace:
                          description: namespace is the object's namespace.
                          type: string
                      required:
                      - kind
                      - name
                      - namespace
                      type: object
                    resolved:
                      description: resolved is true if the problem has ended.
                      type: boolean
                  required:
                  - at
                  - event
                  - object
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              refilledAt:
                description: refilledAt is when the Notifier may again send a full
                  burst of messages.
                format: date-time
                type: string
              retryAt:
                description: retryAt is the time until which the receiver has asked
                  to be left alone.
                format: date-time
                type: string
              sending:
                description: |-
                  sending is how many notices, from the start of the queue, make up the message that is
                  being sent. It is recorded first, so that every attempt sends the same message.
                format: int32
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
