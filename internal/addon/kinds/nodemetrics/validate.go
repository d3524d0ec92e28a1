package nodemetrics

import (
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

func (r *renderer) Validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(objects.ValidateCollector(r.Collector, path.Child("collector")), objects.ValidateServiceMonitor(r.ServiceMonitor, path.Child("serviceMonitor")))
	for i, network := range r.AllowedNetworks {
		if _, err := device.ParseNetwork(network); err != nil {
			errs = append(errs, field.Invalid(path.Child("allowedNetworks").Index(i), network, err.Error()))
		}
	}
	var sendsCredentials bool
	for i := range r.Nodes {
		entry, at := &r.Nodes[i], path.Child("nodes").Index(i)
		errs = append(errs, selection.ValidateSelector(&entry.NodeSelector, at.Child("nodeSelector"))...)
		for _, s := range sourcesOf(&entry.NodeSensors) {
			errs = append(errs, s.validate(at.Child(s.field))...)
			sendsCredentials = sendsCredentials || s.BasicAuthSecret != nil || s.fromHost
		}
		if entry.InletTemp != nil {
			errs = append(errs, validateInlet(entry.InletTemp, at.Child("inletTemp"))...)
		}
	}
	if sendsCredentials && len(r.AllowedNetworks) == 0 {
		errs = append(errs, field.Required(path.Child("allowedNetworks"), "credentials are sent nowhere else"))
	}
	return errs
}

func (s source) validate(path *field.Path) field.ErrorList {
	actual := map[string]v1alpha1.SensorType{"inletTemp": v1alpha1.SensorRedfish, "deltaP": v1alpha1.SensorDifferentialPressureAPI}[s.field]
	errs := addon.OneOf(path.Child("type"), s.Type, actual, v1alpha1.SensorFake)
	invalid := func(name string, err error) {
		if err != nil {
			errs = append(errs, field.Invalid(path.Child(name), field.OmitValueType{}, err.Error()))
		}
	}
	switch {
	case isTemplate(s.Endpoint):
		invalid("endpoint", checkEndpointTemplate(s.Endpoint))
	case s.Endpoint != "":
		_, err := device.ParseEndpoint(s.Endpoint)
		invalid("endpoint", err)
	case s.Type != v1alpha1.SensorFake && !s.fromHost:
		errs = append(errs, field.Required(path.Child("endpoint"), "it is the device's URL"))
	}
	if secret := s.BasicAuthSecret; secret != nil && isTemplate(secret.Name) {
		invalid("basicAuthSecret", template.CheckText(secret.Name))
	} else if secret != nil {
		errs = append(errs, addon.ValidateName(secret.Name, path.Child("basicAuthSecret", "name"))...)
	}
	if s.FetchInterval.Duration() < time.Second {
		errs = append(errs, field.Invalid(path.Child("fetchInterval"), *s.FetchInterval, "must be a duration of 1s or more"))
	}
	if isTemplate(s.TLS.ServerName) {
		invalid("tls", template.CheckText(s.TLS.ServerName))
	}
	_, err := device.TLSConfig(s.TLS)
	invalid("tls", err)
	return errs
}

// checkEndpointTemplate also catches a missing scheme, unless a template makes that too.
func checkEndpointTemplate(text string) error {
	if err := template.CheckText(text); err != nil {
		return err
	}
	if start, _, _ := strings.Cut(strings.TrimSpace(text), "{{"); start != "" && !strings.HasPrefix(start, "http") {
		return errors.New("it must start with https:// or http://")
	} else if strings.Contains(start, "@") {
		return errors.New("it must not hold credentials")
	}
	return nil
}

func validateInlet(inlet *v1alpha1.InletSource, path *field.Path) (errs field.ErrorList) {
	switch {
	case inlet.RecoverCelsius == nil:
	case inlet.OverheatCelsius == nil:
		errs = append(errs, field.Required(path.Child("overheatCelsius"), "recoverCelsius is set"))
	case *inlet.RecoverCelsius >= *inlet.OverheatCelsius:
		errs = append(errs, field.Invalid(path.Child("recoverCelsius"), *inlet.RecoverCelsius, "must be below overheatCelsius"))
	}
	if inlet.BareMetalHost && inlet.Type != v1alpha1.SensorRedfish {
		errs = append(errs, field.Forbidden(path.Child("bareMetalHost"), "it is for the type Redfish"))
	}
	return errs
}
