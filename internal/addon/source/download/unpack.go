package download

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"strings"

	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
)

// whiteoutPrefix marks the entry by which an image's layer deletes a file of an earlier layer.
const whiteoutPrefix = ".wh."

var errUnpacksTooFar = errors.Errorf("it unpacks to more than %d MiB: use a smaller source", fetch.MaxUnpackedBytes>>20)

// unpacker makes one tree of an artifact's layers, in memory.
type unpacker struct {
	tree tree
	size int64
}

// addLayer adds an archive, as flux push makes, or a single file, as oras push makes.
func (u *unpacker) addLayer(layer ociv1.Descriptor, content []byte) error {
	title := layer.Annotations[titleAnnotation]
	switch {
	case strings.HasSuffix(string(layer.MediaType), "gzip"):
		return u.addArchive(content)
	case title != "":
		u.addFile(title, content)
		return nil
	}
	return errors.Errorf("a layer of type %.100q is neither a gzipped tar archive nor a named file", layer.MediaType)
}

func (u *unpacker) addArchive(content []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return errors.Wrap(err, "unzipping a layer")
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = u.addEntry(header, archive)
		}
		if err != nil {
			return errors.Wrap(err, "unpacking a layer")
		}
	}
}

func (u *unpacker) addEntry(header *tar.Header, archive io.Reader) error {
	if strings.HasPrefix(path.Base(header.Name), whiteoutPrefix) {
		return errors.New("it deletes files of an earlier layer: publish the manifests as one layer")
	}
	switch header.Typeflag {
	case tar.TypeSymlink, tar.TypeLink:
		u.tree[insideTree(header.Name)] = file{unreadable: symbolicLink}
	case tar.TypeReg:
		if header.Size > fetch.MaxUnpackedBytes-u.size {
			return errUnpacksTooFar
		}
		u.size += header.Size
		content := make([]byte, header.Size)
		if _, err := io.ReadFull(archive, content); err != nil {
			return errors.WithStack(err)
		}
		u.addFile(header.Name, content)
	}
	return nil
}

func (u *unpacker) addFile(name string, content []byte) {
	u.tree[insideTree(name)] = file{read: func() ([]byte, error) { return content, nil }}
}

// insideTree returns a path from the tree's top, without ./ or ../ in it.
func insideTree(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }
