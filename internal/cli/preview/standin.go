package preview

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"regexp"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/addon"
)

// standInValue is long enough for a token.
const standInValue = "made-up-for-a-preview-0000000000"

// namedKey finds the keys that a spec reads of its Secrets.
var namedKey = regexp.MustCompile(`"key":"([-._a-zA-Z0-9]+)"`)

// standInCredentials returns a Secret that passes for any credential of an add-on. It is always the same.
func standInCredentials(object client.Object) (addon.SecretData, error) {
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
	text, err := json.Marshal(object)
	for _, match := range namedKey.FindAllSubmatch(text, -1) {
		data[string(match[1])] = []byte(standInValue)
	}
	return data, errors.WithStack(err)
}
