package dcgm

// This file fits the exporter to what a cluster already has: NVIDIA's GPU Operator above all.

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/internal/addon"
)

// These names are the GPU Operator's.
const (
	nvidiaRuntimeClass = "nvidia"
	operatorExporter   = "nvidia-dcgm-exporter"
	clientLabel        = "nvidia.com/gpu.deploy.client"
	// sandboxLabel is on the nodes whose GPUs go to virtual machines. They have no NVIDIA runtime.
	sandboxLabel = "nvidia.com/gpu.deploy.sandbox-validator"
)

const profilingPrefix = "DCGM_FI_PROF_"

func (r *renderer) wantsNVIDIARuntime() bool {
	return r.RuntimeClassName == "" && ptr.Deref(r.DetectRuntimeClass, false)
}

// runtimeClass returns nil for the nodes' default runtime.
func (r *renderer) runtimeClass(facts addon.Facts) *string {
	switch {
	case r.RuntimeClassName != "":
		return &r.RuntimeClassName
	case r.wantsNVIDIARuntime() && facts.RuntimeClasses.Has(nvidiaRuntimeClass):
		return new(nvidiaRuntimeClass)
	}
	return nil
}

func (r *renderer) wantsCriticalPriority() bool {
	return r.PriorityClassName == "" && ptr.Deref(r.NodeCritical, false)
}

func (r *renderer) priorityClass(facts addon.Facts) string {
	// Outside kube-system, GKE refuses a critical pod unless a ResourceQuota allows it.
	isGKE := strings.Contains(facts.View.Cluster.Version, "-gke.")
	if r.wantsCriticalPriority() && !isGKE {
		return "system-node-critical"
	}
	return r.PriorityClassName
}

// whereClientsMayRun narrows terms to the nodes that the GPU Operator is not clearing. A node
// has no such label without the operator, and the operator takes an empty label for none.
func whereClientsMayRun(terms []corev1.NodeSelectorTerm) []corev1.NodeSelectorTerm {
	allowed := []corev1.NodeSelectorRequirement{
		{Key: clientLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{"true", ""}},
		{Key: clientLabel, Operator: corev1.NodeSelectorOpDoesNotExist},
	}
	runsContainers := corev1.NodeSelectorRequirement{Key: sandboxLabel, Operator: corev1.NodeSelectorOpDoesNotExist}
	var narrowed []corev1.NodeSelectorTerm
	for _, term := range terms {
		for _, requirement := range allowed {
			expressions := append(slices.Clone(term.MatchExpressions), requirement, runsContainers)
			narrowed = append(narrowed, corev1.NodeSelectorTerm{MatchExpressions: expressions})
		}
	}
	return narrowed
}

// yieldProfiling takes the profiling counters out of a normalized counters file if the GPU
// Operator's exporter runs too. Of two exporters that profile one GPU, the second exits.
func (r *renderer) yieldProfiling(counters string, facts addon.Facts) string {
	if !ptr.Deref(r.YieldProfiling, false) || !facts.DaemonSets.Has(operatorExporter) {
		return counters
	}
	var kept strings.Builder
	for line := range strings.Lines(counters) {
		if !strings.HasPrefix(line, profilingPrefix) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
