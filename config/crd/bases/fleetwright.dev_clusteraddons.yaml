---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusteraddons.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: ClusterAddon
    listKind: ClusterAddonList
    plural: clusteraddons
    singular: clusteraddon
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.slot
      name: Slot
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.appliedRevision
      name: Revision
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.addon.name
      name: Addon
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
          ClusterAddon is one slot in one cluster: the revision it should run, and how
          that is going. Fleetwright writes it. Deleting it removes nothing from the
          cluster.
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
            description: spec is what the cluster should run in the slot.
            properties:
              acceleratedCompute:
                description: acceleratedCompute is that setting of the revision, for
                  this cluster.
                type: boolean
              addon:
                description: addon is the add-on that has the slot.
                properties:
                  kind:
                    description: kind is the add-on's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: name is the add-on's name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: namespace is the add-on's namespace.
                    maxLength: 63
                    type: string
                required:
                - kind
                - name
                - namespace
                type: object
              assignedAt:
                description: |-
                  assignedAt has the times at which the slot was last given a revision, oldest
                  first. A workload cluster that records another, later time is ahead of this hub.
                items:
                  format: date-time
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              change:
                description: change is set while the revision is on trial, or is being
                  rolled back to.
                properties:
                  checkAt:
                    description: checkAt asks delivery for a fresh look, so that no
                      gate is judged on an old status.
                    format: date-time
                    type: string
                  dueAt:
                    description: dueAt is when the change should be through, with
                      its timeout and its soak.
                    format: date-time
                    type: string
                  from:
                    description: from is what the slot had before, if anything.
                    properties:
                      addon:
                        description: addon is the add-on.
                        properties:
                          kind:
                            description: kind is the add-on's kind.
                            maxLength: 63
                            type: string
                          name:
                            description: name is the add-on's name.
                            maxLength: 253
                            type: string
                          namespace:
                            description: namespace is the add-on's namespace.
                            maxLength: 63
                            type: string
                        required:
                        - kind
                        - name
                        - namespace
                        type: object
                      revision:
                        description: revision is its revision.
                        type: string
                    required:
                    - addon
                    - revision
                    type: object
                  startedAt:
                    description: startedAt is when the cluster was given the revision.
                      Nodes that sicken later fail the gate.
                    format: date-time
                    type: string
                  unsettledSince:
                    description: unsettledSince is the start of the first change,
                      where one has followed another.
                    format: date-time
                    type: string
                required:
                - dueAt
                - startedAt
                - unsettledSince
                type: object
              clusterName:
                description: clusterName names the Cluster, in this namespace. Immutable.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: clusterName is immutable
                  rule: self == oldSelf
              clusterUIDs:
                description: |-
                  clusterUIDs are the UIDs that the Cluster has had, oldest first. A move gives
                  it a new UID, and the workload cluster knows its owner by any of them.
                items:
                  description: |-
                    UID is a type that holds unique ID values, including UUIDs.  Because we
                    don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                    intent and helps make sure that UIDs and names do not get conflated.
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              confirmations:
                description: confirmations are those that the status asks for and
                  a person has given.
                items:
                  type: string
                maxItems: 101
                type: array
                x-kubernetes-list-type: atomic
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
              firstInstall:
                description: firstInstall is true until the slot has been ready in
                  this cluster.
                type: boolean
              namespaceUID:
                description: |-
                  namespaceUID is that of this namespace when the add-on last reached it. A move
                  makes a namespace without its labels, which must not look like a deselection.
                type: string
              pruneConfirmed:
                description: pruneConfirmed lets the revision delete most of what
                  the cluster has.
                type: boolean
              removal:
                description: |-
                  removal is the recorded decision to take the add-on out of the cluster.
                  Without it nothing is removed.
                properties:
                  confirmed:
                    description: confirmed is true if a person has confirmed it, or
                      deleted the add-on.
                    type: boolean
                  decidedAt:
                    description: decidedAt is when the add-on was deleted or stopped
                      selecting the cluster.
                    format: date-time
                    type: string
                  heldFor:
                    description: heldFor says what else the removal waits for. Nothing
                      happens while it is set.
                    type: string
                  notBefore:
                    description: notBefore is the end of the grace period.
                    format: date-time
                    type: string
                  policy:
                    description: policy says whether the delivered objects are deleted
                      or left.
                    enum:
                    - Delete
                    - Orphan
                    type: string
                required:
                - decidedAt
                - notBefore
                - policy
                type: object
              removalCalledOffAt:
                description: |-
                  removalCalledOffAt is when a removal was last called off. The workload cluster
                  records it too, so that a hub which is restored from a backup does not carry that removal out.
                format: date-time
                type: string
              revision:
                description: revision is the revision of that add-on to run.
                maxLength: 64
                type: string
              rollback:
                description: rollback is true if the cluster was given the revision
                  in order to go back to it.
                type: boolean
              slot:
                description: slot is the slot. Immutable.
                maxLength: 48
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: slot is immutable
                  rule: self == oldSelf
            required:
            - addon
            - clusterName
            - revision
            - slot
            type: object
          status:
            description: status is what it does run.
            properties:
              agent:
                description: agent is set for a NodeAgent.
                properties:
                  features:
                    description: features lists the Datadog features that are on.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  profiles:
                    description: profiles lists the profiles that select the cluster,
                      oldest first.
                    items:
                      description: ProfileReport is how one profile fares in one cluster.
                      properties:
                        name:
                          description: name is the AgentProfile's name.
                          type: string
                        nodes:
                          description: nodes counts the nodes that have the profile.
                          format: int32
                          type: integer
                        overlap:
                          description: overlap is set if it shares a node with an
                            older one.
                          properties:
                            node:
                              description: node names the node.
                              type: string
                            profile:
                              description: profile names the older profile, which
                                has the node.
                              type: string
                            rejected:
                              description: |-
                                rejected is true if the younger profile has no node here. It is false if
                                it was running before the node came, and keeps its others.
                              type: boolean
                          required:
                          - node
                          - profile
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  provider:
                    description: provider is the provider whose settings are in use,
                      if any.
                    enum:
                    - Auto
                    - None
                    - EKS
                    - AKS
                    - OpenShift
                    type: string
                  uncovered:
                    description: uncovered tells of the nodes on which no agent runs.
                    properties:
                      count:
                        description: count counts them.
                        format: int32
                        type: integer
                      nodes:
                        description: nodes lists the first few.
                        items:
                          description: UncoveredNode is a node on which no agent runs.
                          properties:
                            cause:
                              description: cause is the taint or the selector that
                                keeps the agent off.
                              type: string
                            cluster:
                              description: |-
                                cluster is the Cluster's namespace and name, unless the status is about
                                one cluster.
                              type: string
                            name:
                              description: name is the Node's name.
                              type: string
                          required:
                          - cause
                          - name
                          type: object
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                type: object
              appliedRevision:
                description: appliedRevision is the last revision whose objects were
                  all applied.
                type: string
              awaitedConfirmation:
                description: |-
                  awaitedConfirmation is the word that lets a change of the Cluster, such as a
                  new label, delete most of the slot's objects.
                type: string
              completedRemoval:
                description: completedRemoval is the decidedAt of a removal that is
                  done but for the retained objects.
                format: date-time
                type: string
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
              contestedAt:
                description: |-
                  contestedAt is set while delivery holds because the workload cluster may be
                  somebody else's, or is ahead of this hub. A claim of this time settles it.
                format: date-time
                type: string
              excusedNodes:
                description: |-
                  excusedNodes names a few of the nodes that were down already, and whose pods
                  are therefore not waited for.
                items:
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              lastSeen:
                description: |-
                  lastSeen is when the cluster last answered. It is set only while the
                  cluster does not.
                format: date-time
                type: string
              nodes:
                description: nodes is set while the spec has a change.
                properties:
                  evidence:
                    description: evidence names a few, with what is wrong.
                    type: string
                  recovering:
                    description: recovering counts those that are still unhealthy
                      from the change before.
                    format: int32
                    type: integer
                  sickened:
                    description: sickened counts the nodes that have turned unhealthy
                      since it started, and have not recovered for good.
                    format: int32
                    type: integer
                  sickenedAt:
                    description: sickenedAt is when the first of them did.
                    format: date-time
                    type: string
                type: object
              objects:
                description: objects counts the objects of the applied revision.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pendingRevision:
                description: |-
                  pendingRevision is set from the first write for a revision until the cluster
                  holds one revision whole, and nothing of another.
                type: string
              retained:
                description: retained lists the first few objects that have left the
                  add-on and were not deleted.
                items:
                  description: RetainedObject is an object that has left its add-on
                    and stays in the cluster.
                  properties:
                    group:
                      description: group is the object's API group.
                      type: string
                    kind:
                      description: kind is the object's kind.
                      type: string
                    name:
                      description: name is the object's name.
                      type: string
                    namespace:
                      description: namespace is the object's namespace.
                      type: string
                    reason:
                      description: reason says why it was not deleted.
                      type: string
                    uid:
                      description: uid is the object's UID.
                      type: string
                  required:
                  - kind
                  - name
                  - reason
                  - uid
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              retainedCount:
                description: retainedCount counts all retained objects.
                format: int32
                type: integer
              serverID:
                description: serverID is the UID of the namespace kube-system in the
                  workload cluster.
                type: string
              sickness:
                description: sickness is what nodes goes by. It is kept while the
                  cluster cannot be seen.
                properties:
                  changeStartedAt:
                    description: changeStartedAt says which change.
                    format: date-time
                    type: string
                  nodes:
                    description: nodes are those that count against the gate, and
                      then those that have recovered.
                    items:
                      description: SickNode is one that has turned unhealthy during
                        a change. It may be gone by now.
                      properties:
                        name:
                          description: name is the Node's.
                          type: string
                        recovered:
                          description: recovered is true if it was healthy when it
                            was last seen.
                          type: boolean
                        relapsed:
                          description: relapsed is true once it has turned unhealthy
                            a second time.
                          type: boolean
                        since:
                          description: since is when it first did.
                          format: date-time
                          type: string
                        symptom:
                          description: symptom is the condition that it got.
                          type: string
                      required:
                      - name
                      - since
                      - symptom
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - changeStartedAt
                - nodes
                type: object
              waitingFor:
                description: waitingFor is set while delivery cannot go on until the
                  cluster answers or a person acts.
                enum:
                - FirstConnection
                - ControlPlane
                - Cluster
                - Ownership
                - CatchUp
                - PruneConfirmation
                type: string
              workloads:
                description: workloads counts the pods of the first few delivered
                  workloads.
                items:
                  description: WorkloadStatus counts the pods of a DaemonSet, Deployment
                    or StatefulSet.
                  properties:
                    component:
                      description: component is agent, cluster-agent or cluster-checks-runner.
                      type: string
                    desired:
                      description: desired counts the pods that should run.
                      format: int32
                      type: integer
                    kind:
                      description: kind is the workload's kind.
                      type: string
                    name:
                      description: name is the workload's name.
                      type: string
                    namespace:
                      description: namespace is the workload's namespace.
                      type: string
                    profile:
                      description: profile names the AgentProfile. It is empty for
                        the default.
                      type: string
                    ready:
                      description: ready counts the pods that are ready.
                      format: int32
                      type: integer
                    upToDate:
                      description: upToDate counts the pods made from the current
                        template.
                      format: int32
                      type: integer
                  required:
                  - desired
                  - kind
                  - name
                  - namespace
                  - ready
                  - upToDate
                  type: object
                maxItems: 132
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.clusterName
    - jsonPath: .spec.slot
    served: true
    storage: true
    subresources:
      status: {}
