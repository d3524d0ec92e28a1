package v1alpha1

// Labels, annotations and names that Fleetwright reads or writes on the hub.
const (
	// Finalizer holds an add-on until it has left its clusters, a policy until its
	// health checks are handed back, and a Remediation while it holds a node or budget.
	Finalizer = "fleetwright.dev/finalizer"

	// FreezeAnnotation stops Fleetwright for one Cluster or, on Fleetwright's
	// own Namespace, for the whole hub. The values "repair" and "delivery" stop
	// one half; any other value stops both.
	FreezeAnnotation = "fleetwright.dev/freeze"

	// PausedAnnotation, with any value, holds an add-on as spec.suspend does.
	PausedAnnotation = "fleetwright.dev/paused"

	// HandedBackAnnotation, with any value, keeps every RemediationPolicy off a Cluster.
	HandedBackAnnotation = "fleetwright.dev/handed-back"

	// ClaimedByAnnotation names, as namespace/name, the RemediationPolicy that
	// took a MachineHealthCheck over.
	ClaimedByAnnotation = "fleetwright.dev/claimed-by"

	// ClaimedInAnnotation has the UID of the Namespace in which a MachineHealthCheck
	// was claimed. Another UID shows that the health check has been moved since.
	ClaimedInAnnotation = "fleetwright.dev/claimed-in"

	// StandbyLabel is "true" on a standby MachineHealthCheck.
	StandbyLabel = "fleetwright.dev/standby"

	// StandbyForAnnotation names the MachineHealthCheck that a standby stands in for.
	StandbyForAnnotation = "fleetwright.dev/standby-for"

	// StandbyDelayAnnotation says by how much a standby's timeouts are longer than its health check's.
	StandbyDelayAnnotation = "fleetwright.dev/standby-delay"

	// IncidentLabel is "true" on a Machine that has an incident, and keeps the standby off it.
	IncidentLabel = "fleetwright.dev/incident"

	// ClaimPauseValue is the value of Cluster API's paused annotation on a
	// claimed MachineHealthCheck. Any other value is somebody else's pause. It also
	// tells our skip-remediation annotations and our taints from other people's.
	ClaimPauseValue = "fleetwright"

	// ApproveAnnotation, on a Remediation, lists the actions that a person allows. On an
	// add-on, it lists <revision>/<wave>, or <revision> for all its waves.
	ApproveAnnotation = "fleetwright.dev/approve"

	// ConfirmAnnotation, on an add-on, lists the words that its status has asked for.
	ConfirmAnnotation = "fleetwright.dev/confirm"

	// RetryAnnotation, on an add-on, is <revision>/<n> for the nth retry of a failed revision.
	RetryAnnotation = "fleetwright.dev/retry"

	// UseRevisionAnnotation, on an add-on, names an earlier revision to run in place of its spec.
	UseRevisionAnnotation = "fleetwright.dev/use-revision"

	// PinAnnotationPrefix and a slot make the annotation of a Cluster that names the
	// revision to run there. Any other value, such as "hold", keeps the one that it has.
	PinAnnotationPrefix = "pin.fleetwright.dev/"

	// ReleaseAnnotation, "true" on a Remediation, ends it and its host's quarantine.
	ReleaseAnnotation = "fleetwright.dev/release"

	// NextAnnotation, on a Remediation, names the action of its current step, which is
	// then given up for the next. The manager removes the annotation.
	NextAnnotation = "fleetwright.dev/next"

	// ResumeAnnotation, on a Cluster or a RemediationPolicy, is an RFC 3339 time.
	// Failures until then neither hold a breaker open nor stop a pool.
	ResumeAnnotation = "fleetwright.dev/resume-repairs"

	// ClaimAnnotation, on a Cluster, is an RFC 3339 time. This Cluster overrules
	// what other Clusters and hubs wrote into its workload cluster until then.
	ClaimAnnotation = "fleetwright.dev/claim"

	// CreatedAtAnnotation is an AgentProfile's age, as an RFC 3339 time. Unlike
	// the creation timestamp, it survives a move.
	CreatedAtAnnotation = "fleetwright.dev/created-at"

	// SensorCredentialsLabel is "true" on the Secrets that a templated name may find.
	SensorCredentialsLabel = "fleetwright.dev/sensor-credentials"

	// RevisionLabel is on the Secrets that store a revision.
	RevisionLabel = "fleetwright.dev/revision"

	// LeaseName names the Lease, in the manager's namespace, that the leader renews.
	LeaseName = "fleetwright-manager"

	// DefaultManagerNamespace is where the shipped manifests run the manager.
	DefaultManagerNamespace = "fleetwright-system"
)

// Labels and names that Fleetwright writes in workload clusters.
const (
	// ManagedLabel is "true" on every delivered object.
	ManagedLabel = "fleetwright.dev/managed"

	// SlotLabel names the slot of a delivered object, of its pods and of a
	// ClusterAddon. Namespaces are shared and do not carry it.
	SlotLabel = "fleetwright.dev/slot"

	// WorkloadLabel names the workload that a pod belongs to within its slot.
	WorkloadLabel = "fleetwright.dev/workload"

	// ComponentLabel names the part of an agent that a workload or a pod is.
	ComponentLabel = "fleetwright.dev/component"

	// ProfileLabel names the AgentProfile of a DaemonSet and of its pods.
	ProfileLabel = "fleetwright.dev/profile"

	// NodeProfileLabelPrefix and an agent's slot make the label that names a
	// Node's AgentProfile.
	NodeProfileLabelPrefix = "profile.fleetwright.dev/"

	// ConditionLabel is on a collector's Lease, and names the Node condition that it keeps.
	ConditionLabel = "fleetwright.dev/condition"

	// CordonedAnnotation is on a Node that Fleetwright cordoned, and names the Remediation.
	CordonedAnnotation = "fleetwright.dev/cordoned-for"

	// ConditionMemoryPrefix and a slot make the annotation in which a collector remembers a Node.
	ConditionMemoryPrefix = "condition.fleetwright.dev/"

	// KeepAnnotation, as an annotation or a label with any value but "false", has
	// an object retained when it leaves its add-on.
	KeepAnnotation = "fleetwright.dev/keep"

	// CreatedNamespaceAnnotation is "true" on a Namespace that Fleetwright created.
	CreatedNamespaceAnnotation = "fleetwright.dev/created-namespace"

	// InventoryLabel names the slot of an inventory Secret.
	InventoryLabel = "fleetwright.dev/inventory"

	// DefaultTargetNamespace is where add-ons go unless told otherwise.
	DefaultTargetNamespace = "fleetwright-addons"
)
