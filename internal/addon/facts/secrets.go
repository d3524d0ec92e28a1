package facts

import (
	"context"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// CredentialSecrets returns the Secrets that a plan names. They are in the add-on's
// namespace, the only place that its credentials may come from.
func CredentialSecrets(plan *render.Plan, addonNamespace string) []inputs.Source {
	secrets := make([]inputs.Source, len(plan.Needs.Secrets))
	for i, name := range plan.Needs.Secrets {
		secrets[i] = inputs.Secret(addonNamespace, name)
	}
	return secrets
}

// ReadCredentials returns the content of these Secrets by name, and the names of the missing ones.
func ReadCredentials(ctx context.Context, hub inputs.Getter, secrets []inputs.Source) (map[string]addon.SecretData, []string, error) {
	credentials := map[string]addon.SecretData{}
	var missing []string
	for _, secret := range secrets {
		data, err := hub.Data(ctx, secret.Kind, secret.ObjectKey)
		switch {
		case apierrors.IsNotFound(err):
			missing = append(missing, secret.Name)
		case err != nil:
			return nil, nil, errors.Wrapf(err, "reading Secret %s", secret.Name)
		default:
			credentials[secret.Name] = data
		}
	}
	return credentials, missing, nil
}

// readNodeSecrets reads the Secrets that differ between nodes. It leaves out those that are
// missing or may not be used.
func (g Gatherer) readNodeSecrets(ctx context.Context, addonNamespace string, wanted []addon.NodeSecret) (map[addon.NodeSecret]addon.SecretData, error) {
	sources := make([]inputs.Source, len(wanted))
	for i, secret := range wanted {
		namespace := addonNamespace
		if secret.OfHost {
			namespace = g.Cluster.Namespace
		}
		sources[i] = inputs.Secret(namespace, secret.Name)
	}
	if g.TrackNodeSecrets != nil {
		g.TrackNodeSecrets(sources)
	}

	found := map[addon.NodeSecret]addon.SecretData{}
	for i, secret := range wanted {
		data, usable, err := g.readNodeSecret(ctx, secret, sources[i])
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, errors.Wrapf(err, "reading Secret %s", secret.Name)
		case usable:
			found[secret] = basicAuth(data)
		}
	}
	return found, nil
}

// readNodeSecret holds the rule for which Secrets a node may name. A node can steer a template
// through its labels, so a name from a template finds only a Secret that is labelled for this use.
// It reports whether the Secret may be used.
func (g Gatherer) readNodeSecret(ctx context.Context, secret addon.NodeSecret, source inputs.Source) (addon.SecretData, bool, error) {
	metadata, err := g.Secrets.Metadata(ctx, source.Kind, source.ObjectKey)
	if err != nil {
		return nil, false, err
	}
	if !secret.OfHost && !IsSensorCredential(metadata.Labels) {
		return nil, false, nil
	}
	data, err := g.Secrets.Data(ctx, source.Kind, source.ObjectKey)
	return data, true, err
}

// IsSensorCredential reports whether a Secret with these labels may be named by a template.
func IsSensorCredential(secretLabels map[string]string) bool {
	return secretLabels[v1alpha1.SensorCredentialsLabel] == "true"
}
