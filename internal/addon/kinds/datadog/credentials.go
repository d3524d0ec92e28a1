package datadog

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const (
	apiKeyKey = "api-key"
	tokenKey  = addon.TokenKey
	// The cluster agent refuses a shorter token.
	shortestToken = 32
)

// credentials has no token where no cluster agent runs.
type credentials struct{ apiKey, token string }

func credentialsName(slot string) string { return slot + "-credentials" }

func readCredentials(d *v1alpha1.Datadog, facts addon.Facts) (c credentials, err error) {
	read := func(field string, reference v1alpha1.SecretKeyReference, shortest int) (string, error) {
		// A value from a file often has a BOM or a line end.
		value := strings.TrimSpace(strings.TrimPrefix(string(facts.Secrets[reference.Name][reference.Key]), "\uFEFF"))
		var problem string
		switch {
		case value == "":
			problem = "is missing or empty"
		case len(value) < shortest:
			problem = fmt.Sprintf("has fewer than %d characters", shortest)
		case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }):
			problem = "must be printable ASCII without spaces"
		default:
			return value, nil
		}
		return "", addon.CredentialsError{Message: fmt.Sprintf("datadog.%s: the key %s of Secret %s %s", field, reference.Key, reference.Name, problem)}
	}
	if c.apiKey, err = read("apiKey", d.APIKey, 1); err != nil || !wantedBy(d).has(clusterAgent) {
		return c, err
	}
	if c.token = facts.Token; d.ClusterAgentToken != nil {
		c.token, err = read("clusterAgentToken", *d.ClusterAgentToken, shortestToken)
	}
	return c, err
}

// tokenSecretName keeps a user's token out of the Secret from which a generated
// one is read back.
func (s *Stack) tokenSecretName() string {
	if s.settings.ClusterAgentToken != nil {
		return credentialsName(s.slot)
	}
	return names.Token(s.slot)
}

func (s *Stack) secrets() []runtime.Object {
	keys := &corev1.Secret{TypeMeta: core("Secret"), ObjectMeta: meta(credentialsName(s.slot)), Data: map[string][]byte{apiKeyKey: []byte(s.credentials.apiKey)}}
	switch token := []byte(s.credentials.token); {
	case len(token) == 0:
	case s.tokenSecretName() == keys.Name:
		keys.Data[tokenKey] = token
	default:
		return []runtime.Object{keys, &corev1.Secret{TypeMeta: core("Secret"), ObjectMeta: meta(s.tokenSecretName()), Data: map[string][]byte{tokenKey: token}}}
	}
	return []runtime.Object{keys}
}
