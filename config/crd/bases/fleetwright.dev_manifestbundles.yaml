---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: manifestbundles.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: ManifestBundle
    listKind: ManifestBundleList
    plural: manifestbundles
    singular: manifestbundle
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.clusters.selected
      name: Clusters
      type: integer
    - jsonPath: .status.clusters.ready
      name: Up-to-date
      type: integer
    - jsonPath: .status.revision
      name: Revision
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.slot
      name: Slot
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ManifestBundle delivers any manifests, from ConfigMaps and Secrets, to the
          selected clusters and keeps them as written.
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
            description: spec says what to deliver, and to which clusters.
            properties:
              adopt:
                description: |-
                  adopt says what to do with an object that already exists in the workload
                  cluster. Never, the default, reports it and changes nothing. IfIdentical
                  takes it over if that changes nothing but labels and annotations. Always
                  takes it over. An object that another slot holds is never taken, and one
                  that another slot has let go is taken under any policy.
                enum:
                - Never
                - IfIdentical
                - Always
                type: string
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
              dependsOn:
                description: |-
                  dependsOn names slots that must be ready in a cluster before this add-on is
                  installed or updated there.
                items:
                  maxLength: 48
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              ignore:
                description: |-
                  ignore lists fields that are left to others, such as the replicas that an
                  autoscaler sets. They are written only when the object is created.
                items:
                  description: IgnoreRule leaves fields of some delivered objects
                    to others.
                  properties:
                    kind:
                      description: kind limits the rule to objects of this kind.
                      maxLength: 63
                      type: string
                    name:
                      description: name limits the rule to objects of this name.
                      maxLength: 253
                      type: string
                    namespace:
                      description: namespace limits the rule to objects in this namespace.
                      maxLength: 63
                      type: string
                    paths:
                      description: |-
                        paths are JSON pointers, such as /spec/replicas. An item of a list is
                        chosen by its index, by its name, or with * for all:
                        /spec/template/spec/containers/agent/resources.
                      items:
                        maxLength: 512
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - paths
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              images:
                description: |-
                  images sets registry mirrors and pull secrets for every container that
                  the add-on brings.
                properties:
                  mirrors:
                    description: mirrors rewrite image names. The longest match wins.
                    items:
                      description: ImageMirror rewrites the start of image names.
                      properties:
                        from:
                          description: |-
                            from is a registry, with or without a path, such as nvcr.io or
                            docker.io/library. A name without a registry is on docker.io. "*" stands
                            for any registry.
                          maxLength: 255
                          minLength: 1
                          type: string
                        to:
                          description: to replaces from, such as registry.example.com/nvidia.
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - from
                      - to
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - from
                    x-kubernetes-list-type: map
                  pullSecrets:
                    description: |-
                      pullSecrets name Secrets of type kubernetes.io/dockerconfigjson in this
                      object's namespace. They are copied to the workload cluster and added to
                      every pod. A change to one is delivered at once.
                    items:
                      description: SecretReference names a Secret in the referring
                        object's namespace.
                      properties:
                        name:
                          description: name is the Secret's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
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
              overrides:
                description: |-
                  overrides change settings for some clusters. All that match apply, in
                  order.
                items:
                  description: Override changes an add-on's settings for some clusters.
                  properties:
                    clusterSelector:
                      description: clusterSelector selects the Clusters that get the
                        patch.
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
                    namespaces:
                      description: |-
                        namespaces limits the override to Clusters in these namespaces. In an
                        add-on with a namespaceSelector, it is required if the patch brings in a
                        Secret, or a key of a Secret, that the spec does not use: a tenant chooses
                        its Clusters' labels, but not their namespace.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    patch:
                      description: |-
                        patch is a JSON merge patch of the spec: objects merge, lists are
                        replaced whole and null restores a default. It may set the add-on's own
                        fields, and images, targetNamespace, adopt, ignore and recreate.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - clusterSelector
                  - patch
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              priority:
                description: |-
                  priority decides between rivals for one Cluster: the highest wins, then
                  the one that is already there, then the first by name. Objects in
                  Fleetwright's namespace come before all others unless overridable.
                format: int32
                type: integer
              recreate:
                description: |-
                  recreate says what to do when a change hits an immutable field. Never,
                  the default, reports it. OnImmutableChange deletes the object and creates
                  it again, unless it is a Namespace, a CustomResourceDefinition, a volume
                  or a volume claim. Other data also needs removal.deleteData.
                enum:
                - Never
                - OnImmutableChange
                type: string
              removal:
                description: |-
                  removal says what happens in a cluster that this add-on no longer
                  selects, and everywhere when it is deleted.
                properties:
                  deleteCRDs:
                    description: |-
                      deleteCRDs lets CustomResourceDefinitions be deleted, and with them every
                      object of their kind. By default they are left.
                    type: boolean
                  deleteData:
                    description: |-
                      deleteData lets volume claims, volumes and snapshots be deleted, and also
                      their owners, Secrets with keys that others wrote, and objects that are
                      marked to be kept. By default they stay, and are listed as retained.
                    type: boolean
                  deleteNamespaces:
                    description: |-
                      deleteNamespaces lets Namespaces be deleted, and with them all they hold.
                      By default they are left. One that another slot uses, or that Fleetwright
                      did not create, is always left.
                    type: boolean
                  gracePeriod:
                    description: |-
                      gracePeriod is how long a removal waits, such as 30s or 1h. A cluster
                      that is selected again in that time loses nothing. Objects that a change
                      of the Cluster leaves over wait as long. The default is 2m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 1h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  policy:
                    description: |-
                      policy is Delete, to delete the delivered objects, or Orphan, to leave
                      them running unmanaged. The default is Orphan for a CNIPluginSet and a
                      ManifestBundle, which may be the cluster's network, and otherwise Delete.
                    enum:
                    - Delete
                    - Orphan
                    type: string
                type: object
              rollout:
                description: rollout says how a new revision reaches the clusters.
                properties:
                  maintenanceWindows:
                    description: |-
                      maintenanceWindows, if there are any, are the only times at which an update or
                      a removal starts. First installs and rollbacks do not wait.
                    items:
                      description: MaintenanceWindow is a time that comes round each
                        day or each week.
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
                          - message: must be a duration such as 30s, 2m or 24h, and
                              at most a year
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
                  maxConcurrent:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxConcurrent is how many clusters are updated at a time: a number, or a
                      percentage of them all. The default is 25%, and it is at least one. First
                      installs are not limited.
                    x-kubernetes-int-or-string: true
                  maxSickenedNodes:
                    description: |-
                      maxSickenedNodes is how many of a cluster's nodes may turn unhealthy during
                      its change. The default is none.
                    format: int32
                    minimum: 0
                    type: integer
                  onFailure:
                    description: |-
                      onFailure is Halt, the default, to go no further; Rollback, to also return
                      the clusters to the last good revision; or Continue.
                    enum:
                    - Halt
                    - Rollback
                    - Continue
                    type: string
                  timeout:
                    description: timeout is how long one cluster has to become ready.
                      The default is 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 2m or 24h, and at most
                        a year
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('8760h')
                  waves:
                    description: waves go in order. A cluster is in the first that
                      matches, and the rest go last.
                    items:
                      description: Wave is some clusters that get a revision before
                        others do.
                      properties:
                        clusterSelector:
                          description: clusterSelector selects its clusters, among
                            the add-on's. {} selects all that are left.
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
                        name:
                          description: name names it in statuses and approvals.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        requireApproval:
                          description: |-
                            requireApproval has it wait until the add-on's annotation fleetwright.dev/approve
                            has <revision>/<name>.
                          type: boolean
                        soak:
                          description: soak is how long its clusters are watched once
                            all are ready. The default is 0s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 30s, 2m or 24h, and
                              at most a year
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$')
                              && duration(self) <= duration('8760h')
                      required:
                      - clusterSelector
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              slot:
                description: |-
                  slot is the place this add-on takes in a cluster. A cluster runs one
                  add-on in each slot, and a change of add-on within a slot is an update in
                  place. The default is cni-plugins for a CNIPluginSet, dcgm-exporter for a
                  DCGMExporter, node-metrics for a NodeMetricsSet, datadog for a Datadog
                  agent, and otherwise the kind in lower case, a dash and the name. Immutable.
                maxLength: 48
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
              sources:
                description: |-
                  sources are ConfigMaps and Secrets in this object's namespace. Every key
                  is read, in key order, as YAML or JSON, gzipped or plain. While a source
                  is missing, empty or unparsable, clusters keep what they have.
                items:
                  description: |-
                    SourceReference names a ConfigMap or Secret in the referring object's
                    namespace.
                  properties:
                    kind:
                      description: kind is ConfigMap or Secret.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: name is the source's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              suspend:
                description: |-
                  suspend holds the add-on as it is: no new revision, no new cluster, no step
                  of a rollout and no removal. Drift is still repaired; a freeze stops that too.
                type: boolean
              targetNamespace:
                description: |-
                  targetNamespace is the add-on's namespace in the workload cluster. If it
                  is missing it is created, labelled for privileged pods. The default is
                  fleetwright-addons.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: must not be the manager's namespace, because a hub may
                    manage itself
                  rule: self != 'fleetwright-system'
              template:
                description: |-
                  template expands Go templates, such as "{{ .Cluster.Name }}", in the
                  manifests' strings. The manifests are parsed first, so a value is always
                  text and a template must be quoted.
                type: boolean
            required:
            - clusterSelector
            - sources
            type: object
            x-kubernetes-validations:
            - fieldPath: .slot
              message: 'slot is immutable: it names the objects in the workload clusters'
              rule: has(self.slot) == has(oldSelf.slot) && (!has(self.slot) || self.slot
                == oldSelf.slot)
          status:
            default:
              observedGeneration: -1
            description: status says how far delivery has come.
            properties:
              clusters:
                description: clusters counts clusters by state.
                properties:
                  failed:
                    description: failed counts clusters in which somebody has to act.
                    format: int32
                    type: integer
                  progressing:
                    description: progressing counts clusters that are on their way.
                    format: int32
                    type: integer
                  ready:
                    description: ready counts clusters that run the current revision
                      and are ready.
                    format: int32
                    type: integer
                  removing:
                    description: removing counts clusters that the add-on has yet
                      to leave.
                    format: int32
                    type: integer
                  selected:
                    description: selected counts the clusters that the selectors match.
                    format: int32
                    type: integer
                  superseded:
                    description: superseded counts clusters in which another add-on
                      has the slot.
                    format: int32
                    type: integer
                  unknown:
                    description: unknown counts clusters that are unreachable, paused
                      or frozen.
                    format: int32
                    type: integer
                type: object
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
              notReady:
                description: |-
                  notReady lists a few of the clusters that are not ready, failures first.
                  The ClusterAddons have them all.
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
              retained:
                description: |-
                  retained lists a few of the clusters that keep objects which have left the
                  add-on. The ClusterAddons list the objects.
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
              revision:
                description: revision is the revision that the selected clusters should
                  run.
                type: string
              rollout:
                description: rollout says how far that has come.
                properties:
                  failure:
                    description: failure is the first gate that failed.
                    properties:
                      at:
                        description: at is when.
                        format: date-time
                        type: string
                      cluster:
                        description: cluster is the Cluster's namespace and name.
                        type: string
                      evidence:
                        description: evidence is what was seen there.
                        type: string
                    required:
                    - at
                    - cluster
                    - evidence
                    type: object
                  lastGoodRevision:
                    description: lastGoodRevision is the last that passed every wave.
                    type: string
                  skipped:
                    description: skipped lists a few of the clusters that the waves
                      have passed by.
                    items:
                      description: ClusterNote names a Cluster that is not as it should
                        be, and why.
                      properties:
                        cluster:
                          description: cluster is the Cluster's namespace and name.
                          type: string
                        message:
                          description: message is the cause in full, with what to
                            do about it.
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
                  updated:
                    description: updated counts the clusters that have been given
                      the revision.
                    format: int32
                    type: integer
                  wave:
                    description: wave is the current one. It is unset once all are
                      through.
                    type: string
                type: object
              slot:
                description: slot is the slot in use, whether set or defaulted.
                type: string
              superseded:
                description: |-
                  superseded lists a few of the selected clusters in which another add-on
                  has the slot, and names it.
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
