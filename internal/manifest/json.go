package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const startMarker = "---\n"

// slashes undoes the one escape that JSON has and the YAML library lacks.
var slashes = strings.NewReplacer(`\\`, `\\`, `\/`, `/`)

// separateJSON makes YAML documents of JSON values that follow each other, as jq
// prints them. It keeps all other text, and the number of each line.
func separateJSON(text []byte) []byte {
	var separated bytes.Buffer
	copied, offset, values := 0, 0, 0
	for section := range bytes.SplitAfterSeq(text, []byte("\n"+startMarker)) {
		start := offset
		offset += len(section)
		if bytes.HasPrefix(section, []byte(startMarker)) {
			start += len(startMarker)
		}
		if !utilyaml.IsJSONBuffer(text[start:offset]) {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(text[start:offset]))
		for first := true; decoder.More(); first = false {
			values++
			var value jsonLength
			if values > MaxDocuments+1 || decoder.Decode(&value) != nil {
				break
			}
			end := start + int(decoder.InputOffset())
			separated.Grow(len(text) - copied)
			separated.Write(bytes.TrimRight(text[copied:end-int(value)], " \t"))
			if !first {
				startDocument(&separated)
			}
			_, _ = slashes.WriteString(&separated, string(text[end-int(value):end])) // A buffer does not fail.
			copied = end
		}
		if values > MaxDocuments {
			break
		}
	}
	if copied == 0 {
		return text
	}
	separated.Write(text[copied:])
	return separated.Bytes()
}

func startDocument(text *bytes.Buffer) {
	if !bytes.HasSuffix(text.Bytes(), []byte("\n")) {
		text.WriteByte('\n')
	}
	text.WriteString("--- ")
}

// jsonLength decodes any JSON value as the number of its bytes.
type jsonLength int

func (l *jsonLength) UnmarshalJSON(value []byte) error {
	*l = jsonLength(len(value))
	return nil
}
