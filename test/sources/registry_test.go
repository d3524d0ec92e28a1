package sources_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

const fluxMediaType = "application/vnd.cncf.flux.content.v1.tar+gzip"

// registry is a real Distribution registry with one repository. Tests fetch through a proxy that adds TLS and faults.
type registry struct {
	*sources.Server
	c *client
	// repository is behind the proxy, over plain HTTP.
	repository name.Repository
}

func newRegistry(c *client) *registry {
	c.t.Helper()
	env := &testenv.Env{Root: c.root, Dir: c.t.TempDir()}
	c.must(os.Mkdir(env.Path("logs"), 0o700))
	c.t.Cleanup(env.Stop)
	port, err := env.ReservePort(c.t.Context())
	c.must(err)
	address := testenv.Loopback(port)

	config := filepath.Join(env.Dir, "registry.yaml")
	settings := fmt.Sprintf("{version: 0.1, http: {addr: %q}, storage: {delete: {enabled: true}, filesystem: {rootdirectory: %q}}}", address, env.Path("data"))
	c.must(os.WriteFile(config, []byte(settings), 0o600))
	_, err = env.Run("registry", env.Tool("docker-registry"), nil, "serve", config)
	c.must(err)

	r := &registry{c: c}
	r.repository, err = name.NewRepository(address+"/platform/base", name.Insecure)
	c.must(err)
	c.Eventually(func() ([]string, error) { return remote.Catalog(c.t.Context(), r.repository.Registry) }, "1m", "100ms").Should(BeEmpty())

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	r.Server = sources.NewServer(c.t, proxy)
	return r
}

func (r *registry) host() string { return strings.TrimPrefix(r.URL, "https://") }

func (r *registry) request(version string) fetch.Request {
	address := "oci://" + r.host() + "/" + r.repository.RepositoryStr()
	return fetch.Request{Source: v1alpha1.Source{Kind: v1alpha1.SourceOCI, URL: address, CABundle: r.CABundle(), Version: version}}
}

// push publishes files as flux push does, and returns the artifact's digest.
func (r *registry) push(tag string, files sources.Files) string {
	r.c.t.Helper()
	return r.pushLayers(tag, mutate.Addendum{Layer: r.archive(fluxMediaType, files)})
}

func (r *registry) archive(mediaType types.MediaType, files sources.Files) ociv1.Layer {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for path, text := range files {
		r.c.must(writer.WriteHeader(&tar.Header{Name: path, Size: int64(len(text))}))
		r.c.Expect(writer.Write([]byte(text))).Error().NotTo(HaveOccurred())
	}
	r.c.must(writer.Close())
	return static.NewLayer(zipped(r.c, buffer.Bytes()), mediaType)
}

func (r *registry) pushLayers(tag string, layers ...mutate.Addendum) string {
	r.c.t.Helper()
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.flux.config.v1+json")
	artifact, err := mutate.Append(base, layers...)
	r.c.must(err)
	r.c.must(remote.Write(r.repository.Tag(tag), artifact))
	digest, err := artifact.Digest()
	r.c.must(err)
	return digest.String()
}

func isBlob(r *http.Request) bool { return strings.Contains(r.URL.Path, "/blobs/") }
