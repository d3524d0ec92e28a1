package sources_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// signer is the real cosign, with a key pair of its own.
type signer struct {
	c   *client
	dir string
}

func newSigner(c *client) signer {
	c.t.Helper()
	if _, err := os.Stat(checkout.Tool(c.root, "cosign")); err != nil {
		c.t.Skip("cosign is installed only where there is micromamba or conda")
	}
	s := signer{c: c, dir: c.t.TempDir()}
	s.run("generate-key-pair")
	return s
}

func (s signer) run(args ...string) {
	s.c.t.Helper()
	command := exec.CommandContext(s.c.t.Context(), checkout.Tool(s.c.root, "cosign"), args...)
	command.Dir = s.dir
	// A proxy on a closed port keeps cosign from Sigstore's public services. Loopback bypasses it.
	command.Env = []string{"HOME=" + s.dir, "COSIGN_PASSWORD=", "HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1"}
	output, err := command.CombinedOutput()
	s.c.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// publish runs cosign sign or cosign attest for an artifact.
func (s signer) publish(r *registry, digest string, args ...string) {
	s.c.t.Helper()
	offline := []string{"--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false", "--allow-http-registry"}
	s.run(append(append(args, offline...), r.repository.Digest(digest).Name())...)
}

// requiring asks for a signature by any of the signers.
func requiring(request fetch.Request, signers ...signer) fetch.Request {
	request.Source.Verify = &v1alpha1.Verification{SecretRef: v1alpha1.SecretReference{Name: "keys"}}
	request.PublicKeys = map[string][]byte{}
	for _, s := range signers {
		key, err := os.ReadFile(filepath.Join(s.dir, "cosign.pub"))
		s.c.must(err)
		request.PublicKeys[filepath.Base(s.dir)+".pub"] = key
	}
	return request
}

func TestOnlyASignedArtifactIsTaken(t *testing.T) {
	for name, format := range map[string]struct{ flag, tagSuffix string }{
		"as cosign 2 signs": {"--new-bundle-format=false", ".sig"},
		"as cosign 3 signs": {"--new-bundle-format=true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t)
			ours := newSigner(c)
			theirs := newSigner(c)
			r := newRegistry(c)
			signed := r.push("signed", valueOfA("1"))
			unsigned := r.push("unsigned", valueOfA("2"))
			ours.publish(r, signed, "sign", format.flag)

			c.Expect(c.values(requiring(r.request("signed"), theirs, ours))).To(ConsistOf("a=1"))
			c.expectFailure(requiring(r.request("signed"), theirs), v1alpha1.SourceUnverifiedReason, "no signature by a key in Secret keys")
			c.expectFailure(requiring(r.request("signed")), v1alpha1.CredentialsMissingReason, "cosign.pub")
			c.expectFailure(requiring(r.request("unsigned"), ours), v1alpha1.SourceUnverifiedReason, unsigned)

			c.must(os.WriteFile(filepath.Join(ours.dir, "report.json"), []byte("{}"), 0o600))
			ours.publish(r, unsigned, "attest", "--predicate=report.json", format.flag)
			c.expectFailure(requiring(r.request("unsigned"), ours), v1alpha1.SourceUnverifiedReason, unsigned)

			// A true signature of another artifact is put where this one's would be.
			signaturesOf := func(digest string) string { return strings.Replace(digest, ":", "-", 1) + format.tagSuffix }
			signatures, err := remote.Get(r.repository.Tag(signaturesOf(signed)))
			c.must(err)
			c.must(remote.Tag(r.repository.Tag(signaturesOf(unsigned)), signatures))
			c.expectFailure(requiring(r.request("unsigned"), ours), v1alpha1.SourceUnverifiedReason, unsigned)
		})
	}
}
