package hostrecord

import (
	"cmp"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// BMC is how to reach one host's.
type BMC struct {
	Endpoint, SecretName string
	TLS                  v1alpha1.ClientTLS
}

func matches(pattern, providerID string) bool {
	if stem, isPattern := strings.CutSuffix(pattern, "/*"); isPattern {
		return strings.HasPrefix(providerID, stem+"/")
	}
	return pattern == providerID
}

// FindBMC returns that of a host in a namespace's Clusters. It does not guess between two.
func FindBMC(sets []v1alpha1.BMCSet, clusterNamespace, providerID string) (BMC, error) {
	var found []BMC
	for i := range sets {
		set := &sets[i].Spec
		for _, host := range set.Hosts {
			if set.ClusterNamespace == clusterNamespace && matches(host.ProviderID, providerID) {
				found = append(found, BMC{host.Endpoint, cmp.Or(host.BasicAuthSecret, set.BasicAuthSecret, &v1alpha1.SecretReference{}).Name, set.TLS})
			}
		}
	}
	switch len(found) {
	case 0:
		return BMC{}, errors.Errorf("no BMCSet for namespace %s has the provider ID %q: add it to one in Fleetwright's namespace", clusterNamespace, providerID)
	case 1:
		return found[0], nil
	}
	return BMC{}, errors.Errorf("%d hosts in BMCSets match the provider ID %q: keep one", len(found), providerID)
}

// ValidateBMCSet checks what the CRD cannot.
func ValidateBMCSet(set *v1alpha1.BMCSet, managerNamespace string) (errs field.ErrorList) {
	spec := field.NewPath("spec")
	if set.Namespace != managerNamespace {
		errs = append(errs, field.Forbidden(field.NewPath("metadata", "namespace"), "a BMCSet must be in "+managerNamespace+": name its Clusters' namespace in spec.clusterNamespace"))
	}
	for _, problem := range validation.IsDNS1123Label(set.Spec.ClusterNamespace) {
		errs = append(errs, field.Invalid(spec.Child("clusterNamespace"), set.Spec.ClusterNamespace, problem))
	}
	if _, err := device.TLSConfig(set.Spec.TLS); err != nil {
		errs = append(errs, field.Invalid(spec.Child("tls"), field.OmitValueType{}, err.Error()))
	}
	for i, host := range set.Spec.Hosts {
		at := spec.Child("hosts").Index(i)
		if stem := strings.TrimSuffix(host.ProviderID, "/*"); strings.Contains(stem, "*") || strings.HasSuffix(stem, "/") || stem == "" {
			errs = append(errs, field.Invalid(at.Child("providerID"), host.ProviderID, "must name one host, and may end in /*"))
		}
		if _, err := device.ParseEndpoint(host.Endpoint); err != nil {
			errs = append(errs, field.Invalid(at.Child("endpoint"), field.OmitValueType{}, err.Error()))
		}
		if host.BasicAuthSecret == nil && set.Spec.BasicAuthSecret == nil {
			errs = append(errs, field.Required(at.Child("basicAuthSecret"), "set it here, or for the whole set"))
		}
	}
	return errs
}
