package gate

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/promql"
)

// pathPrefix matches a path that cannot lead out of a Service's proxy: no segment starts with a dot.
var pathPrefix = regexp.MustCompile(`^(/[\w~:-][\w.~:-]*)*/?$`)

// Validate checks what the CRD cannot of the gates and the nodeConditions of the rollout at path.
func Validate(rollout *v1alpha1.Rollout, path *field.Path) field.ErrorList {
	errs := validateConditions(rollout.NodeConditions, path.Child("nodeConditions"))
	for i, g := range rollout.Gates {
		errs = append(errs, validateGate(g, path.Child("gates").Index(i))...)
	}
	return errs
}

func validateGate(g v1alpha1.Gate, path *field.Path) field.ErrorList {
	errs := validateConditions(g.NodeConditions, path.Child("nodeConditions"))
	builtIn := []string{v1alpha1.ReadyGate, v1alpha1.NodesGate, v1alpha1.SettleGate}
	if slices.Contains(builtIn, g.Name) {
		errs = append(errs, field.Invalid(path.Child("name"), g.Name, "this is the name of a built-in gate: choose another"))
	}
	if g.Prometheus != nil {
		errs = append(errs, validatePrometheus(g.Prometheus, path.Child("prometheus"))...)
	}
	if g.Job != nil {
		errs = append(errs, validateJob(g.Job, path.Child("job"))...)
	}
	if g.Webhook != nil {
		errs = append(errs, validateSecret(g.Webhook.SecretRef, path.Child("webhook", "secretRef"))...)
	}
	return errs
}

func validateConditions(conditions []string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, name := range conditions {
		errs = append(errs, validateName(name, validation.IsQualifiedName, path.Index(i))...)
		if strings.EqualFold(name, string(corev1.NodeReady)) {
			errs = append(errs, field.Invalid(path.Index(i), name,
				"these conditions mean a problem when they are True, and a node that is not Ready counts already"))
		}
	}
	return errs
}

func validatePrometheus(prometheus *v1alpha1.PrometheusGate, path *field.Path) field.ErrorList {
	_, errs := promql.ParseBounds(prometheus, path)
	if err := promql.Check(prometheus.Query); err != nil {
		errs = append(errs, field.Invalid(path.Child("query"), field.OmitValueType{}, err.Error()))
	}
	if prometheus.URL != "" {
		errs = append(errs, validateURL(prometheus.URL, path.Child("url"))...)
	}
	if prometheus.SecretRef != nil {
		errs = append(errs, validateSecret(*prometheus.SecretRef, path.Child("secretRef"))...)
	}
	if prometheus.Service != nil {
		errs = append(errs, validateService(prometheus.Service, path.Child("service"))...)
	}
	return errs
}

// validateURL does not quote the URL, which may have a password.
func validateURL(text string, path *field.Path) field.ErrorList {
	address, err := url.Parse(text)
	isHTTP := err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Hostname() != ""

	var problem string
	switch {
	case !isHTTP:
		problem = "must be a URL such as https://prometheus.example.com"
	case address.User != nil:
		problem = "must have no credentials: put them into the Secret that secretRef names"
	case strings.ContainsAny(text, "?#"):
		problem = "must have no query and no fragment"
	case strings.Contains(text, "{{"):
		problem = "cannot be a template: name the cluster in the query"
	case strings.Contains(address.Path, "/api/v1/query"):
		problem = "must end before /api/v1/query"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path, field.OmitValueType{}, problem)}
}

func validateService(service *v1alpha1.PrometheusService, path *field.Path) field.ErrorList {
	errs := validateName(service.Namespace, validation.IsDNS1123Label, path.Child("namespace"))
	errs = append(errs, validateName(service.Name, validation.IsDNS1123Label, path.Child("name"))...)
	if !pathPrefix.MatchString(service.Path) {
		errs = append(errs, field.Invalid(path.Child("path"), service.Path, "must be a plain path such as /prometheus"))
	}
	return errs
}

func validateSecret(secret v1alpha1.SecretReference, path *field.Path) field.ErrorList {
	return validateName(secret.Name, validation.IsDNS1123Subdomain, path.Child("name"))
}

func validateName(name string, check func(string) []string, path *field.Path) field.ErrorList {
	problems := check(name)
	if len(problems) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, name, problems[0])}
}
