package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Gate is a check that a change must pass. It has exactly one of prometheus, job, webhook
// and nodeConditions.
//
// +kubebuilder:validation:XValidation:rule="[has(self.prometheus), has(self.job), has(self.webhook), has(self.nodeConditions)].filter(isSet, isSet).size() == 1",message="set exactly one of prometheus, job, webhook and nodeConditions"
type Gate struct {
	// name identifies the gate in statuses. The names ready, nodes and settle belong to the
	// built-in gates.
	// +required
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// observeOnly reports the gate's results, and lets them hold and fail nothing.
	// +optional
	ObserveOnly bool `json:"observeOnly,omitempty"`

	// prometheus keeps a query's result within bounds in each updated cluster.
	// +optional
	Prometheus *PrometheusGate `json:"prometheus,omitempty"`

	// job runs a Job once in each updated cluster.
	// +optional
	Job *JobGate `json:"job,omitempty"`

	// webhook asks an HTTP endpoint before each wave.
	// +optional
	Webhook *WebhookGate `json:"webhook,omitempty"`

	// nodeConditions fails if one of these conditions turns True on more than
	// maxSickenedNodes nodes of an updated cluster.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=316
	NodeConditions []string `json:"nodeConditions,omitempty"`
}

// PrometheusGate is a PromQL query with bounds.
//
// +kubebuilder:validation:XValidation:rule="has(self.service) != has(self.url)",message="set exactly one of service and url"
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="set min, max or both"
// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || has(self.url)",message="secretRef needs url"
type PrometheusGate struct {
	// service is a Prometheus in the workload cluster, which is reached through that
	// cluster's API server.
	// +optional
	Service *PrometheusService `json:"service,omitempty"`

	// url is the address of a Prometheus that the manager reaches itself.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url,omitempty"`

	// secretRef names a Secret for the requests to url. It has the key token, or the keys
	// username and password. It may have the authorities to trust under the key ca.crt.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// query is PromQL that gives a scalar or an instant vector. Its strings can hold
	// `{{ .Cluster.Name }}`, `{{ .Cluster.Namespace }}` and `{{ .Cluster.Labels.key }}`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	Query string `json:"query"`

	// min is the lowest value that passes, such as "0.99".
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Min string `json:"min,omitempty"`

	// max is the highest value that passes, such as "0.01".
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Max string `json:"max,omitempty"`

	// delay is the time from the cluster's readiness to the first query, so that the
	// result is about the change. The default is 30s.
	// +optional
	Delay Duration `json:"delay,omitempty"`
}

// PrometheusService is a Service in a workload cluster.
type PrometheusService struct {
	// namespace is the Service's namespace.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// name is the Service's name.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// port is the Service's port.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// scheme is http, the default, or https.
	// +optional
	// +kubebuilder:validation:Enum=http;https
	Scheme string `json:"scheme,omitempty"`

	// path is the prefix of Prometheus' API, such as /prometheus.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Path string `json:"path,omitempty"`
}

// JobGate is a Job that must complete.
type JobGate struct {
	// namespace is where the Job runs in the workload cluster. It must exist. The default is
	// the add-on's targetNamespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// spec is the Job's spec. By default, its backoffLimit is 0, its activeDeadlineSeconds is
	// 600, and its pod's restartPolicy is Never.
	// +required
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec runtime.RawExtension `json:"spec"`
}

// WebhookGate is an HTTP endpoint that lets a wave start.
type WebhookGate struct {
	// secretRef names a Secret with the endpoint's URL under the key address, and the signing
	// key under the key token. It may have the authorities to trust under the key ca.crt.
	// +required
	SecretRef SecretReference `json:"secretRef"`
}

// The names of the built-in gates.
const (
	// ReadyGate passes while the add-on is ready in the cluster.
	ReadyGate = "ready"
	// NodesGate passes while the change has made no node unhealthy.
	NodesGate = "nodes"
	// SettleGate passes once rollout.settle is over, and no pod has crashed or restarted.
	SettleGate = "settle"
)

const (
	// GateJobAnnotationPrefix followed by a gate's name is the annotation in which a ClusterAddon
	// records the gate's last Job, so that the Job does not run again after a move.
	GateJobAnnotationPrefix = "job.fleetwright.dev/"

	// GateLabel names the gate of a Job in a workload cluster.
	GateLabel = "fleetwright.dev/gate"

	// GateSlotLabel names the slot of a gate's Job. SlotLabel would mark the Job as delivered.
	GateSlotLabel = "fleetwright.dev/gate-slot"
)

// Verdict is what a gate says.
//
// +kubebuilder:validation:Enum=Pass;Fail;Unknown
type Verdict string

// The verdicts. Unknown holds a rollout, and neither passes nor fails it.
const (
	VerdictPass    Verdict = "Pass"
	VerdictFail    Verdict = "Fail"
	VerdictUnknown Verdict = "Unknown"
)

// GateResult is the verdict of one gate, whatever its type.
type GateResult struct {
	// name is the gate's name.
	// +required
	Name string `json:"name"`

	// verdict is Pass, Fail or Unknown.
	// +required
	Verdict Verdict `json:"verdict"`

	// at is when the gate came to this verdict, by the management cluster's clock.
	// +required
	At metav1.Time `json:"at"`

	// evidence is what the gate saw or, for Unknown, why it has no answer.
	// +required
	Evidence string `json:"evidence"`

	// dueAt is set on an Unknown verdict if the gate is at work, and should have an answer
	// by then. Without it, something keeps the gate from answering.
	// +optional
	DueAt *metav1.Time `json:"dueAt,omitempty"`

	// observeOnly is true if the verdict has no effect.
	// +optional
	ObserveOnly bool `json:"observeOnly,omitempty"`
}

// PlacedGateResult is a gate's result in one cluster, or for one wave.
type PlacedGateResult struct {
	// cluster is the Cluster's namespace and name. It is unset for a webhook gate.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// wave names the wave that a webhook gate was asked about.
	// +optional
	Wave string `json:"wave,omitempty"`

	GateResult `json:",inline"`
}
