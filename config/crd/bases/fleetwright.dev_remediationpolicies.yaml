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
          RemediationPolicy makes Fleetwright evaluate the MachineHealthChecks of the selected
          clusters. In Enforce mode, Fleetwright also repairs their nodes in place of Cluster
          API's controller, by the policy's rules and within its budget. A Cluster has at most
          one policy. Fleetwright does not touch the MachineHealthChecks of a Cluster that has
          no policy.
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
            description: spec selects the clusters, and says whether and how to repair
              their nodes.
            properties:
              breaker:
                description: breaker stops repairs when many nodes fail together.
                properties:
                  maxFailing:
                    description: |-
                      maxFailing is how many nodes may fail within the window before the breaker opens. The
                      default is 20% in total, 40% of a cluster and 50% of a failure domain. 100% turns the
                      breaker off for that scope.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is the limit for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is the limit for each failure domain. Machines whose failure domains
                          have the same name count together, across all of the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          total is the limit for all of the policy's clusters together. Like the other limits,
                          it is a number of nodes or a percentage. A percentage is rounded down, but only 0%
                          gives 0.
                        x-kubernetes-int-or-string: true
                    type: object
                  minNodes:
                    description: |-
                      minNodes is the smallest number of failed nodes that can open the breaker. The default
                      is 3.
                    format: int32
                    minimum: 1
                    type: integer
                  window:
                    description: |-
                      window is the time within which failures must begin in order to count together. The
                      default is 10m, and the maximum is 1h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                type: object
              budget:
                description: budget limits how many nodes are repaired, and how fast.
                properties:
                  maxConcurrent:
                    description: |-
                      maxConcurrent limits how many nodes are under repair at once. A node counts from its
                      first Drain, PowerCycle, External or Replace step until it has recovered or its
                      replacement is Ready. The default is 10 in total, and 2 in each cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is the limit for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is the limit for each failure domain. Machines whose failure domains
                          have the same name count together, across all of the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          total is the limit for all of the policy's clusters together. Like the other limits,
                          it is a number of nodes or a percentage. A percentage is rounded down, but only 0%
                          gives 0.
                        x-kubernetes-int-or-string: true
                    type: object
                  maxOutOfService:
                    description: |-
                      maxOutOfService limits how many nodes are cordoned, waiting, quarantined, or still
                      unhealthy after their last step. The default is 25% of each cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is the limit for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is the limit for each failure domain. Machines whose failure domains
                          have the same name count together, across all of the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          total is the limit for all of the policy's clusters together. Like the other limits,
                          it is a number of nodes or a percentage. A percentage is rounded down, but only 0%
                          gives 0.
                        x-kubernetes-int-or-string: true
                    type: object
                  maxPerHour:
                    description: |-
                      maxPerHour limits the number of nodes on which a Drain, PowerCycle, External or
                      Replace step starts in any hour. The default is 30 in total, and 6 in each cluster.
                    properties:
                      cluster:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cluster is the limit for each cluster.
                        x-kubernetes-int-or-string: true
                      failureDomain:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureDomain is the limit for each failure domain. Machines whose failure domains
                          have the same name count together, across all of the policy's clusters.
                        x-kubernetes-int-or-string: true
                      total:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          total is the limit for all of the policy's clusters together. Like the other limits,
                          it is a number of nodes or a percentage. A percentage is rounded down, but only 0%
                          gives 0.
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
              clusterSelector:
                description: |-
                  clusterSelector selects Clusters by label. An empty selector, {}, selects every
                  Cluster in this object's namespace.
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
                  healthyFor is how long all causes must be clear before a node counts as recovered. The
                  default is 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              hosts:
                description: hosts says what happens to a host that keeps needing
                  repair.
                properties:
                  escalateAfter:
                    description: |-
                      escalateAfter is the number of repairs after which a host skips the milder steps. Of a
                      rule's PowerCycle, External, Replace and Quarantine steps, only the last is then
                      tried. The default is 2. A HostRecord keeps 50 repairs, so a higher number turns
                      escalation off.
                    format: int32
                    minimum: 1
                    type: integer
                  quarantineAfter:
                    description: |-
                      quarantineAfter is the number of repairs after which Quarantine replaces all of a
                      rule's PowerCycle, External and Replace steps. The default is 3. A HostRecord keeps 50
                      repairs, so a higher number turns this off.
                    format: int32
                    minimum: 1
                    type: integer
                  window:
                    description: |-
                      window is how long a repair counts against its host. The default is 168h, and the
                      maximum is 2160h.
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
                  maintenanceWindows are the only times at which a Drain, PowerCycle, External or
                  Replace step may start. If the list is empty, steps may start at any time.
                items:
                  description: MaintenanceWindow is a period that recurs every day
                    or every week.
                  properties:
                    days:
                      description: days lists the days on which the window opens.
                        The default is every day.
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
                      description: duration is how long the window stays open. The
                        maximum is 168h.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 30s, 2m or 24h, and at
                          most a year
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                          && duration(self) <= duration('8760h')
                    start:
                      description: start is the time of day at which the window opens,
                        such as "22:00".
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
                  mode is Observe or Enforce. Observe records what Fleetwright would do, and changes
                  nothing. Enforce pauses the clusters' MachineHealthChecks for Cluster API's
                  controller, and does that controller's work. While Fleetwright is down, only the
                  standby repairs clusters in Enforce mode.
                enum:
                - Observe
                - Enforce
                type: string
              namespaceSelector:
                description: |-
                  namespaceSelector selects the namespaces in which to look for Clusters, instead of
                  this object's own namespace. It is allowed only in Fleetwright's namespace. The owners
                  of the selected clusters can read any credentials that an add-on delivers.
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
                  overridable makes an object in Fleetwright's namespace compete by priority with the
                  objects in a Cluster's own namespace, instead of always winning.
                type: boolean
              priority:
                description: |-
                  priority decides between objects that compete for one Cluster. The highest priority
                  wins. In a tie, the object that already has the Cluster wins, and then the first by
                  name. An object in Fleetwright's namespace wins over all others, unless it is
                  overridable.
                format: int32
                type: integer
              reconnectGrace:
                description: |-
                  reconnectGrace is how long Fleetwright waits before it judges any node, after an
                  unreachable cluster becomes reachable again. The default is 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              replacements:
                description: |-
                  replacements slows down, and then stops, replacements in a pool whose new Machines
                  keep failing.
                properties:
                  backoff:
                    description: |-
                      backoff is how long the pool waits after a replacement has failed. It doubles with
                      each further failure. The default is 5m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  maxFailures:
                    description: |-
                      maxFailures is how many replacements may fail in a row before the pool waits for a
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
                  rolloutHold is the longest time that a repair waits for an add-on update in its
                  cluster, since the update may have caused the failure. The default is 30m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 2m or 24h, and at most
                    a year
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                    && duration(self) <= duration('8760h')
              rules:
                description: |-
                  rules say what to do about each cause. The first rule that matches is used. If no rule
                  matches a failed MachineHealthCheck, the step is Replace, or the MachineHealthCheck's
                  own templateRef if it has one.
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
                              onTimeout says what happens after the timeout. Next goes on to the next step. Hold
                              stays in this step, and gives the repair slot back to the budget. The default is Hold
                              for Cordon, Drain and Replace, and Next for the other actions.
                            enum:
                            - Next
                            - Hold
                            type: string
                          podSelector:
                            description: |-
                              podSelector selects the pods that a WaitForPods step waits for, in any namespace. By
                              default, the step waits for every pod that a drain would evict or wait for.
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
                              requireApproval makes the step wait until the Remediation's annotation
                              fleetwright.dev/approve names the step's action.
                            type: boolean
                          templateRef:
                            description: |-
                              templateRef names the remediation template of an External step, in the Cluster's
                              namespace.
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
                      description: when selects the causes and the nodes that the
                        rule applies to.
                      properties:
                        conditions:
                          description: |-
                            conditions lists signals: Node conditions that mean a problem when they are True, such
                            as GPUFault. Do not also list them in a MachineHealthCheck.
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
                        gpuActions:
                          description: |-
                            gpuActions limits the condition GPUFault to faults that need one of these actions:
                            Reset, Reboot or Service. Of a node's faults, the harshest action counts.
                          items:
                            description: GPUAction is what a GPU error needs.
                            enum:
                            - None
                            - RestartApplication
                            - Reset
                            - Reboot
                            - Service
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        gpuCauses:
                          description: |-
                            gpuCauses limits the condition GPUFault to nodes that have one of these causes.
                            ExporterFailed matches only a rule that lists it here.
                          items:
                            description: GPUFaultCause is a class of faults, and the
                              reason of the Node's condition.
                            enum:
                            - FatalXID
                            - DoubleBitECC
                            - RowRemapFailure
                            - HealthWatchFailed
                            - GPUMissing
                            - ExporterFailed
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        healthCheckFailed:
                          description: |-
                            healthCheckFailed matches a Machine that fails a MachineHealthCheck. A rule without
                            conditions always matches such a Machine.
                          type: boolean
                        machineSelector:
                          description: |-
                            machineSelector limits the rule to some Machines. A MachinePool's node that has no
                            Machine is matched by the labels of the MachinePool and of its template.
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
                description: |-
                  standby lets Cluster API's controller repair an isolated failure while no Fleetwright
                  manager runs.
                properties:
                  after:
                    description: |-
                      after is added to each timeout of a MachineHealthCheck to give the standby's timeout.
                      The default is 30m, and the minimum is 1s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  enabled:
                    description: |-
                      enabled says whether Fleetwright creates standby MachineHealthChecks. The default is
                      true.
                    type: boolean
                type: object
              suspend:
                description: |-
                  suspend stops every repair step, as a freeze does. The MachineHealthChecks stay
                  claimed, so Cluster API's controller does not run them either.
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
                  claimedHealthChecks counts the MachineHealthChecks that this policy has taken over,
                  and that Cluster API's controller has stopped running.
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
                description: healthChecks counts the MachineHealthChecks of these
                  clusters.
                format: int32
                type: integer
              noStandby:
                description: |-
                  noStandby lists a few of the clusters in which a MachineHealthCheck has no working
                  standby. Either the policy's rules or maintenance windows allow no standby, or
                  somebody has paused the standby.
                items:
                  description: ClusterNote names a Cluster that needs attention, and
                    says why.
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
                  description: ClusterNote names a Cluster that needs attention, and
                    says why.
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
              openBreakers:
                description: |-
                  openBreakers lists the breakers that are open in mode Enforce, the widest first,
                  whether or not they hold a repair yet. It has at most 50.
                items:
                  description: OpenBreaker is a breaker behind which no disruptive
                    step starts.
                  properties:
                    message:
                      description: message says why the breaker is open, and how to
                        resume repairs.
                      type: string
                    name:
                      description: |-
                        name is the Cluster's namespace and name, or the failure domain's name. It is unset
                        for the scope total.
                      type: string
                    scope:
                      description: scope says whose repairs the breaker holds.
                      enum:
                      - cluster
                      - failureDomain
                      - total
                      type: string
                  required:
                  - message
                  - scope
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              openIncidents:
                description: openIncidents counts this policy's Remediations that
                  have not ended.
                format: int32
                type: integer
              standbyHealthChecks:
                description: standbyHealthChecks counts the standbys of the claimed
                  MachineHealthChecks.
                format: int32
                type: integer
              superseded:
                description: |-
                  superseded lists a few of the selected clusters that another policy governs. Each
                  message names that policy.
                items:
                  description: ClusterNote names a Cluster that needs attention, and
                    says why.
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
                  description: ClusterNote names a Cluster that needs attention, and
                    says why.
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
