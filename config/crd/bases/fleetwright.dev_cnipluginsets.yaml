---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: cnipluginsets.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: CNIPluginSet
    listKind: CNIPluginSetList
    plural: cnipluginsets
    singular: cnipluginset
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
          CNIPluginSet installs CNI plugins, and optionally their configs, on the nodes
          of the selected clusters. It starts on nodes that have no pod network yet.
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
              binDirectory:
                description: |-
                  binDirectory is where the nodes' runtime looks for plugins. The default is
                  /opt/cni/bin, or that of OpenShift, k3s or GKE where one is detected.
                maxLength: 1024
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
              configDirectory:
                description: |-
                  configDirectory is where it looks for configs. The default is
                  /etc/cni/net.d, or that of OpenShift or k3s where one is detected.
                maxLength: 1024
                type: string
              configs:
                additionalProperties:
                  type: string
                description: |-
                  configs are network configs, in JSON or YAML, by file name, such as
                  10-bridge.conflist. Every string is a Go template over the Cluster and the
                  Node, as in "{{ .Node.PodCIDR }}".
                maxProperties: 32
                type: object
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
              existingFiles:
                description: |-
                  existingFiles says what to do where a node has another file of the same
                  name that this add-on did not install. Report, the default, leaves it and
                  is not ready. Keep leaves it and is content. Overwrite replaces it.
                enum:
                - Report
                - Keep
                - Overwrite
                type: string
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
              image:
                description: |-
                  image has the plugins. With sourceDirectory it may be any image; without,
                  it must be a Fleetwright spoke image. The default is installerImage.
                maxLength: 512
                type: string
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
              installerImage:
                description: |-
                  installerImage is a Fleetwright spoke image. The default is the manager's
                  --spoke-image.
                maxLength: 512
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
              nodeAffinity:
                description: nodeAffinity limits the nodes. Windows nodes are always
                  left out.
                properties:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    description: |-
                      The scheduler will prefer to schedule pods to nodes that satisfy
                      the affinity expressions specified by this field, but it may choose
                      a node that violates one or more of the expressions. The node that is
                      most preferred is the one with the greatest sum of weights, i.e.
                      for each node that meets all of the scheduling requirements (resource
                      request, requiredDuringScheduling affinity expressions, etc.),
                      compute a sum by iterating through the elements of this field and adding
                      "weight" to the sum if the node matches the corresponding matchExpressions; the
                      node(s) with the highest sum are the most preferred.
                    items:
                      description: |-
                        An empty preferred scheduling term matches all objects with implicit weight 0
                        (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                      properties:
                        preference:
                          description: A node selector term, associated with the corresponding
                            weight.
                          properties:
                            matchExpressions:
                              description: A list of node selector requirements by
                                node's labels.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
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
                            matchFields:
                              description: A list of node selector requirements by
                                node's fields.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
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
                          type: object
                          x-kubernetes-map-type: atomic
                        weight:
                          description: Weight associated with matching the corresponding
                            nodeSelectorTerm, in the range 1-100.
                          format: int32
                          type: integer
                      required:
                      - preference
                      - weight
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  requiredDuringSchedulingIgnoredDuringExecution:
                    description: |-
                      If the affinity requirements specified by this field are not met at
                      scheduling time, the pod will not be scheduled onto the node.
                      If the affinity requirements specified by this field cease to be met
                      at some point during pod execution (e.g. due to an update), the system
                      may or may not try to eventually evict the pod from its node.
                    properties:
                      nodeSelectorTerms:
                        description: Required. A list of node selector terms. The
                          terms are ORed.
                        items:
                          description: |-
                            A null or empty node selector term matches no objects. The requirements of
                            them are ANDed.
                            The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                          properties:
                            matchExpressions:
                              description: A list of node selector requirements by
                                node's labels.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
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
                            matchFields:
                              description: A list of node selector requirements by
                                node's fields.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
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
                          type: object
                          x-kubernetes-map-type: atomic
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - nodeSelectorTerms
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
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
              plugins:
                description: |-
                  plugins names the binaries to install. The default is all in the image.
                  One that is taken off the list stays on the nodes, since running pods need
                  it to be deleted.
                items:
                  maxLength: 128
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: set
              priority:
                description: |-
                  priority decides between rivals for one Cluster: the highest wins, then
                  the one that is already there, then the first by name. Objects in
                  Fleetwright's namespace come before all others unless overridable.
                format: int32
                type: integer
              priorityClassName:
                description: |-
                  priorityClassName names the pods' PriorityClass. The default is
                  system-node-critical, except on GKE, which keeps that for kube-system.
                maxLength: 253
                type: string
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
              resources:
                description: |-
                  resources are the installer's. The default requests 10m of CPU and 32Mi of
                  memory.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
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
              sourceDirectory:
                description: sourceDirectory is where image keeps the plugins, such
                  as /usr/src/cni/bin.
                maxLength: 1024
                type: string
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
              tolerations:
                description: |-
                  tolerations replace the default, which tolerates every taint. The taints
                  of a node that is starting are always tolerated.
                items:
                  description: |-
                    The pod this Toleration is attached to tolerates any taint that matches
                    the triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: |-
                        Effect indicates the taint effect to match. Empty means match all taint effects.
                        When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: |-
                        Key is the taint key that the toleration applies to. Empty means match all taint keys.
                        If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                      type: string
                    operator:
                      description: |-
                        Operator represents a key's relationship to the value.
                        Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                        Exists is equivalent to wildcard for value, so that a pod can
                        tolerate all taints of a particular category.
                        Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                      type: string
                    tolerationSeconds:
                      description: |-
                        TolerationSeconds represents the period of time the toleration (which must be
                        of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                        it is not set, which means tolerate the taint forever (do not evict). Zero and
                        negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: |-
                        Value is the taint value the toleration matches to.
                        If the operator is Exists, the value should be empty, otherwise just a regular string.
                      type: string
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              updateStrategy:
                description: |-
                  updateStrategy says how pods are replaced within a cluster, as in a
                  DaemonSet. maxSurge is refused.
                properties:
                  rollingUpdate:
                    description: Rolling update config params. Present only if type
                      = "RollingUpdate".
                    properties:
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          The maximum number of nodes with an existing available DaemonSet pod that
                          can have an updated DaemonSet pod during during an update.
                          Value can be an absolute number (ex: 5) or a percentage of desired pods (ex: 10%).
                          This can not be 0 if MaxUnavailable is 0.
                          Absolute number is calculated from percentage by rounding up to a minimum of 1.
                          Default value is 0.
                          Example: when this is set to 30%, at most 30% of the total number of nodes
                          that should be running the daemon pod (i.e. status.desiredNumberScheduled)
                          can have their a new pod created before the old pod is marked as deleted.
                          The update starts by launching new pods on 30% of nodes. Once an updated
                          pod is available (Ready for at least minReadySeconds) the old DaemonSet pod
                          on that node is marked deleted. If the old pod becomes unavailable for any
                          reason (Ready transitions to false, is evicted, or is drained) an updated
                          pod is immediately created on that node without considering surge limits.
                          Allowing surge implies the possibility that the resources consumed by the
                          daemonset on any given node can double if the readiness check fails, and
                          so resource intensive daemonsets should take into account that they may
                          cause evictions during disruption.
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          The maximum number of DaemonSet pods that can be unavailable during the
                          update. Value can be an absolute number (ex: 5) or a percentage of total
                          number of DaemonSet pods at the start of the update (ex: 10%). Absolute
                          number is calculated from percentage by rounding up.
                          This cannot be 0 if MaxSurge is 0
                          Default value is 1.
                          Example: when this is set to 30%, at most 30% of the total number of nodes
                          that should be running the daemon pod (i.e. status.desiredNumberScheduled)
                          can have their pods stopped for an update at any given time. The update
                          starts by stopping at most 30% of those DaemonSet pods and then brings
                          up new DaemonSet pods in their place. Once the new pods are available,
                          it then proceeds onto other DaemonSet pods, thus ensuring that at least
                          70% of original number of DaemonSet pods are available at all times during
                          the update.
                        x-kubernetes-int-or-string: true
                    type: object
                  type:
                    description: Type of daemon set update. Can be "RollingUpdate"
                      or "OnDelete". Default is RollingUpdate.
                    type: string
                type: object
            required:
            - clusterSelector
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
