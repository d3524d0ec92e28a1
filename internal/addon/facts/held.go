package facts

// This file lets a cluster keep the credentials that it has, until it is its turn to get new ones.

import (
	"bytes"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/render"
)

// declaredKeys returns only the keys that a plan has declared, so that no other key of a shared
// Secret can reach a cluster. A missing key is there, and is empty.
func declaredKeys(needs addon.Needs, credentials map[string]addon.SecretData) map[string]addon.SecretData {
	declared := map[string]addon.SecretData{}
	for _, reference := range needs.AllSecretKeys() {
		if declared[reference.Name] == nil {
			declared[reference.Name] = addon.SecretData{}
		}
		declared[reference.Name][reference.Key] = credentials[reference.Name][reference.Key]
	}
	return declared
}

// basicAuth returns the keys that a node's Secret is read for.
func basicAuth(data addon.SecretData) addon.SecretData {
	return addon.SecretData{
		corev1.BasicAuthUsernameKey: data[corev1.BasicAuthUsernameKey],
		corev1.BasicAuthPasswordKey: data[corev1.BasicAuthPasswordKey],
	}
}

// heldName is a node's Secret's name in an inventory. No Secret's own name has a slash.
func heldName(secret addon.NodeSecret) string {
	if secret.OfHost {
		return "host/" + secret.Name
	}
	return "node/" + secret.Name
}

// Holding is a cluster's facts, with the credentials that the cluster holds in place of the hub's.
type Holding struct {
	addon.Facts
	// Credentials are to be stored, and given to the next call of Hold.
	Credentials map[string]addon.SecretData
	// DiffersFromHub is true if the hub has another value for any credential.
	DiffersFromHub bool
}

// Hold lays the held credentials over live facts. A credential that is not held yet, as for a
// new node or a new revision, is taken from the hub.
func Hold(plan *render.Plan, live addon.Facts, held map[string]addon.SecretData) Holding {
	h := Holding{Facts: live, Credentials: map[string]addon.SecretData{}}
	h.Secrets = map[string]addon.SecretData{}
	for name, data := range live.Secrets {
		h.Secrets[name] = h.keep(name, data, held[name])
	}

	h.NodeSecrets = map[addon.NodeSecret]addon.SecretData{}
	for _, secret := range plan.NodeSecrets(live) {
		name := heldName(secret)
		data, exists := live.NodeSecrets[secret]
		switch {
		case exists:
			h.NodeSecrets[secret] = h.keep(name, data, held[name])
		case held[name] != nil:
			// A Secret that is deleted and made again is a change like any other.
			h.Credentials[name] = held[name]
		}
	}
	return h
}

func (h *Holding) keep(name string, live, held addon.SecretData) addon.SecretData {
	kept := maps.Clone(live)
	for key, value := range live {
		heldValue, isHeld := held[key]
		if isHeld && !bytes.Equal(heldValue, value) {
			kept[key] = heldValue
			h.DiffersFromHub = true
		}
	}
	h.Credentials[name] = kept
	return kept
}
