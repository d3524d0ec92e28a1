package cniconfig

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"

	"github.com/pkg/errors"
)

// TableFile is the one file that holds the configs that differ between nodes. Configs
// that are the same on all nodes are delivered as plain files.
const TableFile = "by-node.json.gz"

const (
	// tableFormat goes up only with a change that older installers cannot read.
	tableFormat = 1
	// MaxTableBytes bounds a table before compression.
	MaxTableBytes = 32 << 20
	// maxStoredBytes stays clear of the 1 MiB that a ConfigMap may hold.
	maxStoredBytes = 1000 << 10
)

// Table has each node's configs, by the node's name. With it the installer needs no
// access to the API server, which a node may not reach before it has a network.
type Table map[string]Entry

// Entry is one node's configs by file name, or the reason why the node has none.
type Entry struct {
	Files map[string]string `json:"files,omitempty"`
	Error string            `json:"error,omitempty"`
}

type storedTable struct {
	Format int   `json:"format"`
	Nodes  Table `json:"nodes"`
}

// Encode returns the content of TableFile.
func (t Table) Encode() ([]byte, error) {
	text, err := json.Marshal(storedTable{Format: tableFormat, Nodes: t})
	if err != nil {
		return nil, errors.WithStack(err)
	}

	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = writer.Write(text) // Writing to a buffer never fails.
	_ = writer.Close()

	if len(text) > MaxTableBytes || data.Len() > maxStoredBytes {
		return nil, ErrTableTooLarge
	}
	return data.Bytes(), nil
}

// ErrTableTooLarge means that the nodes' configs do not fit a ConfigMap.
var ErrTableTooLarge = errors.Errorf("the configs of all nodes come to more than %d MiB, or %d KiB compressed", MaxTableBytes>>20, maxStoredBytes>>10)

// Lookup returns one node's entry from the content of TableFile, or nil if it has no entry.
func Lookup(data []byte, node string) (*Entry, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, errors.Wrap(err, TableFile)
	}

	var stored storedTable
	err = json.NewDecoder(io.LimitReader(reader, MaxTableBytes)).Decode(&stored)
	if err != nil || stored.Format != tableFormat {
		return nil, errors.Errorf("%s is damaged or from a newer manager: use that release's spoke image", TableFile)
	}
	if entry, ok := stored.Nodes[node]; ok {
		return &entry, nil
	}
	return nil, nil
}
