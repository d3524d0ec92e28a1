package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
)

// artifacts serves files on loopback, in place of a chart repository and of Flux's source-controller.
type artifacts struct {
	*httptest.Server
	files *http.ServeMux
}

// artifact is a file that is served.
type artifact struct {
	url, name string
	// digest is its SHA-256, in hexadecimal.
	digest string
}

func serveArtifacts() artifacts {
	files := http.NewServeMux()
	return artifacts{Server: httptest.NewServer(files), files: files}
}

func (s artifacts) add(name string, content []byte) artifact {
	s.files.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	return artifact{url: s.URL + "/" + name, name: name, digest: fmt.Sprintf("%x", sha256.Sum256(content))}
}

func (s artifacts) addArchive(name string, files fs.FS) (artifact, error) {
	var content bytes.Buffer
	zipper := gzip.NewWriter(&content)
	archive := tar.NewWriter(zipper)
	if err := errors.Join(archive.AddFS(files), archive.Close(), zipper.Close()); err != nil {
		return artifact{}, err
	}
	return s.add(name, content.Bytes()), nil
}
