// Package revision defines the immutable snapshot of an add-on, and the format
// in which it is stored.
package revision

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

// Format is the version of the stored form. Every release reads all earlier ones.
const Format = 1

// maxBytes leaves room above the limit on manifests for JSON's escapes.
const maxBytes = 96 << 20

// profileBytes is the usual size of a profile.
const profileBytes = 1 << 10

// Snapshot is everything that decides an add-on's objects, apart from the
// cluster's facts and the credentials it refers to.
type Snapshot struct {
	Format int    `json:"format"`
	Kind   string `json:"kind"`
	// RenderVersion is the version of the kind's renderer that is to render it.
	RenderVersion int `json:"renderVersion"`
	// Settings are the kind's settings, with defaults filled in.
	Settings  json.RawMessage     `json:"settings"`
	Overrides []v1alpha1.Override `json:"overrides,omitempty"`
	Sources   []Source            `json:"sources,omitempty"`
	// Profiles are oldest first.
	Profiles []addon.Profile `json:"profiles,omitempty"`
}

// Source is the parsed content of a source.
type Source struct {
	v1alpha1.SourceReference
	manifest.Parsed
	// Origin is nil for a ConfigMap or a Secret.
	Origin *Origin `json:"origin,omitempty"`
}

// Origin says what a server gave for a remote source.
type Origin struct {
	// Version is the tag or the branch, if there was one.
	Version string `json:"version,omitempty"`
	// Digest is the commit, or the digest of the artifact or the file.
	Digest string `json:"digest"`
	// Checksum is the hash of the parsed content.
	Checksum string `json:"checksum"`
	// Login says which Secret was used for which URL, if any was.
	Login string `json:"login,omitempty"`
}

// IsSameContent reports whether two origins have the same version and the same objects.
func (o *Origin) IsSameContent(other Origin) bool {
	return o.Version == other.Version && o.Checksum == other.Checksum
}

// Source returns what the snapshot holds of a source, or nil. The snapshot may be nil.
func (s *Snapshot) Source(reference v1alpha1.SourceReference) *Source {
	if s == nil {
		return nil
	}
	for i := range s.Sources {
		if s.Sources[i].SourceReference == reference {
			return &s.Sources[i]
		}
	}
	return nil
}

// HasProfile reports whether the snapshot has a profile of this name.
func (s *Snapshot) HasProfile(name string) bool {
	return slices.ContainsFunc(s.Profiles, func(profile addon.Profile) bool { return profile.Name == name })
}

// Size returns about the bytes of the snapshot's JSON, without encoding it.
func (s *Snapshot) Size() int64 {
	size := len(s.Settings)
	for _, override := range s.Overrides {
		size += len(override.Patch.Raw)
	}
	for _, source := range s.Sources {
		size += source.Size()
	}
	return int64(size + len(s.Profiles)*profileBytes)
}

// Encoded is a snapshot in its stored form.
type Encoded struct {
	// ID is the hash of the snapshot's JSON.
	ID string
	// Data is that JSON, gzipped.
	Data []byte
}

// Encode returns the stored form.
func (s *Snapshot) Encode() (Encoded, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return Encoded{}, errors.WithStack(err)
	}
	if len(text) > maxBytes {
		return Encoded{}, errors.Errorf("the revision is larger than %d MiB: split the add-on", maxBytes>>20)
	}
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	if _, err := writer.Write(text); err != nil {
		return Encoded{}, errors.WithStack(err)
	}
	if err := writer.Close(); err != nil {
		return Encoded{}, errors.WithStack(err)
	}
	return Encoded{ID: identify(text), Data: data.Bytes()}, nil
}

// Decode returns the snapshot, if the data is what the ID says.
func (e Encoded) Decode() (*Snapshot, error) {
	reader, err := gzip.NewReader(bytes.NewReader(e.Data))
	if err != nil {
		return nil, errors.New("its content is damaged")
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxBytes))
	if err != nil || identify(text) != e.ID {
		return nil, errors.New("its content does not match its hash")
	}
	var snapshot Snapshot
	// A field of another type does not stop the decoder, so the format of a newer revision is read too.
	err = json.Unmarshal(text, &snapshot)
	if snapshot.Format != Format {
		return nil, errors.Errorf("it has format %d, and this manager reads %d: upgrade the manager", snapshot.Format, Format)
	}
	if err != nil {
		return nil, errors.New("its content is not a revision")
	}
	return &snapshot, nil
}

func identify(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
