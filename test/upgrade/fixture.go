// Package upgrade stores a fleet as one build of Fleetwright left it in etcd, and
// starts it again under another. UIDs, generations and managedFields stay as they were.
package upgrade

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The recorded fleet. Each Cluster has an API server of its own name, and the label env=<name>.
const (
	Namespace = "fleet"
	Staging   = "staging"
	Prod      = "prod"
	// Hub is the name of the hub's API server.
	Hub = "hub"
)

// Clusters returns the names of the fleet's Clusters.
func Clusters() []string { return []string{Staging, Prod} }

// Fixture is a fleet at one moment.
type Fixture struct {
	RecordedAt time.Time `json:"recordedAt"`
	// Servers has each API server's objects, by the server's name.
	Servers map[string]Objects `json:"servers"`
}

// Objects are by their keys in etcd, without the server's prefix.
type Objects map[string]*unstructured.Unstructured

// Write stores the fixture as gzipped JSON.
func (f *Fixture) Write(path string) error {
	text, err := json.MarshalIndent(f, "", " ")
	if err != nil {
		return errors.WithStack(err)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	// Writing to a buffer cannot fail.
	_, _ = writer.Write(text)
	_ = writer.Close()
	return errors.WithStack(os.WriteFile(path, packed.Bytes(), 0o600))
}

// Read returns a stored fixture as if it had been recorded at now. Grace periods,
// timeouts and retention are thus as far along as they were, however old the file is.
func Read(path string, now time.Time) (*Fixture, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errors.Wrap(err, path)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, errors.Wrap(err, path)
	}
	var recorded, shifted Fixture
	err = json.Unmarshal(text, &recorded)
	if err != nil {
		return nil, errors.Wrap(err, path)
	}
	age := now.Sub(recorded.RecordedAt).Truncate(time.Second)
	err = json.Unmarshal(shiftTimes(text, age), &shifted)
	return &shifted, errors.Wrap(err, path)
}

var timestamp = regexp.MustCompile(`"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z"`)

// shiftTimes moves each JSON string that is a time in UTC. It leaves what is encoded in a Secret.
func shiftTimes(text []byte, by time.Duration) []byte {
	const layout = `"2006-01-02T15:04:05`
	return timestamp.ReplaceAllFunc(text, func(quoted []byte) []byte {
		seconds, fraction := quoted[:len(layout)], quoted[len(layout):]
		at, err := time.Parse(layout, string(seconds))
		if err != nil || at.IsZero() {
			return quoted
		}
		shifted := at.Add(by).AppendFormat(nil, layout)
		return append(shifted, fraction...)
	})
}
