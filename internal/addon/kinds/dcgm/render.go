package dcgm

import (
	"cmp"
	"crypto/tls"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

const (
	port     = gpufault.ExporterPort
	portName = objects.Port

	configDirectory = "/etc/dcgm-exporter"
	countersFile    = "counters.csv"
	webConfigFile   = "web-config.yaml"
	tlsDirectory    = "/etc/dcgm-exporter-tls"
	caKey           = "ca.crt"

	webConfig = "tls_server_config:\n" +
		"  cert_file: " + tlsDirectory + "/" + corev1.TLSCertKey + "\n" +
		"  key_file: " + tlsDirectory + "/" + corev1.TLSPrivateKeyKey + "\n"
)

func configName(slot string) string { return slot + "-counters" }
func tlsName(slot string) string    { return slot + "-tls" }

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "dcgm-exporter"}}
}

func (r *renderer) Render(in addon.Input) (out addon.Output, err error) {
	if r.Existing == nil {
		out.Objects, err = r.exporter(in)
	}
	if err == nil && r.Faults.Enabled {
		err = r.addCollector(in, &out)
	}
	return out, err
}

func (r *renderer) exporter(in addon.Input) ([]runtime.Object, error) {
	counters, err := strictCounters(r.Counters, r.AllowUnknownCounters)
	if err != nil {
		return nil, errors.Wrap(err, "counters")
	}
	if r.Faults.Enabled {
		counters = withFaultCounters(counters)
	}
	config := &corev1.ConfigMap{TypeMeta: core("ConfigMap"), ObjectMeta: meta(configName(in.Slot)), Data: map[string]string{countersFile: counters}}
	rendered := []runtime.Object{
		&corev1.ServiceAccount{TypeMeta: core("ServiceAccount"), ObjectMeta: meta(in.Slot), AutomountServiceAccountToken: new(false)},
		config,
		r.daemonSet(in.Slot, counters),
		service(in.Slot),
	}
	if r.TLS != nil {
		config.Data[webConfigFile] = webConfig
		secret, err := r.tlsSecret(in)
		if err != nil {
			return nil, err
		}
		rendered = append(rendered, secret)
	}
	if in.CRDs.Has(objects.ServiceMonitorCRD) {
		scrape, err := r.serviceMonitor(in)
		if err != nil {
			return nil, err
		}
		rendered = append(rendered, scrape)
	}
	return rendered, nil
}

func service(slot string) *corev1.Service {
	selector := addon.PodSelector(slot, slot)
	service := &corev1.Service{TypeMeta: core("Service"), ObjectMeta: meta(slot), Spec: corev1.ServiceSpec{
		Selector: selector,
		Ports:    []corev1.ServicePort{{Name: portName, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromString(portName)}},
	}}
	service.Labels = labels.Merge(service.Labels, selector)
	return service
}

// tlsSecret copies only the keys that are needed, and only if they work.
func (r *renderer) tlsSecret(in addon.Input) (*corev1.Secret, error) {
	source := in.Secrets[r.TLS.SecretName]
	if _, err := tls.X509KeyPair(source[corev1.TLSCertKey], source[corev1.TLSPrivateKeyKey]); err != nil {
		return nil, errors.Errorf("tls.secretName: Secret %s must hold a certificate under tls.crt and its key under tls.key, in PEM", r.TLS.SecretName)
	}
	secret := &corev1.Secret{TypeMeta: core("Secret"), ObjectMeta: meta(tlsName(in.Slot)), Type: corev1.SecretTypeTLS, Data: map[string][]byte{}}
	for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, caKey} {
		if len(source[key]) > 0 {
			secret.Data[key] = source[key]
		}
	}
	return secret, nil
}

func (r *renderer) serverName(slot string) string {
	return cmp.Or(r.TLS.ServerName, slot+"."+r.TargetNamespace+".svc")
}

func (r *renderer) serviceMonitor(in addon.Input) (runtime.Object, error) {
	var scrape objects.Scrape
	if r.TLS != nil {
		scrape = objects.Scrape{Scheme: "https", TLS: &objects.ScrapeTLS{ServerName: r.serverName(in.Slot)}}
		if len(in.Secrets[r.TLS.SecretName][caKey]) > 0 {
			scrape.TLS.CA = &objects.ScrapeCA{Secret: corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: tlsName(in.Slot)}, Key: caKey}}
		}
	}
	return objects.NewServiceMonitor(r.ServiceMonitor, meta(in.Slot), addon.PodSelector(in.Slot, in.Slot), scrape)
}
