package images

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/pkg/errors"
)

// Unpublished stands for a registry in tarballs and in the shipped manifests.
const Unpublished = "registry.invalid"

// Save writes a tarball that docker load and ctr images import read.
func Save(path string, tag name.Tag, image v1.Image) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(tarball.WriteToFile(path, tag, image))
}

// Push publishes one image for each architecture under one tag, with Docker's
// stored credentials if there are any, and returns the digest of their index.
func Push(ctx context.Context, tag name.Tag, images ...v1.Image) (v1.Hash, error) {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return v1.Hash{}, errors.WithStack(err)
		}
		descriptor := v1.Descriptor{Platform: config.Platform()}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: descriptor})
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return v1.Hash{}, errors.Wrapf(err, "pushing %s", tag)
	}
	return index.Digest()
}
