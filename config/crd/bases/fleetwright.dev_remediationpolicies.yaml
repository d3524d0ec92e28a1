---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: remediationpolicies.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: RemediationPolicy
    listKind: RemediationPolicyList
    plural: remediationpolicies
    singular: remediationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.healthChecks
      name: Checks
      type: integer
    - jsonPath: .status.claimedHealthChecks
      name: Claimed
      type: integer
    - jsonPath: .status.openIncidents
      name: Incidents
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          RemediationPolicy has Fleetwright evaluate the MachineHealthChecks of the
          selected clusters and, if told to, repair their nodes by rules and within a
          budget, in place of Cluster API's own controller. A Cluster has one policy; without one, Fleetwright does not touch
          its health checks.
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
            description: spec says which clusters to look after, and whether to act.
            properties:
              breaker:
                description: breaker holds repairs where many nodes fail together.
                properties:
                  maxFailing:
                    description: |-
                      maxFailing is how many may fail within the window. The default is 20% in
                      total, 40% of a cluster and 50% of a failure domain. 100% turns one off.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is for each failure domain of Machines, by its name, over all
                          the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: total is over all the policy's clusters.
                        x-kubernetes-int-or-string: true
                    type: object
                  minNodes:
                    description: minNodes is the fewest failures that open the breaker.
                      The default is 3.
                    format: int32
                    minimum: 1
                    type: integer
                  window:
                    description: |-
                      window is how close together the failures must begin. The default is 10m,
                      and the most is 1h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                type: object
              budget:
                description: budget bounds the repairs.
                properties:
                  maxConcurrent:
                    description: |-
                      maxConcurrent bounds the nodes under repair: from their first Drain,
                      PowerCycle, External or Replace until they have recovered or their replacement
                      is Ready. The default is 10 in total, and 2 in a cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is for each failure domain of Machines, by its name, over all
                          the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: total is over all the policy's clusters.
                        x-kubernetes-int-or-string: true
                    type: object
                  maxOutOfService:
                    description: |-
                      maxOutOfService bounds the nodes that are cordoned, waiting, quarantined or
                      beyond their last step. The default is 25% of a cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is for each failure domain of Machines, by its name, over all
                          the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: total is over all the policy's clusters.
                        x-kubernetes-int-or-string: true
                    type: object
                  maxPerHour:
                    description: |-
                      maxPerHour bounds the nodes on which such a step starts in any hour. The
                      default is 30 in total, and 6 in a cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is for each failure domain of Machines, by its name, over all
                          the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: total is over all the policy's clusters.
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
              clusterSelector:
                description: |-
                  clusterSelector selects Clusters by label. {} selects every Cluster in
                  this object's namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              healthyFor:
                description: |-
                  healthyFor is how long every cause must be clear before a node has
                  recovered. The default is 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              hosts:
                description: hosts say what happens to a host that keeps needing repair.
                properties:
                  escalateAfter:
                    description: |-
                      escalateAfter is the number of repairs after which only the last of a rule's
                      PowerCycle, External, Replace and Quarantine is tried. The default is 2.
                    format: int32
                    minimum: 1
                    type: integer
                  quarantineAfter:
                    description: |-
                      quarantineAfter is the number after which Quarantine takes the place of them
                      all. The default is 3. A record holds 50, so more turns either off.
                    format: int32
                    minimum: 1
                    type: integer
                  window:
                    description: |-
                      window is how long a repair counts against its host. The default is 168h,
                      and the most is 2160h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                type: object
              maintenanceWindows:
                description: |-
                  maintenanceWindows, if there are any, are the only times at which a Drain,
                  PowerCycle, External or Replace starts.
                items:
                  description: MaintenanceWindow is a time that comes round each day
                    or each week.
                  properties:
                    days:
                      description: days are those on which it starts. The default
                        is every day.
                      items:
                        description: Weekday is a day of the week.
                        enum:
                        - Monday
                        - Tuesday
                        - Wednesday
                        - Thursday
                        - Friday
                        - Saturday
                        - Sunday
                        type: string
                      maxItems: 7
                      type: array
                      x-kubernetes-list-type: set
                    duration:
                      description: duration is how long it lasts, at most 168h.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 30s, 2m or 24h, and at
                          most a year
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                          && duration(self) <= duration('8760h')
                    start:
                      description: start is the time of day, such as "22:00".
                      maxLength: 5
                      type: string
                    timeZone:
                      description: timeZone is an IANA name, such as Europe/Berlin.
                        The default is UTC.
                      maxLength: 64
                      type: string
                  required:
                  - duration
                  - start
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              mode:
                default: Observe
                description: |-
                  mode Observe records what Fleetwright would do and changes nothing.
                  Enforce pauses the clusters' MachineHealthChecks for Cluster API's
                  controller and does its work; while Fleetwright is down, only the standby
                  repairs those clusters.
                enum:
                - Observe
                - Enforce
                type: string
              namespaceSelector:
                description: |-
                  namespaceSelector selects the namespaces in which to look for Clusters,
                  in place of this object's own. It is allowed only in Fleetwright's
                  namespace. An add-on's credentials become readable to the owners of the
                  clusters it reaches.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              overridable:
                description: |-
                  overridable makes an object in Fleetwright's namespace compete by
                  priority with those in a Cluster's own namespace, and not come first.
                type: boolean
              priority:
                description: |-
                  priority decides between rivals for one Cluster: the highest wins, then
                  the one that is already there, then the first by name. Objects in
                  Fleetwright's namespace come before all others unless overridable.
                format: int32
                type: integer
              reconnectGrace:
                description: |-
                  reconnectGrace is how long there are no verdicts after a cluster comes back.
                  The default is 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              replacements:
                description: replacements slow and then stop the replacing in a pool
                  whose new Machines fail.
                properties:
                  backoff:
                    description: |-
                      backoff is the wait after a replacement has failed. It doubles with each
                      further one. The default is 5m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  maxFailures:
                    description: |-
                      maxFailures is how many may fail in a row before the pool waits for a
                      person. The default is 3.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  timeout:
                    description: timeout is how long a replacement has to become Ready.
                      The default is 1h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                type: object
              rolloutHold:
                description: |-
                  rolloutHold is the longest that a repair waits for a change of an add-on in its
                  cluster, which may be the cause. The default is 30m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              rules:
                description: |-
                  rules say what to do about each cause, and the first that matches counts. A
                  failed health check that none matches gets Replace, or its own templateRef.
                items:
                  description: RepairRule says what to do about some causes.
                  properties:
                    ignoreMaintenanceWindows:
                      description: ignoreMaintenanceWindows lets these steps start
                        at any time.
                      type: boolean
                    steps:
                      description: steps are taken in order, until the node recovers.
                      items:
                        description: RepairStep is one step of a rule.
                        properties:
                          action:
                            description: action is Cordon, WaitForPods, Drain, PowerCycle,
                              External, Replace or Quarantine.
                            enum:
                            - Cordon
                            - WaitForPods
                            - Drain
                            - PowerCycle
                            - External
                            - Replace
                            - Quarantine
                            type: string
                          onTimeout:
                            description: |-
                              onTimeout is Next, to go on to the next step, or Hold, to stay in this one.
                              A step that stays gives its slot back to the budget.
                              The default is Hold for Cordon, Drain and Replace, and otherwise Next.
                            enum:
                            - Next
                            - Hold
                            type: string
                          podSelector:
                            description: |-
                              podSelector selects the pods that WaitForPods waits for, in any namespace.
                              Without it, that is all that a drain would evict or wait for.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          requireApproval:
                            description: |-
                              requireApproval has the step wait until the Remediation's annotation
                              fleetwright.dev/approve names its action.
                            type: boolean
                          templateRef:
                            description: templateRef names the remediation template
                              of External, in the Cluster's namespace.
                            properties:
                              apiVersion:
                                description: apiVersion is the template's group and
                                  version.
                                maxLength: 317
                                type: string
                              kind:
                                description: kind is the template's kind, which ends
                                  in Template.
                                maxLength: 63
                                type: string
                              name:
                                description: name is the template's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            type: object
                          timeout:
                            description: |-
                              timeout is how long the step may take. The default is 30m for Drain and
                              PowerCycle, and otherwise 1h.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration such as 30s, 2m or 24h,
                                and at most a year
                              rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                                && duration(self) <= duration('8760h')
                        required:
                        - action
                        type: object
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    when:
                      description: when says which causes, on which nodes.
                      properties:
                        conditions:
                          description: |-
                            conditions are signals: Node conditions that are a problem when True, such
                            as GPUFault. List them in no MachineHealthCheck.
                          items:
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        for:
                          description: for is how long a condition must have been
                            True. The default is 0s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 30s, 2m or 24h, and
                              at most a year
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                              && duration(self) <= duration('8760h')
                        healthCheckFailed:
                          description: |-
                            healthCheckFailed matches a Machine that fails a MachineHealthCheck. A rule
                            without conditions always does.
                          type: boolean
                        machineSelector:
                          description: |-
                            machineSelector limits the rule to some Machines. A MachinePool's node that
                            has no Machine has the labels of the pool and of its template.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - steps
                  - when
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              standby:
                description: standby lets Cluster API repair a lone failure while
                  no manager runs.
                properties:
                  after:
                    description: |-
                      after is how much longer the standby's timeouts are than the health check's.
                      The default is 30m, and the least is 1s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  enabled:
                    description: enabled is true by default.
                    type: boolean
                type: object
              suspend:
                description: suspend stops every step, as a freeze does. Health checks
                  stay claimed.
                type: boolean
            required:
            - clusterSelector
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says whether the policy is in effect.
            properties:
              claimedHealthChecks:
                description: |-
                  claimedHealthChecks counts the MachineHealthChecks that Cluster API's
                  controller has let go of for this policy.
                format: int32
                type: integer
              clusters:
                description: clusters counts the clusters that this policy governs.
                format: int32
                type: integer
              conditions:
                description: conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              healthChecks:
                description: healthChecks counts their MachineHealthChecks.
                format: int32
                type: integer
              noStandby:
                description: |-
                  noStandby lists a few of the clusters in which the policy's rules or windows
                  leave a health check without a standby, or somebody has paused the standby.
                items:
                  description: ClusterNote names a Cluster that is not as it should
                    be, and why.
                  properties:
                    cluster:
                      description: cluster is the Cluster's namespace and name.
                      type: string
                    message:
                      description: message is the cause in full, with what to do about
                        it.
                      type: string
                    reason:
                      description: reason is the cause in one word.
                      type: string
                  required:
                  - cluster
                  - reason
                  type: object
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
              notReady:
                description: |-
                  notReady lists a few of the clusters in which the policy is not fully in
                  effect.
                items:
                  description: ClusterNote names a Cluster that is not as it should
                    be, and why.
                  properties:
                    cluster:
                      description: cluster is the Cluster's namespace and name.
                      type: string
                    message:
                      description: message is the cause in full, with what to do about
                        it.
                      type: string
                    reason:
                      description: reason is the cause in one word.
                      type: string
                  required:
                  - cluster
                  - reason
                  type: object
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              openIncidents:
                description: openIncidents counts this policy's Remediations that
                  have not ended.
                format: int32
                type: integer
              standbyHealthChecks:
                description: standbyHealthChecks counts the standbys beside them.
                format: int32
                type: integer
              superseded:
                description: |-
                  superseded lists a few of the selected clusters that another policy
                  governs, and names it.
                items:
                  description: ClusterNote names a Cluster that is not as it should
                    be, and why.
                  properties:
                    cluster:
                      description: cluster is the Cluster's namespace and name.
                      type: string
                    message:
                      description: message is the cause in full, with what to do about
                        it.
                      type: string
                    reason:
                      description: reason is the cause in one word.
                      type: string
                  required:
                  - cluster
                  - reason
                  type: object
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: |-
                  warnings lists a few of the clusters in which the policy is in effect, but
                  something keeps nodes from being repaired.
                items:
                  description: ClusterNote names a Cluster that is not as it should
                    be, and why.
                  properties:
                    cluster:
                      description: cluster is the Cluster's namespace and name.
                      type: string
                    message:
                      description: message is the cause in full, with what to do about
                        it.
                      type: string
                    reason:
                      description: reason is the cause in one word.
                      type: string
                  required:
                  - cluster
                  - reason
                  type: object
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
