package revision

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

// Hubs hold revisions in this form. It must open in every release.
const (
	formatOne = `{"format":1,"kind":"ManifestBundle","renderVersion":1,"settings":{"template":true},` +
		`"overrides":[{"clusterSelector":{"matchLabels":{"a":"b"}},"patch":{"adopt":"Always"}}],` +
		`"sources":[{"kind":"ConfigMap","name":"app","objects":[{"kind":"Pod"}],"keys":["k"]}],` +
		`"profiles":[{"name":"p","nodeSelector":{},"clusterSelector":{"matchLabels":{"a":"b"}},"override":{"spec":{}}}]}`
	formatOneID = "5224b92e42b8c5a7"
)

func stored(id, text string) Encoded {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return Encoded{ID: id, Data: data.Bytes()}
}

func TestFormatOneOpensWholeAndKeepsItsID(t *testing.T) {
	g := NewWithT(t)
	snapshot, err := stored(formatOneID, formatOne).Decode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(snapshot.Sources).To(ConsistOf(HaveField("SourceReference", v1alpha1.SourceReference{Kind: v1alpha1.SourceConfigMap, Name: "app"})))
	g.Expect(snapshot.Encode()).To(HaveField("ID", formatOneID))
}

func TestADamagedOrNewerRevisionIsRefused(t *testing.T) {
	g := NewWithT(t)
	g.Expect(stored(formatOneID, formatOne+" ").Decode()).Error().To(MatchError(ContainSubstring("does not match its hash")))
	g.Expect(Encoded{ID: formatOneID, Data: []byte("junk")}.Decode()).Error().To(MatchError(ContainSubstring("damaged")))
	const newer = `{"format":2,"sources":"reshaped"}`
	g.Expect(stored(identify([]byte(newer)), newer).Decode()).Error().To(MatchError(ContainSubstring("upgrade the manager")))
}

func TestSizeIsAboutThatOfTheJSON(t *testing.T) {
	g := NewWithT(t)
	object := json.RawMessage(`"` + strings.Repeat("x", 10_000) + `"`)
	snapshot := &Snapshot{Settings: object, Sources: []Source{{Parsed: manifest.Parsed{Objects: []json.RawMessage{object, object}}}}}
	text, err := json.Marshal(snapshot)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(snapshot.Size()).To(BeNumerically("~", len(text), 500))
}
