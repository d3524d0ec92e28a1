// Package dcgm renders a DCGMExporter: NVIDIA's exporter of GPU metrics and, if faults
// are enabled, the collector that reports GPU faults on Nodes.
package dcgm

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

const defaultImage = "nvcr.io/nvidia/k8s/dcgm-exporter:4.6.0-4.8.3-distroless"

// Kind describes DCGMExporter. spokeImage is the collector's default image, and may be "".
func Kind(spokeImage string) addon.Kind {
	return addon.Kind{
		Name:          "DCGMExporter",
		New:           func() v1alpha1.Addon { return &v1alpha1.DCGMExporter{} },
		NewList:       func() runtime.Object { return &v1alpha1.DCGMExporterList{} },
		NewRenderer:   func() addon.Renderer { return &renderer{spokeImage: spokeImage} },
		RenderVersion: 1,
		Slot:          func(v1alpha1.Addon) string { return "dcgm-exporter" },
		Removal:       v1alpha1.RemovalDelete,
	}
}

type renderer struct {
	v1alpha1.DCGMExporterSettings
	spokeImage string
}

// DefaultNewRevision implements addon.NewRevisionDefaulter. It also fills in the settings of
// faults that are off, because an override may turn them on.
func (r *renderer) DefaultNewRevision([]v1alpha1.Override) {
	r.DetectRuntimeClass = cmp.Or(r.DetectRuntimeClass, new(true))
	r.FollowClientLabel = cmp.Or(r.FollowClientLabel, new(true))
	r.NodeCritical = cmp.Or(r.NodeCritical, new(true))
	r.YieldProfiling = cmp.Or(r.YieldProfiling, new(r.Counters == ""))
	r.Faults.KernelLog = cmp.Or(r.Faults.KernelLog, new(true))
	if len(r.Faults.FatalXIDs) == 0 {
		r.Faults.FatalXIDs = gpufault.FatalXIDs()
	}
}

func (r *renderer) Default() {
	r.Image = cmp.Or(r.Image, defaultImage)
	r.Counters = cmp.Or(r.Counters, defaultCounters)
	objects.DefaultServiceMonitor(&r.ServiceMonitor)
	// Without faults there is no collector, so a new spoke image must not cause a new revision.
	if r.Faults.Enabled {
		r.Faults.Collector.Image = cmp.Or(r.Faults.Collector.Image, r.spokeImage)
		// The list is empty in an older revision whose faults only an override turns on.
		if len(r.Faults.FatalXIDs) == 0 {
			r.Faults.FatalXIDs = gpufault.DCGMFatalXIDs()
		}
		gpufault.DefaultRules(&r.Faults.GPUFaultRules)
	}

	r.Resources = cmp.Or(r.Resources, &corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("100m"),
			corev1.ResourceMemory: resource.MustParse("512Mi"),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
	})
}

func (r *renderer) Validate(path *field.Path) field.ErrorList {
	errs := addon.ValidateImage(r.Image, path.Child("image"))
	if _, err := normalizeCounters(r.Counters, r.AllowUnknownCounters); err != nil {
		errs = append(errs, objects.InvalidUnquoted(path.Child("counters"), err))
	}

	errs = append(errs, selection.ValidateSelector(r.NodeSelector, path.Child("nodeSelector"))...)
	if r.RuntimeClassName != "" {
		errs = append(errs, addon.ValidateName(r.RuntimeClassName, path.Child("runtimeClassName"))...)
	}
	if r.PriorityClassName != "" {
		errs = append(errs, addon.ValidateName(r.PriorityClassName, path.Child("priorityClassName"))...)
	}
	if r.TLS != nil {
		errs = append(errs, addon.ValidateName(r.TLS.SecretName, path.Child("tls", "secretName"))...)
	}

	for i, variable := range r.Env {
		if slices.Contains([]string{listenVariable, countersVariable, webConfigVariable}, variable.Name) {
			errs = append(errs, field.Forbidden(path.Child("env").Index(i), variable.Name+" is set by Fleetwright"))
		}
	}

	return slices.Concat(
		errs,
		objects.ValidateServiceMonitor(r.ServiceMonitor, path.Child("serviceMonitor")),
		r.validateExisting(path.Child("existing")),
		r.validateFaults(path.Child("faults")),
	)
}

func (r *renderer) Needs() addon.Needs {
	if r.Existing != nil {
		return addon.Needs{}
	}
	needs := addon.Needs{CRDs: objects.ServiceMonitorCRDs(r.ServiceMonitor)}
	needs.View = r.wantsCriticalPriority()
	if r.wantsNVIDIARuntime() {
		needs.RuntimeClasses = []string{nvidiaRuntimeClass}
	}
	if ptr.Deref(r.YieldProfiling, false) {
		needs.DaemonSets = []string{operatorExporter}
	}
	if r.TLS != nil {
		needs.AddSecret(r.TLS.SecretName, corev1.TLSCertKey, corev1.TLSPrivateKeyKey, caKey)
	}
	return needs
}
