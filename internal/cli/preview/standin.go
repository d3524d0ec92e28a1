package preview

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/internal/addon"
)

// standInValue is long enough for a token.
const standInValue = "made-up-for-a-preview-0000000000"

// standInCredentials returns a Secret that passes for any credential of an add-on. It is always the same.
func standInCredentials(needs addon.Needs) (addon.SecretData, error) {
	private := ed25519.NewKeyFromSeed([]byte(standInValue))
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(nil, template, template, private.Public(), private)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	data := addon.SecretData{
		corev1.BasicAuthUsernameKey: []byte(standInValue),
		corev1.BasicAuthPasswordKey: []byte(standInValue),
		corev1.DockerConfigJsonKey:  []byte("{}"),
		corev1.TLSCertKey:           pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		corev1.TLSPrivateKeyKey:     pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	}
	for _, reference := range needs.SecretKeys {
		data[reference.Key] = []byte(standInValue)
	}
	return data, nil
}
