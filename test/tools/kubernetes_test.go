package tools

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// release serves each binary as its own path, with tampering appended.
func release(t *testing.T, tampering string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isChecksum := strings.CutSuffix(r.URL.Path, ".sha256")
		if isChecksum {
			_, _ = fmt.Fprintf(w, "%x\n", sha256.Sum256([]byte(name)))
			return
		}
		_, _ = io.WriteString(w, r.URL.Path+tampering)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAssetsComeFirstAndTheReleaseFillsTheGaps(t *testing.T) {
	g := NewWithT(t)
	installer := Installer{Root: t.TempDir(), Progress: io.Discard}
	assets := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(assets, "kube-apiserver"), []byte("from assets"), 0o600)).To(Succeed())

	sources := kubernetesSources{assets: assets, releaseURL: release(t, "")}
	g.Expect(installer.linkKubernetes(t.Context(), sources, controlPlanePrograms)).To(Succeed())

	g.Expect(os.ReadFile(checkout.Tool(installer.Root, "kube-apiserver"))).To(BeEquivalentTo("from assets"))
	g.Expect(os.ReadFile(checkout.Tool(installer.Root, "kube-scheduler"))).To(BeEquivalentTo("/kube-scheduler"))
}

func TestADownloadWithTheWrongChecksumIsNotKept(t *testing.T) {
	g := NewWithT(t)
	installer := Installer{Root: t.TempDir(), Progress: io.Discard}

	sources := kubernetesSources{releaseURL: release(t, "!")}
	g.Expect(installer.linkKubernetes(t.Context(), sources, controlPlanePrograms)).To(MatchError(ContainSubstring("checksum")))

	g.Expect(os.ReadDir(checkout.Tool(installer.Root, "kubernetes-"+checkout.KubernetesVersion+"/bin"))).To(BeEmpty())
}

func TestAMistypedAssetsDirectoryIsReported(t *testing.T) {
	installer := Installer{Root: t.TempDir(), Progress: io.Discard}
	sources := kubernetesSources{assets: t.TempDir(), releaseURL: release(t, "")}
	err := installer.linkKubernetes(t.Context(), sources, controlPlanePrograms)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("KUBEBUILDER_ASSETS")))
}
