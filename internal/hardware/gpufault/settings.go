package gpufault

import "github.com/fleetwright/fleetwright/api/v1alpha1"

// ExporterPort is where a DCGM exporter listens by default.
const ExporterPort = 9400

// Settings are what the hub tells the collector, as JSON.
type Settings struct {
	Exporters v1alpha1.ExistingExporter `json:"exporters"`
	Rules     v1alpha1.GPUFaultRules    `json:"rules"`
}
