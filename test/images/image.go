// Package images builds Fleetwright's container images without Docker. The same
// source and Go release give the same bytes.
package images

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/pkg/errors"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// File is a file in an image.
type File struct {
	Content    []byte
	Executable bool
}

// Layer holds files by their absolute paths.
type Layer map[string]File

// New returns an image with nothing in it but these layers. It runs as a user
// that is not root.
func New(arch, entrypoint string, layers ...Layer) (v1.Image, error) {
	image := mutate.MediaType(empty.Image, types.OCIManifestSchema1)
	image = mutate.ConfigMediaType(image, types.OCIConfigJSON)
	image, err := mutate.ConfigFile(image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		Created:      v1.Time{Time: time.Unix(0, 0).UTC()},
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{entrypoint}, User: "65532:65532"},
	})
	if err != nil {
		return nil, errors.WithStack(err)
	}

	for _, files := range layers {
		layer, err := files.compress()
		if err != nil {
			return nil, err
		}
		image, err = mutate.AppendLayers(image, layer)
		if err != nil {
			return nil, errors.WithStack(err)
		}
	}
	return image, nil
}

func (l Layer) compress() (v1.Layer, error) {
	archive, err := l.archive()
	if err != nil {
		return nil, err
	}

	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	return layer, errors.WithStack(err)
}

// archive returns the layer as a tar file. No time, owner or order in it depends on the machine that builds it.
func (l Layer) archive() ([]byte, error) {
	headers := map[string]*tar.Header{}
	for name, file := range l {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Mode: 0o644, Size: int64(len(file.Content))}
		if file.Executable {
			headers[name].Mode = 0o755
		}
		for directory := path.Dir(name); directory != "/"; directory = path.Dir(directory) {
			headers[directory+"/"] = &tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		header := headers[name]
		header.Name = strings.TrimPrefix(name, "/")
		header.ModTime = time.Unix(0, 0)
		if err := writer.WriteHeader(header); err != nil {
			return nil, errors.WithStack(err)
		}
		if _, err := writer.Write(l[name].Content); err != nil {
			return nil, errors.WithStack(err)
		}
	}
	err := writer.Close()
	return archive.Bytes(), errors.WithStack(err)
}

// rootCertificates returns Mozilla's, from a pinned module and not from the machine. A certificate
// that is trusted only with a constraint is left out, since PEM cannot express the constraint.
func rootCertificates() Layer {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return Layer{"/etc/ssl/certs/ca-certificates.crt": {Content: text}}
}
