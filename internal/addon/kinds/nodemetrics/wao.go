package nodemetrics

// WAO's scheduler and load balancer read the custom metrics API, and a NodeConfig for each node.

import (
	_ "embed"

	"github.com/pkg/errors"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

//go:embed nodeconfig.crd.yaml
var nodeConfigCRD []byte

const (
	waoGroup       = "node.waok8s.github.io"
	nodeConfigKind = "NodeConfig"
	// externalCollector is a type that WAO's own adapter refuses, so it never serves readings for these configs.
	externalCollector = "External"
)

// nodeConfigSpec is the spec of WAO's NodeConfig. WAO's Go module would bring its own Kubernetes libraries.
type nodeConfigSpec struct {
	NodeName string `json:"nodeName"`
	// MetricsCollector is required by WAO's schema. Only its adapter reads it.
	MetricsCollector struct {
		InletTemp endpointTerm `json:"inletTemp"`
		DeltaP    endpointTerm `json:"deltaP"`
	} `json:"metricsCollector"`
	Predictor struct {
		Model    *endpointTerm `json:"powerConsumption,omitempty"`
		Provider *endpointTerm `json:"powerConsumptionEndpointProvider,omitempty"`
	} `json:"predictor"`
}

type endpointTerm struct {
	Type            string                    `json:"type"`
	Endpoint        string                    `json:"endpoint"`
	BasicAuthSecret *v1alpha1.SecretReference `json:"basicAuthSecret,omitempty"`
}

// addWAO adds a NodeConfig for each plan of a predictor, and what WAO needs to read them.
func (w configWriter) addWAO(plans []nodePlan) error {
	definition := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(nodeConfigCRD, definition); err != nil {
		return errors.WithStack(err)
	}
	w.out.Objects = append(w.out.Objects, definition)
	w.out.SharedCRDs = append(w.out.SharedCRDs, definition.GetName())
	// WAO's own definition may replace this one, and must not be changed back.
	w.out.KeepsSharedCRDs = true

	// A node that keeps its last NodeConfig still needs its Secrets.
	secrets := sets.New[string]()
	for _, plan := range plans {
		for _, secret := range plan.secrets {
			secrets.Insert(names.SensorCredentials(w.facts.Slot, secret.Name, secret.OfHost))
		}
	}
	w.out.Objects = append(w.out.Objects, waoAccess(w.collector, sets.List(secrets))...)

	return w.add(plans, configForm{kind: nodeConfigKind, noun: nodeConfigKind, build: (*nodePlan).nodeConfig})
}

func (p *nodePlan) nodeConfig(meta metav1.ObjectMeta) (runtime.Object, error) {
	spec := nodeConfigSpec{NodeName: p.node}
	spec.MetricsCollector.InletTemp.Type = externalCollector
	spec.MetricsCollector.DeltaP.Type = externalCollector
	for _, s := range p.sources {
		term := &endpointTerm{Type: string(s.Type), Endpoint: s.Endpoint, BasicAuthSecret: s.BasicAuthSecret}
		if s.field == providerField {
			spec.Predictor.Provider = term
		} else {
			spec.Predictor.Model = term
		}
	}

	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	config := &unstructured.Unstructured{Object: map[string]any{"spec": content}}
	config.SetAPIVersion(waoGroup + "/v1beta1")
	config.SetKind(nodeConfigKind)
	config.SetName(meta.Name)
	config.SetLabels(meta.Labels)
	return config, nil
}

// waoAccess grants WAO's two accounts what they otherwise get from the roles of its adapter.
// Of the Secrets, they may read only those that a predictor names.
func waoAccess(collector objects.Collector, secrets []string) []runtime.Object {
	readers := objects.Grantees{
		Name:   collector.Slot + "-wao",
		Labels: collector.Meta("").Labels,
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceSystem, Name: "wao-scheduler"},
			{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceSystem, Name: "wao-loadbalancer"},
		},
	}
	access := readers.GrantEverywhere(
		objects.PolicyRule("get list watch", waoGroup, "nodeconfigs"),
		objects.PolicyRule("get", "custom.metrics.k8s.io", "nodes/inlet_temp nodes/delta_p"),
		objects.PolicyRule("get", "metrics.k8s.io", "nodes pods"),
	)
	// A rule without names would grant every Secret.
	if len(secrets) > 0 {
		access = append(access, readers.Grant(objects.PolicyRule("get", "", "secrets", secrets...))...)
	}
	return access
}
