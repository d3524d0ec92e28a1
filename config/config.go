// Package config embeds the install manifests, so that "fleetwright manifests" needs no checkout of this repository.
package config

import "embed"

// CRDs has the hub's CustomResourceDefinitions, in crd/bases.
//
//go:embed crd/bases/*.yaml
var CRDs embed.FS

// Install is the output of kustomize for config/default, without the CRDs.
//
//go:embed zz_generated.install.yaml
var Install []byte
