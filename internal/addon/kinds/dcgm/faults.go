package dcgm

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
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

func (r *renderer) validateFaults(path *field.Path) field.ErrorList {
	if !r.Faults.Enabled {
		return nil
	}

	var errs field.ErrorList
	rules := r.Faults.GPUFaultRules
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

// validateExisting checks the settings for exporters that Fleetwright does not deliver.
func (r *renderer) validateExisting(path *field.Path) field.ErrorList {
	existing := r.Existing
	if existing == nil {
		return nil
	}

	errs := addon.Invalid(path.Child("namespace"), existing.Namespace, validation.IsDNS1123Label(existing.Namespace))
	errs = append(errs, selection.ValidateSelector(&existing.PodSelector, path.Child("podSelector"))...)
	if !r.Faults.Enabled {
		errs = append(errs, field.Forbidden(path, "nothing would be delivered: set faults.enabled"))
	}

	selectsEveryPod := len(existing.PodSelector.MatchLabels)+len(existing.PodSelector.MatchExpressions) == 0
	if selectsEveryPod {
		errs = append(errs, field.Required(path.Child("podSelector"), "every pod that it selects is scraped"))
	}

	clientTLS := cmp.Or(existing.TLS, &v1alpha1.ClientTLS{})
	if _, err := device.TLSConfig(*clientTLS); err != nil {
		errs = append(errs, objects.InvalidUnquoted(path.Child("tls"), err))
	}
	return errs
}

// withFaultCounters adds the counters that fault detection needs to a normalized counters file.
func withFaultCounters(counters string) string {
	for line := range strings.Lines(gpufault.Counters) {
		name, _, _ := strings.Cut(line, ",")
		isListed := strings.Contains("\n"+counters, "\n"+name+",")
		if !isListed {
			counters += line
		}
	}
	return counters
}

// addCollector adds the collector that scrapes the exporters for faults.
func (r *renderer) addCollector(in addon.Input, out *addon.Output) error {
	exporters := r.exportersToScrape(in)
	settings, err := json.Marshal(gpufault.Settings{Exporters: exporters, Rules: r.Faults.GPUFaultRules})
	if err != nil {
		return errors.WithStack(err)
	}

	// The kubelet would expand $(NAME) in an argument.
	escaped := strings.ReplaceAll(string(settings), "$", "$$")

	collector := objects.Collector{
		Settings:  r.Faults.Collector,
		Slot:      in.Slot,
		Namespace: r.TargetNamespace,
		Condition: v1alpha1.GPUFaultCondition,
		Arguments: []string{"--metrics-bind-address=0", "--gpu-faults=" + escaped},
	}

	watchPods := objects.PolicyRule("list watch", "", "pods")
	out.Objects = append(out.Objects, collector.Account().GrantIn(exporters.Namespace, watchPods)...)
	return collector.AddTo(out)
}

// exportersToScrape describes the existing exporters or, without them, the exporters that this add-on delivers.
func (r *renderer) exportersToScrape(in addon.Input) v1alpha1.ExistingExporter {
	if r.Existing != nil {
		return *r.Existing
	}
	exporters := v1alpha1.ExistingExporter{
		Namespace:   r.TargetNamespace,
		PodSelector: metav1.LabelSelector{MatchLabels: addon.PodSelector(in.Slot, in.Slot)},
	}
	if r.TLS != nil {
		// If the Secret has no CA, the collector trusts the certificate itself. Neither is confidential.
		secret := in.Secrets[r.TLS.SecretName]
		trusted := cmp.Or(certificatesIn(secret[caKey]), certificatesIn(secret[corev1.TLSCertKey]))
		exporters.TLS = &v1alpha1.ClientTLS{ServerName: r.serverName(in.Slot), CABundle: trusted}
	}
	return exporters
}

// certificatesIn returns only the certificates of a PEM file, which may also hold a private key.
func certificatesIn(file []byte) string {
	var certificates []byte
	for {
		block, rest := pem.Decode(file)
		if block == nil {
			return string(certificates)
		}
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
		file = rest
	}
}
