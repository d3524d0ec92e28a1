package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const startMarker = "---"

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
		if start == 0 && bytes.HasPrefix(section, []byte(startMarker)) {
			start += len(startMarker)
		}
		if !utilyaml.IsJSONBuffer(text[start:offset]) {
			continue
		}
		blankTabs(text[start:offset])
		decoder := json.NewDecoder(bytes.NewReader(text[start:offset]))
		for first := true; decoder.More(); first = false {
			values++
			var value jsonLength
			if values > MaxDocuments+1 || decoder.Decode(&value) != nil {
				break
			}
			end := start + int(decoder.InputOffset())
			separated.Grow(len(text) - copied)
			gap := text[copied : end-int(value)]
			if first {
				separated.Write(gap)
			} else {
				separated.Write(bytes.TrimRight(gap, " "))
				startDocument(&separated)
			}
			_, _ = slashes.WriteString(&separated, string(text[end-int(value):end])) // A buffer does not fail.
			copied = end
			blankTabs(text[end:offset])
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

// blankTabs changes the tabs in the white space at the start of text, where YAML allows none.
func blankTabs(text []byte) {
	for i := range len(text) - len(bytes.TrimLeft(text, " \t\n")) {
		if text[i] == '\t' {
			text[i] = ' '
		}
	}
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
