// Package nodemetrics renders a NodeMetricsSet.
package nodemetrics

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// Kind describes NodeMetricsSet. The spoke image is the default, and may be "".
func Kind(spokeImage string) addon.Kind {
	return addon.Kind{
		Name:          "NodeMetricsSet",
		New:           func() v1alpha1.Addon { return &v1alpha1.NodeMetricsSet{} },
		NewList:       func() runtime.Object { return &v1alpha1.NodeMetricsSetList{} },
		NewRenderer:   func() addon.Renderer { return &renderer{spokeImage: spokeImage} },
		RenderVersion: 1,
		Slot:          func(v1alpha1.Addon) string { return "node-metrics" },
		Removal:       v1alpha1.RemovalDelete,
	}
}

type renderer struct {
	v1alpha1.NodeMetricsSetSettings
	spokeImage string
}

func (r *renderer) Default() {
	r.Collector.Image = cmp.Or(r.Collector.Image, r.spokeImage)
	objects.DefaultServiceMonitor(&r.ServiceMonitor)
}

func isTemplate(text string) bool { return strings.Contains(text, "{{") }

// source is one of an entry's two, with its field's name.
type source struct {
	field string
	*v1alpha1.SensorSource
	fromHost bool
}

func sourcesOf(sensors *v1alpha1.NodeSensors) (sources []source) {
	if inlet := sensors.InletTemp; inlet != nil {
		sources = append(sources, source{"inletTemp", &inlet.SensorSource, inlet.BareMetalHost})
	}
	if sensors.DeltaP != nil {
		sources = append(sources, source{"deltaP", sensors.DeltaP, false})
	}
	return sources
}

func (r *renderer) Needs() addon.Needs {
	entries, _ := json.Marshal(r.Nodes) // They came from JSON.
	needs := addon.Needs{View: true, Nodes: true, Machines: strings.Contains(string(entries), ".Machine"), CRDs: objects.ServiceMonitorCRDs(r.ServiceMonitor)}
	if r.CustomMetricsAPI {
		needs.APIServices = apiServiceNames()
	}
	for i := range r.Nodes {
		for _, s := range sourcesOf(&r.Nodes[i].NodeSensors) {
			needs.Hosts, needs.Machines = needs.Hosts || s.fromHost, needs.Machines || s.fromHost
			switch secret := s.BasicAuthSecret; {
			case secret == nil:
			case isTemplate(secret.Name):
				needs.LabelledSecrets = true
				needs.SecretTemplates = append(needs.SecretTemplates, secret.Name)
			case !slices.Contains(needs.Secrets, secret.Name):
				needs.Secrets = append(needs.Secrets, secret.Name)
			}
		}
	}
	return needs
}
