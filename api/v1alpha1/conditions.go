package v1alpha1

// Condition types. They follow kstatus, so kubectl wait, Flux and Argo CD can
// tell when a change has landed.
const (
	// ReadyCondition is True once the current spec is fully in effect, and
	// Unknown while Fleetwright cannot look, or is not allowed to.
	ReadyCondition = "Ready"
	// ReconcilingCondition is True while progress is expected without help.
	ReconcilingCondition = "Reconciling"
	// StalledCondition is True when somebody has to act.
	StalledCondition = "Stalled"
	// ProgressingCondition says, on a Remediation, what the incident waits for.
	ProgressingCondition = "Progressing"
)

// A NodeAgent has KubeletTrustedCondition, with the status Unknown, while any cluster has a kubeletWarning.
const (
	KubeletTrustedCondition      = "KubeletTrusted"
	KubeletMayBeSelfSignedReason = "KubeletMayBeSelfSigned"
)

// Conditions that a collector writes on Nodes. True is the problem, and Unknown
// means that there is no fresh data.
const (
	GPUFaultCondition      = "GPUFault"
	InletOverheatCondition = "InletOverheat"
)

// Reasons of these Node conditions, besides each GPUFaultCause.
const (
	NoDataReason    = "NoData"
	BootingReason   = "Booting"
	SamplingReason  = "Sampling"
	NoFaultReason   = "NoFault"
	InletHotReason  = "InletHot"
	InletCoolReason = "InletCool"
)

// Reasons that any kind may report.
const (
	ReadyReason         = "Ready"
	ProgressingReason   = "Progressing"
	InvalidSpecReason   = "InvalidSpec"
	ClusterPausedReason = "ClusterPaused"
	FrozenReason        = "Frozen"
	HubErrorReason      = "HubError"
)

// Reasons for a workload cluster that is not connected.
const (
	WaitingForControlPlaneReason = "WaitingForControlPlane"
	ConnectingReason             = "Connecting"
	KubeconfigMissingReason      = "KubeconfigMissing"
	KubeconfigRefusedReason      = "KubeconfigRefused"
	CredentialsRejectedReason    = "CredentialsRejected"
	ClusterUnreachableReason     = "ClusterUnreachable"
	NodesStaleReason             = "NodesStale"
	NoReplicaReason              = "NoReplica"
)

// Reasons of add-ons and policies.
const (
	NoClustersSelectedReason = "NoClustersSelected"
	SupersededReason         = "Superseded"
	SuspendedReason          = "Suspended"
	SourceMissingReason      = "SourceMissing"
	InvalidSourceReason      = "InvalidSource"
	FetchingSourceReason     = "FetchingSource"
	SourceUnavailableReason  = "SourceUnavailable"
	SourceUnverifiedReason   = "SourceUnverified"
	SourceChangedReason      = "SourceChanged"
	ClustersFailedReason     = "ClustersFailed"
	ClustersUnknownReason    = "ClustersUnknown"
	DeletingReason           = "Deleting"
	InvalidProfileReason     = "InvalidProfile"
	NotAcceleratedReason     = "NotAccelerated"
)

// Reasons of a rollout, and of a cluster in a rollout.
const (
	WaitingForWaveReason         = "WaitingForWave"
	WaitingForTurnReason         = "WaitingForTurn"
	WaitingForDependencyReason   = "WaitingForDependency"
	DependencyCycleReason        = "DependencyCycle"
	WaitingForConfirmationReason = "WaitingForConfirmation"
	SettlingReason               = "Settling"
	WaitingForGateReason         = "WaitingForGate"
	GateUnknownReason            = "GateUnknown"
	SoakingReason                = "Soaking"
	WaveUncheckedReason          = "WaveUnchecked"
	NodesSickenedReason          = "NodesSickened"
	GateFailedReason             = "GateFailed"
	HaltedReason                 = "Halted"
	RollingBackReason            = "RollingBack"
	RolledBackReason             = "RolledBack"
	NotUpdatedReason             = "NotUpdated"
	PinnedReason                 = "Pinned"
)

// Reasons of an AgentProfile.
const (
	AgentMissingReason    = "AgentMissing"
	WaitingForAgentReason = "WaitingForAgent"
	ProfileRejectedReason = "ProfileRejected"
)

// Reasons of a ClusterAddon.
const (
	AddonMissingReason        = "AddonMissing"
	AddonNotAllowedReason     = "AddonNotAllowed"
	RevisionMissingReason     = "RevisionMissing"
	CredentialsMissingReason  = "CredentialsMissing"
	RenderFailedReason        = "RenderFailed"
	PatchUnmatchedReason      = "PatchUnmatched"
	WaitingForAPIReason       = "WaitingForAPI"
	ObjectExistsReason        = "ObjectExists"
	ApplyFailedReason         = "ApplyFailed"
	ImmutableFieldReason      = "ImmutableField"
	FieldContestedReason      = "FieldContested"
	InventoryUnreadableReason = "InventoryUnreadable"
	ObjectsNotReadyReason     = "ObjectsNotReady"
	ObjectFailedReason        = "ObjectFailed"
	PodsFailingReason         = "PodsFailing"
	NodesFailingReason        = "NodesFailing"
	APITakenReason            = "APITaken"
	RemovalPendingReason      = "RemovalPending"
	RemovingReason            = "Removing"
	RetainedReason            = "Retained"
	RequestFailedReason       = "RequestFailed"
	OwnedElsewhereReason      = "OwnedElsewhere"
	ClusterAheadReason        = "ClusterAhead"
	WaitingForHookReason      = "WaitingForHook"
	HookFailedReason          = "HookFailed"
	ReleaseUnreadableReason   = "ReleaseUnreadable"
	ReleaseLostReason         = "ReleaseLost"
	CertificateExpiringReason = "CertificateExpiring"
	CertificateExpiredReason  = "CertificateExpired"
)

// Reasons of a RemediationPolicy and a Remediation.
const (
	ObservingReason             = "Observing"
	EnforcingReason             = "Enforcing"
	NoHealthChecksReason        = "NoHealthChecks"
	ClaimPendingReason          = "ClaimPending"
	ReleasePendingReason        = "ReleasePending"
	HealthCheckPausedReason     = "HealthCheckPaused"
	InvalidHealthCheckReason    = "InvalidHealthCheck"
	HandedBackReason            = "HandedBack"
	PolicyMissingReason         = "PolicyMissing"
	TooManyUnhealthyReason      = "TooManyUnhealthy"
	WaitingForOwnerReason       = "WaitingForOwner"
	NoOwnerReason               = "NoOwner"
	WaitingForRemediatorReason  = "WaitingForRemediator"
	ExternalRequestFailedReason = "ExternalRequestFailed"
	MachineDeletingReason       = "MachineDeleting"
	WaitingForVerdictReason     = "WaitingForVerdict"
	ReconnectGraceReason        = "ReconnectGrace"
	NeverRepairsReason          = "NeverRepairs"
	SkippedReason               = "Skipped"
	ControlPlaneAtRiskReason    = "ControlPlaneAtRisk"
	ManagerOnNodeReason         = "ManagerOnNode"
	WaitingForPodsReason        = "WaitingForPods"
	DrainingReason              = "Draining"
	PowerCyclingReason          = "PowerCycling"
	StepFailingReason           = "StepFailing"
	WaitingForRecoveryReason    = "WaitingForRecovery"
	WaitingForReplacementReason = "WaitingForReplacement"
	RecoveringReason            = "Recovering"
	OutOfStepsReason            = "OutOfSteps"
	QuarantinedReason           = "Quarantined"
	MachineUpdatingReason       = "MachineUpdating"
	RequestForbiddenReason      = "RequestForbidden"
	PolicyNotAllowedReason      = "PolicyNotAllowed"
	NoStandbyReason             = "NoStandby"
)

// Reasons of a Remediation whose next step has not been admitted.
const (
	WaitingForApprovalReason  = "WaitingForApproval"
	WaitingForWindowReason    = "WaitingForWindow"
	WaitingForBudgetReason    = "WaitingForBudget"
	WaitingForRolloutReason   = "WaitingForRollout"
	BreakerOpenReason         = "BreakerOpen"
	ReplacementBackoffReason  = "ReplacementBackoff"
	ReplacementsStoppedReason = "ReplacementsStopped"
)

// Reasons of a Notifier.
const (
	AddressRefusedReason  = "AddressRefused"
	ReceiverFailingReason = "ReceiverFailing"
	MessageRejectedReason = "MessageRejected"
)
