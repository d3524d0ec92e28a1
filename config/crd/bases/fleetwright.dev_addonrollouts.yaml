---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: addonrollouts.fleetwright.dev
spec:
  group: fleetwright.dev
  names:
    categories:
    - fleetwright
    kind: AddonRollout
    listKind: AddonRolloutList
    plural: addonrollouts
    singular: addonrollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.addon.kind
      name: Kind
      type: string
    - jsonPath: .spec.addon.name
      name: Addon
      type: string
    - jsonPath: .spec.currentRevision
      name: Current
      type: string
    - jsonPath: .spec.lastGoodRevision
      name: Last-good
      type: string
    - jsonPath: .spec.progress.failure.cluster
      name: Failed-in
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AddonRollout records the revisions of one add-on, and the progress of its rollout.
          Fleetwright writes it. The record is in the spec, because clusterctl move drops
          status.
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
              addon:
                description: addon is the add-on that this record is about. Immutable.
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
                x-kubernetes-validations:
                - message: addon is immutable
                  rule: self == oldSelf
              credentialsProgress:
                description: |-
                  credentialsProgress records the progress of the last change of credentials. They go
                  through the waves on their own, so that no waiting revision holds them up.
                properties:
                  clearedWaves:
                    description: clearedWaves names the waves that the webhook gates
                      have let start.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  complete:
                    description: |-
                      complete is true once all waves have passed. Clusters that were skipped still catch up
                      afterwards.
                    type: boolean
                  failure:
                    description: failure describes the first gate that failed.
                    properties:
                      at:
                        description: at is when the gate failed.
                        format: date-time
                        type: string
                      change:
                        description: change names what failed, as approvals and retries
                          do.
                        type: string
                      cluster:
                        description: cluster is the Cluster's namespace and name.
                          It is unset if a webhook gate refused a wave.
                        type: string
                      evidence:
                        description: evidence is what Fleetwright observed in that
                          cluster.
                        type: string
                      gate:
                        description: gate names the gate.
                        type: string
                      inputs:
                        description: inputs is the hash of the Cluster's inputs that
                          failed.
                        type: string
                    required:
                    - at
                    - evidence
                    type: object
                  passedOver:
                    description: |-
                      passedOver lists the clusters that failed while onFailure was Continue, and the
                      clusters that were rolled back on their own.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  passedWaves:
                    description: passedWaves names the waves that have passed.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  question:
                    description: question is what the webhook gates are being asked,
                      or were last asked.
                    properties:
                      clusters:
                        description: clusters counts the wave's clusters.
                        format: int32
                        type: integer
                      id:
                        description: id is the same each time that this question is
                          sent, and differs for another attempt.
                        type: string
                      wave:
                        description: wave names the wave.
                        type: string
                    required:
                    - id
                    - wave
                    type: object
                  retries:
                    description: retries counts the earlier attempts.
                    format: int32
                    type: integer
                  revision:
                    description: revision is the revision that is being rolled out.
                    type: string
                  round:
                    description: |-
                      round is set if the revision had reached its clusters, and what is being rolled out
                      is a change of the Clusters or of credentials. It tells one such change from the next.
                    type: string
                  soakingSince:
                    description: soakingSince is when all of the current wave's clusters
                      had become ready.
                    format: date-time
                    type: string
                  startedAt:
                    description: startedAt is when this attempt began.
                    format: date-time
                    type: string
                  suspects:
                    description: |-
                      suspects lists the clusters that a failed change of Clusters concerned. The rollout
                      starts again by itself only once none of them would get that change.
                    items:
                      description: SuspectCluster is a cluster that a failed change
                        of Clusters concerned.
                      properties:
                        cluster:
                          description: cluster is the Cluster's namespace and name.
                          type: string
                        outline:
                          description: outline is the hash of the Cluster's inputs
                            at the failure, without its annotations.
                          type: string
                      required:
                      - cluster
                      - outline
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  unapprovedWaves:
                    description: |-
                      unapprovedWaves names the waves that passed without approval, because they had no
                      cluster to update. A cluster that joins such a wave later still needs the approval.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  updating:
                    description: |-
                      updating lists the clusters that count against maxConcurrent. Each cluster is listed
                      before it is given the revision.
                    items:
                      description: ClusterUpdate is a cluster that has yet to pass
                        its gates.
                      properties:
                        cluster:
                          description: cluster is the Cluster's namespace and name.
                          type: string
                        passedBefore:
                          description: |-
                            passedBefore is true if the cluster had passed its gates, and is in doubt again. It
                            holds other clusters up, and needs a place of its own for any further change.
                          type: boolean
                        since:
                          description: |-
                            since is when the cluster's timeout began. It is unset while the cluster is ready, or
                            waits for a confirmation.
                          format: date-time
                          type: string
                        superseded:
                          description: superseded is true if the cluster is still
                            being updated to an earlier revision.
                          type: boolean
                      required:
                      - cluster
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - revision
                - startedAt
                type: object
              currentRevision:
                description: |-
                  currentRevision is the revision that the selected clusters should run. It is the
                  newest revision that was made from valid input, unless a person has chosen an earlier
                  revision.
                type: string
              history:
                description: |-
                  history lists the stored revisions, oldest first. It keeps the newest ten, the last
                  good revision, and every revision that a cluster runs or is pinned to.
                items:
                  description: RevisionRecord is one stored revision.
                  properties:
                    activatedAt:
                      description: activatedAt is when this revision last became the
                        current revision.
                      format: date-time
                      type: string
                    passed:
                      description: passed is true if this revision has ever passed
                        every wave.
                      type: boolean
                    revision:
                      description: revision is the hash of the revision's content.
                      type: string
                  required:
                  - activatedAt
                  - revision
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastGoodRevision:
                description: lastGoodRevision is the newest revision that passed every
                  wave.
                type: string
              progress:
                description: progress records the progress of the current revision's
                  rollout.
                properties:
                  clearedWaves:
                    description: clearedWaves names the waves that the webhook gates
                      have let start.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  complete:
                    description: |-
                      complete is true once all waves have passed. Clusters that were skipped still catch up
                      afterwards.
                    type: boolean
                  failure:
                    description: failure describes the first gate that failed.
                    properties:
                      at:
                        description: at is when the gate failed.
                        format: date-time
                        type: string
                      change:
                        description: change names what failed, as approvals and retries
                          do.
                        type: string
                      cluster:
                        description: cluster is the Cluster's namespace and name.
                          It is unset if a webhook gate refused a wave.
                        type: string
                      evidence:
                        description: evidence is what Fleetwright observed in that
                          cluster.
                        type: string
                      gate:
                        description: gate names the gate.
                        type: string
                      inputs:
                        description: inputs is the hash of the Cluster's inputs that
                          failed.
                        type: string
                    required:
                    - at
                    - evidence
                    type: object
                  passedOver:
                    description: |-
                      passedOver lists the clusters that failed while onFailure was Continue, and the
                      clusters that were rolled back on their own.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  passedWaves:
                    description: passedWaves names the waves that have passed.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  question:
                    description: question is what the webhook gates are being asked,
                      or were last asked.
                    properties:
                      clusters:
                        description: clusters counts the wave's clusters.
                        format: int32
                        type: integer
                      id:
                        description: id is the same each time that this question is
                          sent, and differs for another attempt.
                        type: string
                      wave:
                        description: wave names the wave.
                        type: string
                    required:
                    - id
                    - wave
                    type: object
                  retries:
                    description: retries counts the earlier attempts.
                    format: int32
                    type: integer
                  revision:
                    description: revision is the revision that is being rolled out.
                    type: string
                  round:
                    description: |-
                      round is set if the revision had reached its clusters, and what is being rolled out
                      is a change of the Clusters or of credentials. It tells one such change from the next.
                    type: string
                  soakingSince:
                    description: soakingSince is when all of the current wave's clusters
                      had become ready.
                    format: date-time
                    type: string
                  startedAt:
                    description: startedAt is when this attempt began.
                    format: date-time
                    type: string
                  suspects:
                    description: |-
                      suspects lists the clusters that a failed change of Clusters concerned. The rollout
                      starts again by itself only once none of them would get that change.
                    items:
                      description: SuspectCluster is a cluster that a failed change
                        of Clusters concerned.
                      properties:
                        cluster:
                          description: cluster is the Cluster's namespace and name.
                          type: string
                        outline:
                          description: outline is the hash of the Cluster's inputs
                            at the failure, without its annotations.
                          type: string
                      required:
                      - cluster
                      - outline
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  unapprovedWaves:
                    description: |-
                      unapprovedWaves names the waves that passed without approval, because they had no
                      cluster to update. A cluster that joins such a wave later still needs the approval.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  updating:
                    description: |-
                      updating lists the clusters that count against maxConcurrent. Each cluster is listed
                      before it is given the revision.
                    items:
                      description: ClusterUpdate is a cluster that has yet to pass
                        its gates.
                      properties:
                        cluster:
                          description: cluster is the Cluster's namespace and name.
                          type: string
                        passedBefore:
                          description: |-
                            passedBefore is true if the cluster had passed its gates, and is in doubt again. It
                            holds other clusters up, and needs a place of its own for any further change.
                          type: boolean
                        since:
                          description: |-
                            since is when the cluster's timeout began. It is unset while the cluster is ready, or
                            waits for a confirmation.
                          format: date-time
                          type: string
                        superseded:
                          description: superseded is true if the cluster is still
                            being updated to an earlier revision.
                          type: boolean
                      required:
                      - cluster
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - revision
                - startedAt
                type: object
            required:
            - addon
            type: object
          status:
            description: status has the answers of the webhook gates.
            properties:
              answers:
                description: |-
                  answers has an answer for the question of spec.progress, and for that of
                  spec.credentialsProgress.
                items:
                  description: WaveAnswer has the webhook gates' answers to a WaveQuestion.
                  properties:
                    gates:
                      description: gates has a result for each webhook gate that has
                        been asked.
                      items:
                        description: GateResult is the verdict of one gate, whatever
                          its type.
                        properties:
                          at:
                            description: at is when the gate came to this verdict,
                              by the management cluster's clock.
                            format: date-time
                            type: string
                          dueAt:
                            description: |-
                              dueAt is set on an Unknown verdict if the gate is at work, and should have an answer
                              by then. Without it, something keeps the gate from answering.
                            format: date-time
                            type: string
                          evidence:
                            description: evidence is what the gate saw or, for Unknown,
                              why it has no answer.
                            type: string
                          name:
                            description: name is the gate's name.
                            type: string
                          observeOnly:
                            description: observeOnly is true if the verdict has no
                              effect.
                            type: boolean
                          verdict:
                            description: verdict is Pass, Fail or Unknown.
                            enum:
                            - Pass
                            - Fail
                            - Unknown
                            type: string
                        required:
                        - at
                        - evidence
                        - name
                        - verdict
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: id is the question's id.
                      type: string
                  required:
                  - id
                  type: object
                maxItems: 2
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
