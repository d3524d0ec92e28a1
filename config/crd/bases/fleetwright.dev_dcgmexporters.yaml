---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: dcgmexporters.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: DCGMExporter
    listKind: DCGMExporterList
    plural: dcgmexporters
    singular: dcgmexporter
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
          DCGMExporter runs NVIDIA's DCGM exporter on the GPU nodes of the selected
          clusters.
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
              allowUnknownCounters:
                description: |-
                  allowUnknownCounters accepts field names that this release does not know,
                  for an image with a newer DCGM. One name that the exporter does not know
                  stops it from starting.
                type: boolean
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
              counters:
                description: |-
                  counters lists the fields to export, one to a line: DCGM field,
                  Prometheus type, help text. Lines that start with # are comments. The
                  default covers clocks, temperature, power, utilisation, memory and
                  errors. A change restarts the exporters.
                maxLength: 262144
                type: string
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
              env:
                description: env adds variables to the exporter, such as DCGM_EXPORTER_INTERVAL.
                items:
                  description: EnvVar represents an environment variable present in
                    a Container.
                  properties:
                    name:
                      description: |-
                        Name of the environment variable.
                        May consist of any printable ASCII characters except '='.
                      type: string
                    value:
                      description: |-
                        Variable references $(VAR_NAME) are expanded
                        using the previously defined environment variables in the container and
                        any service environment variables. If a variable cannot be resolved,
                        the reference in the input string will be unchanged. Double $$ are reduced
                        to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                        "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                        Escaped references will never be expanded, regardless of whether the variable
                        exists or not.
                        Defaults to "".
                      type: string
                    valueFrom:
                      description: Source for the environment variable's value. Cannot
                        be used if value is not empty.
                      properties:
                        configMapKeyRef:
                          description: Selects a key of a ConfigMap.
                          properties:
                            key:
                              description: The key to select.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          description: |-
                            Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                            spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                          properties:
                            apiVersion:
                              description: Version of the schema the FieldPath is
                                written in terms of, defaults to "v1".
                              type: string
                            fieldPath:
                              description: Path of the field to select in the specified
                                API version.
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          description: |-
                            FileKeyRef selects a key of the env file.
                            Requires the EnvFiles feature gate to be enabled.
                          properties:
                            key:
                              description: |-
                                The key within the env file. An invalid key will prevent the pod from starting.
                                The keys defined within a source may consist of any printable ASCII characters except '='.
                                During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                              type: string
                            optional:
                              default: false
                              description: |-
                                Specify whether the file or its key must be defined. If the file or key
                                does not exist, then the env var is not published.
                                If optional is set to true and the specified key does not exist,
                                the environment variable will not be set in the Pod's containers.

                                If optional is set to false and the specified key does not exist,
                                an error will be returned during Pod creation.
                              type: boolean
                            path:
                              description: |-
                                The path within the volume from which to select the file.
                                Must be relative and may not contain the '..' path or start with '..'.
                              type: string
                            volumeName:
                              description: The name of the volume mount containing
                                the env file.
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          description: |-
                            Selects a resource of the container: only resources limits and requests
                            (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                          properties:
                            containerName:
                              description: 'Container name: required for volumes,
                                optional for env vars'
                              type: string
                            divisor:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Specifies the output format of the exposed
                                resources, defaults to "1"
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              description: 'Required: resource to select'
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          description: Selects a key of a secret in the pod's namespace
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              existing:
                description: |-
                  existing delivers no exporter, and takes faults from one that something
                  else runs, such as gpu-operator.
                properties:
                  namespace:
                    description: namespace is that of its pods, in the workload cluster.
                    maxLength: 63
                    minLength: 1
                    type: string
                  podSelector:
                    description: podSelector selects its pods.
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
                  port:
                    description: port is where they serve /metrics. The default is
                      9400.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  tls:
                    description: tls has them scraped over HTTPS.
                    properties:
                      caBundle:
                        description: caBundle is the certificates to trust, in PEM.
                        maxLength: 32768
                        type: string
                      insecureSkipVerify:
                        description: insecureSkipVerify accepts any certificate.
                        type: boolean
                      serverName:
                        description: serverName is the name to expect in the certificate,
                          in place of the address.
                        maxLength: 253
                        type: string
                    type: object
                required:
                - namespace
                - podSelector
                type: object
              faults:
                description: faults turns hardware faults into the Node condition
                  GPUFault.
                properties:
                  bootGrace:
                    description: |-
                      bootGrace is how long after a node's boot its samples are ignored. The
                      default is 2m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s or 5m, and at most a
                        day
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        && duration(self) <= duration('24h')
                  collector:
                    description: collector changes the collector's pod.
                    properties:
                      image:
                        description: image is a Fleetwright spoke image. The default
                          is the manager's --spoke-image.
                        maxLength: 512
                        type: string
                      override:
                        description: |-
                          override is a strategic merge patch of the pod template, with metadata and
                          spec. The container is named collector.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  enabled:
                    description: |-
                      enabled delivers a collector that scrapes the exporters, and adds the
                      counters that it needs to them.
                    type: boolean
                  fatalXIDs:
                    description: |-
                      fatalXIDs are the XID codes that are faults. The default is 48, 64, 74, 79,
                      95, 119, 120 and 140. Every other code is left to the application.
                    items:
                      format: int32
                      minimum: 1
                      type: integer
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  ignoreCauses:
                    description: ignoreCauses lists causes that are no fault.
                    items:
                      description: GPUFaultCause is a class of faults, and the reason
                        of the Node's condition.
                      enum:
                      - FatalXID
                      - DoubleBitECC
                      - RowRemapFailure
                      - HealthWatchFailed
                      - GPUMissing
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: set
                  ignoreHealthWatches:
                    description: |-
                      ignoreHealthWatches lists DCGM's health watches whose failure is no fault,
                      such as THERMAL or POWER.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  interval:
                    description: interval is the time between samples. The default
                      is 15s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 24h, such as 15s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        >= duration('1s') && duration(self) <= duration('24h')
                  samples:
                    description: |-
                      samples is how many in a row must show a fault, or show none after a
                      reboot. The default is 3.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                type: object
              followAgent:
                description: |-
                  followAgent names the slot of a NodeAgent, such as datadog. The exporter
                  then runs only in those selected clusters where that agent has
                  acceleratedCompute, and is removed from the others.
                maxLength: 48
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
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
                  image is the exporter's image. The default comes with the Fleetwright
                  release.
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
              nodeSelector:
                description: |-
                  nodeSelector selects the nodes to run on; {} selects all. The default
                  selects nodes that gpu-operator or Node Feature Discovery has labelled as
                  having an NVIDIA GPU.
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
              priorityClassName:
                description: priorityClassName names the pods' PriorityClass.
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
                  resources are the exporter's. The default requests 100m of CPU and 128Mi
                  of memory, and limits memory to 512Mi.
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
              runtimeClassName:
                description: |-
                  runtimeClassName names the RuntimeClass of NVIDIA's container runtime.
                  Set it unless that runtime is the nodes' default.
                maxLength: 253
                type: string
              serviceMonitor:
                description: |-
                  serviceMonitor configures the ServiceMonitor, which is delivered to
                  clusters that serve that API.
                properties:
                  enabled:
                    description: enabled can be set to false to deliver none.
                    type: boolean
                  interval:
                    description: interval is the scrape interval, such as 30s. The
                      default is 15s.
                    maxLength: 32
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: |-
                      labels are put on the ServiceMonitor, for a Prometheus that selects by
                      label.
                    type: object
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
              tls:
                description: tls serves the metrics over HTTPS.
                properties:
                  secretName:
                    description: |-
                      secretName names a Secret in this object's namespace with tls.crt, tls.key
                      and, for Prometheus to trust, optionally ca.crt. It is copied to the
                      workload cluster, and a change to it is delivered at once.
                    maxLength: 253
                    minLength: 1
                    type: string
                  serverName:
                    description: |-
                      serverName is the name that Prometheus expects in the certificate. The
                      default is the Service's: the slot, the target namespace and svc, joined
                      by dots.
                    maxLength: 253
                    type: string
                required:
                - secretName
                type: object
              tolerations:
                description: tolerations are added to the one for the nvidia.com/gpu
                  taint.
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
