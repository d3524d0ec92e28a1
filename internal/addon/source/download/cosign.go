package download

// This file checks an artifact's cosign signature against public keys. cosign 2 keeps signatures
// under a tag that is named after the digest, and cosign 3 in bundles that refer to the artifact.

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/pkg/errors"
)

const (
	signatureAnnotation = "dev.cosignproject.cosign/signature"
	// imageSignatureType and signPredicate tell a signature from an attestation by the same key.
	imageSignatureType = "cosign container image signature"
	signPredicate      = "https://sigstore.dev/cosign/sign/v1"
	bundleMediaPrefix  = "application/vnd.dev.sigstore.bundle"
)

// verify returns nil if one of the keys has signed the artifact's digest.
func (r *ociRepository) verify(ctx context.Context, artifact name.Digest) error {
	for _, isSigned := range []func(context.Context, name.Digest) (bool, error){r.hasTaggedSignature, r.hasSignedBundle} {
		found, err := isSigned(ctx, artifact)
		if found || err != nil {
			return err
		}
	}
	return unverified("%s has no signature by a key in Secret %s", artifact.DigestStr(), r.source.Verify.SecretRef.Name)
}

func (r *ociRepository) hasTaggedSignature(ctx context.Context, artifact name.Digest) (bool, error) {
	tag := strings.Replace(artifact.DigestStr(), ":", "-", 1) + ".sig"
	layers, err := r.layersOf(ctx, r.repository.Tag(tag))
	if err != nil {
		return false, ignoreNotFound(err)
	}

	for _, layer := range layers {
		payload, err := r.readLayer(ctx, layer)
		if err != nil {
			return false, err
		}
		signature, err := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation])
		if err == nil && r.isSignedByAnyKey(payload, signature) && claimsDigest(payload, artifact.DigestStr()) {
			return true, nil
		}
	}
	return false, nil
}

// claimsDigest reads a payload in the simple signing format.
func claimsDigest(payload []byte, digest string) bool {
	var claim struct {
		Critical struct {
			Type  string `json:"type"`
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			} `json:"image"`
		} `json:"critical"`
	}
	err := json.Unmarshal(payload, &claim)
	return err == nil && claim.Critical.Type == imageSignatureType && claim.Critical.Image.Digest == digest
}

func (r *ociRepository) hasSignedBundle(ctx context.Context, artifact name.Digest) (bool, error) {
	referrers, err := r.referrersOf(ctx, artifact)
	if err != nil {
		return false, err
	}

	// Registries without the referrers API list a bundle under another type, so each manifest is read.
	for _, referrer := range referrers {
		layers, err := r.layersOf(ctx, r.repository.Digest(referrer.Digest.String()))
		if ignoreNotFound(err) != nil {
			return false, err
		}
		if len(layers) != 1 || !strings.HasPrefix(string(layers[0].MediaType), bundleMediaPrefix) {
			continue
		}
		bundle, err := r.readLayer(ctx, layers[0])
		if err != nil {
			return false, err
		}
		if r.isBundleFor(bundle, artifact.DigestStr()) {
			return true, nil
		}
	}
	return false, nil
}

func (r *ociRepository) referrersOf(ctx context.Context, artifact name.Digest) ([]ociv1.Descriptor, error) {
	index, err := remote.Referrers(artifact, remote.Reuse(r.puller), remote.WithContext(ctx))
	if err != nil {
		return nil, errors.WithStack(err)
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return manifest.Manifests, nil
}

// envelope is a DSSE envelope. Its payload and its signatures are base64 in JSON.
type envelope struct {
	Payload     []byte `json:"payload"`
	PayloadType string `json:"payloadType"`
	Signatures  []struct {
		Signature []byte `json:"sig"`
	} `json:"signatures"`
}

func (r *ociRepository) isBundleFor(text []byte, digest string) bool {
	var bundle struct {
		Envelope envelope `json:"dsseEnvelope"`
	}
	if json.Unmarshal(text, &bundle) != nil {
		return false
	}
	e := bundle.Envelope
	signed := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload)
	for _, entry := range e.Signatures {
		if r.isSignedByAnyKey(signed, entry.Signature) && statesDigest(e.Payload, digest) {
			return true
		}
	}
	return false
}

// subject is what an in-toto statement is about.
type subject struct {
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
}

// statesDigest reads an in-toto statement.
func statesDigest(payload []byte, digest string) bool {
	var statement struct {
		PredicateType string    `json:"predicateType"`
		Subjects      []subject `json:"subject"`
	}
	if json.Unmarshal(payload, &statement) != nil || statement.PredicateType != signPredicate {
		return false
	}
	return slices.ContainsFunc(statement.Subjects, func(s subject) bool { return "sha256:"+s.Digest.SHA256 == digest })
}

func (r *ociRepository) isSignedByAnyKey(message, signature []byte) bool {
	return slices.ContainsFunc(r.publicKeys, func(hasSigned publicKey) bool { return hasSigned(message, signature) })
}

func ignoreNotFound(err error) error {
	var refusal *transport.Error
	if errors.As(err, &refusal) && refusal.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}
