package images

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

func filesOf(g Gomega, image v1.Image) map[string][]byte {
	files := map[string][]byte{}
	archive := tar.NewReader(mutate.Extract(image))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		g.Expect(err).NotTo(HaveOccurred())

		files[header.Name], err = io.ReadAll(archive)
		g.Expect(err).NotTo(HaveOccurred())
	}
}

func TestTheSpokeImageIsStaticAndReproducible(t *testing.T) {
	g := NewWithT(t)
	root, err := checkout.Root()
	g.Expect(err).NotTo(HaveOccurred())
	var image v1.Image
	var tarballs [2][]byte
	for i := range tarballs {
		image, err = Builder{Root: root, Arch: runtime.GOARCH}.Spoke(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(t.TempDir(), "image.tar")
		g.Expect(Save(path, name.MustParseReference(Unpublished+"/spoke:dev").(name.Tag), image)).To(Succeed())
		tarballs[i], err = os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
	}
	g.Expect(bytes.Equal(tarballs[0], tarballs[1])).To(BeTrue())

	files := filesOf(g, image)
	g.Expect(x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"])).To(BeTrue())
	g.Expect(string(files["plugins/LICENSE"])).To(ContainSubstring("Apache License"))
	for _, path := range []string{"fleetwright-spoke", "plugins/bridge", "plugins/host-local", "plugins/macvlan", "plugins/tuning"} {
		program, err := elf.NewFile(bytes.NewReader(files[path]))
		g.Expect(err).NotTo(HaveOccurred(), path)
		g.Expect(program.Section(".interp")).To(BeNil(), path+" is static")
		g.Expect(bytes.Contains(files[path], []byte(root+"/cmd"))).To(BeFalse(), path+" holds no path of this machine")
	}
}

func TestAPushGivesEachArchitectureItsImageUnderOneTag(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/team/program:v1")
	g.Expect(err).NotTo(HaveOccurred())
	arches := []string{"amd64", "arm64"}
	built := make([]v1.Image, len(arches))
	for i, arch := range arches {
		built[i], err = New(arch, "/program", Layer{"/program": {Content: []byte(arch), Executable: true}})
		g.Expect(err).NotTo(HaveOccurred())
	}

	digest, err := Push(t.Context(), tag, built...)

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(remote.Head(tag)).To(HaveField("Digest", digest))
	for _, arch := range arches {
		pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(validate.Image(pulled)).To(Succeed())
		g.Expect(filesOf(g, pulled)).To(HaveKeyWithValue("program", []byte(arch)))
	}
}
