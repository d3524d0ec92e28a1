package v1alpha1

import "k8s.io/apimachinery/pkg/util/intstr"

// RepairBudget bounds what a policy does to its clusters.
type RepairBudget struct {
	// maxConcurrent limits how many nodes are under repair at once. A node counts from its
	// first Drain, PowerCycle, External or Replace step until it has recovered or its
	// replacement is Ready. The default is 10 in total, and 2 in each cluster.
	// +optional
	MaxConcurrent ScopeLimits `json:"maxConcurrent,omitempty,omitzero"`

	// maxPerHour limits the number of nodes on which a Drain, PowerCycle, External or
	// Replace step starts in any hour. The default is 30 in total, and 6 in each cluster.
	// +optional
	MaxPerHour ScopeLimits `json:"maxPerHour,omitempty,omitzero"`

	// maxOutOfService limits how many nodes are cordoned, waiting, quarantined, or still
	// unhealthy after their last step. The default is 25% of each cluster.
	// +optional
	MaxOutOfService ScopeLimits `json:"maxOutOfService,omitempty,omitzero"`
}

// ScopeLimits holds a limit for each scope. A limit is a number of nodes, or a
// percentage of the nodes in that scope. A percentage is rounded down, but only 0% gives
// 0.
type ScopeLimits struct {
	// total is the limit for all of the policy's clusters together. Like the other limits,
	// it is a number of nodes or a percentage. A percentage is rounded down, but only 0%
	// gives 0.
	// +optional
	// +kubebuilder:validation:XIntOrString
	Total *intstr.IntOrString `json:"total,omitempty"`

	// cluster is the limit for each cluster.
	// +optional
	// +kubebuilder:validation:XIntOrString
	Cluster *intstr.IntOrString `json:"cluster,omitempty"`

	// failureDomain is the limit for each failure domain. Machines whose failure domains
	// have the same name count together, across all of the policy's clusters.
	// +optional
	// +kubebuilder:validation:XIntOrString
	FailureDomain *intstr.IntOrString `json:"failureDomain,omitempty"`
}

// Breaker stops repairs when so many nodes fail together that they probably share a
// cause.
type Breaker struct {
	// maxFailing is how many nodes may fail within the window before the breaker opens. The
	// default is 20% in total, 40% of a cluster and 50% of a failure domain. 100% turns the
	// breaker off for that scope.
	// +optional
	MaxFailing ScopeLimits `json:"maxFailing,omitempty,omitzero"`

	// window is the time within which failures must begin in order to count together. The
	// default is 10m, and the maximum is 1h.
	// +optional
	Window Duration `json:"window,omitempty"`

	// minNodes is the smallest number of failed nodes that can open the breaker. The default
	// is 3.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MinNodes int32 `json:"minNodes,omitempty"`
}

// ReplacementLimits slow down, and then stop, replacements in a pool whose new Machines
// keep failing.
type ReplacementLimits struct {
	// timeout is how long a replacement has to become Ready. The default is 1h.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// backoff is how long the pool waits after a replacement has failed. It doubles with
	// each further failure. The default is 5m.
	// +optional
	Backoff Duration `json:"backoff,omitempty"`

	// maxFailures is how many replacements may fail in a row before the pool waits for a
	// person. The default is 3.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxFailures int32 `json:"maxFailures,omitempty"`
}

// HostLimits say what happens to a host that keeps needing repair.
type HostLimits struct {
	// window is how long a repair counts against its host. The default is 168h, and the
	// maximum is 2160h.
	// +optional
	Window Duration `json:"window,omitempty"`

	// escalateAfter is the number of repairs after which a host skips the milder steps. Of a
	// rule's PowerCycle, External, Replace and Quarantine steps, only the last is then
	// tried. The default is 2. A HostRecord keeps 50 repairs, so a higher number turns
	// escalation off.
	// +optional
	// +kubebuilder:validation:Minimum=1
	EscalateAfter int32 `json:"escalateAfter,omitempty"`

	// quarantineAfter is the number of repairs after which Quarantine replaces all of a
	// rule's PowerCycle, External and Replace steps. The default is 3. A HostRecord keeps 50
	// repairs, so a higher number turns this off.
	// +optional
	// +kubebuilder:validation:Minimum=1
	QuarantineAfter int32 `json:"quarantineAfter,omitempty"`
}

// Weekday is a day of the week.
//
// +kubebuilder:validation:Enum=Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
type Weekday string

// MaintenanceWindow is a period that recurs every day or every week.
type MaintenanceWindow struct {
	// days lists the days on which the window opens. The default is every day.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=7
	Days []Weekday `json:"days,omitempty"`

	// start is the time of day at which the window opens, such as "22:00".
	// +required
	// +kubebuilder:validation:MaxLength=5
	Start string `json:"start"`

	// duration is how long the window stays open. The maximum is 168h.
	// +required
	Duration Duration `json:"duration"`

	// timeZone is an IANA name, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}
