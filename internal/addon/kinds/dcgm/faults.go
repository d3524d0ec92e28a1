package dcgm

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

func (r *renderer) validateFaults(path *field.Path) (errs field.ErrorList) {
	if existing, at := r.Existing, path.Child("existing"); existing != nil {
		errs = append(addon.Invalid(at.Child("namespace"), existing.Namespace, validation.IsDNS1123Label(existing.Namespace)),
			selection.ValidateSelector(&existing.PodSelector, at.Child("podSelector"))...)
		if !r.Faults.Enabled {
			errs = append(errs, field.Forbidden(at, "nothing would be delivered: set faults.enabled"))
		}
		if len(existing.PodSelector.MatchLabels)+len(existing.PodSelector.MatchExpressions) == 0 {
			errs = append(errs, field.Required(at.Child("podSelector"), "every pod that it selects is scraped"))
		}
		if _, err := device.TLSConfig(*cmp.Or(existing.TLS, &v1alpha1.ClientTLS{})); err != nil {
			errs = append(errs, field.Invalid(at.Child("tls"), field.OmitValueType{}, err.Error()))
		}
	}
	if !r.Faults.Enabled {
		return errs
	}
	rules, path := r.Faults.GPUFaultRules, path.Child("faults")
	for i, cause := range rules.IgnoreCauses {
		errs = append(errs, addon.OneOf(path.Child("ignoreCauses").Index(i), cause,
			v1alpha1.FatalXID, v1alpha1.DoubleBitECC, v1alpha1.RowRemapFailure, v1alpha1.HealthWatchFailed, v1alpha1.GPUMissing)...)
	}
	for i, watch := range rules.IgnoreHealthWatches {
		errs = append(errs, addon.OneOf(path.Child("ignoreHealthWatches").Index(i), strings.ToUpper(watch), gpufault.Watches()...)...)
	}
	if rules.Interval.Duration() < time.Second {
		errs = append(errs, field.Invalid(path.Child("interval"), *rules.Interval, "must be a duration of 1s or more"))
	}
	if rules.Samples < 1 {
		errs = append(errs, field.Invalid(path.Child("samples"), rules.Samples, "must be 1 or more"))
	}
	return append(errs, objects.ValidateCollector(r.Faults.Collector, path.Child("collector"))...)
}

// withFaultCounters adds to strict counters those that faults need and they lack.
func withFaultCounters(counters string) string {
	for line := range strings.Lines(gpufault.Counters) {
		if name, _, _ := strings.Cut(line, ","); !strings.Contains("\n"+counters, "\n"+name+",") {
			counters += line
		}
	}
	return counters
}

func (r *renderer) addCollector(in addon.Input, out *addon.Output) error {
	exporters := r.Existing
	if exporters == nil {
		exporters = &v1alpha1.ExistingExporter{Namespace: r.TargetNamespace, PodSelector: metav1.LabelSelector{MatchLabels: addon.PodSelector(in.Slot, in.Slot)}}
		if r.TLS != nil {
			// The certificate stands for its own authority if none is given. Neither is secret.
			source := in.Secrets[r.TLS.SecretName]
			exporters.TLS = &v1alpha1.ClientTLS{ServerName: r.serverName(in.Slot), CABundle: certificatesIn(source[caKey], source["tls.crt"])}
		}
	}
	settings, err := json.Marshal(gpufault.Settings{Exporters: *exporters, Rules: r.Faults.GPUFaultRules})
	if err != nil {
		return errors.WithStack(err)
	}
	collector := objects.Collector{
		Settings: r.Faults.Collector, Slot: in.Slot, Namespace: r.TargetNamespace, Condition: v1alpha1.GPUFaultCondition,
		Arguments: []string{"--metrics-bind-address=0", "--gpu-faults=" + strings.ReplaceAll(string(settings), "$", "$$")},
	}
	out.Objects = slices.Concat(out.Objects, collector.Account().GrantIn(exporters.Namespace, objects.PolicyRule("list watch", "", "pods")))
	return collector.AddTo(out)
}

// certificatesIn leaves out a key that has been put in the same file.
func certificatesIn(files ...[]byte) string {
	var certificates []byte
	for _, rest := range files {
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
		if len(certificates) > 0 {
			break
		}
	}
	return string(certificates)
}
