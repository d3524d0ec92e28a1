package objects

import (
	"cmp"
	"regexp"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// ServiceMonitorCRD is the CRD that a cluster must have to get a ServiceMonitor.
	ServiceMonitorCRD = "servicemonitors.monitoring.coreos.com"
	// Port is the name of the Service's port that is scraped.
	Port = "metrics"
)

var prometheusDuration = regexp.MustCompile(`^(\d+h)?(\d+m)?(\d+s)?(\d+ms)?$`)

// DefaultServiceMonitor fills in the defaults.
func DefaultServiceMonitor(m *v1alpha1.ServiceMonitor) {
	m.Enabled = cmp.Or(m.Enabled, new(true))
	m.Interval = cmp.Or(m.Interval, "15s")
}

// ValidateServiceMonitor checks settings whose defaults have been filled in.
func ValidateServiceMonitor(m v1alpha1.ServiceMonitor, path *field.Path) field.ErrorList {
	errs := metavalidation.ValidateLabels(m.Labels, path.Child("labels"))
	if !prometheusDuration.MatchString(m.Interval) {
		errs = append(errs, field.Invalid(path.Child("interval"), m.Interval, "must be a duration such as 30s or 1m"))
	}
	return errs
}

// ServiceMonitorCRDs returns the CRDs that a renderer must list in its Needs.
func ServiceMonitorCRDs(m v1alpha1.ServiceMonitor) []string {
	if !*m.Enabled {
		return nil
	}
	return []string{ServiceMonitorCRD}
}

// These are the few fields of the Prometheus Operator's API that are used here.
type (
	serviceMonitor struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Spec              serviceMonitorSpec `json:"spec"`
	}
	serviceMonitorSpec struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []scrapeEndpoint     `json:"endpoints"`
	}
	scrapeEndpoint struct {
		Port     string `json:"port"`
		Path     string `json:"path"`
		Interval string `json:"interval"`
		Scrape   `json:",inline"`
	}
	// Scrape holds the settings of a scrape endpoint that differ between add-ons.
	Scrape struct {
		Scheme      string     `json:"scheme,omitempty"`
		TLS         *ScrapeTLS `json:"tlsConfig,omitempty"`
		HonorLabels bool       `json:"honorLabels,omitempty"`
	}
	// ScrapeTLS says how Prometheus checks the certificate.
	ScrapeTLS struct {
		ServerName string    `json:"serverName"`
		CA         *ScrapeCA `json:"ca,omitempty"`
	}
	// ScrapeCA is the certificate authority that Prometheus trusts.
	ScrapeCA struct {
		Secret corev1.SecretKeySelector `json:"secret"`
	}
)

// NewServiceMonitor returns a ServiceMonitor for the Services with these labels.
func NewServiceMonitor(m v1alpha1.ServiceMonitor, meta metav1.ObjectMeta, services map[string]string, scrape Scrape) (runtime.Object, error) {
	meta.Labels = labels.Merge(meta.Labels, m.Labels)
	monitor := &serviceMonitor{
		TypeMeta:   metav1.TypeMeta{APIVersion: "monitoring.coreos.com/v1", Kind: "ServiceMonitor"},
		ObjectMeta: meta,
		Spec: serviceMonitorSpec{
			Selector:  metav1.LabelSelector{MatchLabels: services},
			Endpoints: []scrapeEndpoint{{Port: Port, Path: "/metrics", Interval: m.Interval, Scrape: scrape}},
		},
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(monitor)
	return &unstructured.Unstructured{Object: content}, errors.WithStack(err)
}
