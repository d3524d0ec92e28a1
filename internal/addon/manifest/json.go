package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const startMarker = "---"

// slashUnescaper undoes the one escape that JSON has and the YAML library lacks.
var slashUnescaper = strings.NewReplacer(`\\`, `\\`, `\/`, `/`)

// jsonValue is the position of a top-level JSON value in a text.
type jsonValue struct {
	start, end int
	// followsValue is true if no start marker separates this value from the previous value.
	followsValue bool
}

// separateJSON puts a start marker between JSON values that follow each other, as jq prints them.
// All other text stays. JSON thus takes the same path as YAML, with the same limits, line numbers
// and check for repeated keys, which apimachinery's YAMLOrJSONDecoder does not have.
func separateJSON(text []byte) []byte {
	values := findJSONValues(text)
	if len(values) == 0 {
		return text
	}

	var separated bytes.Buffer
	separated.Grow(len(text))
	copied := 0
	for _, value := range values {
		gap := text[copied:value.start]
		if value.followsValue {
			separated.Write(bytes.TrimRight(gap, " "))
			startDocument(&separated)
		} else {
			separated.Write(gap)
		}
		_, _ = slashUnescaper.WriteString(&separated, string(text[value.start:value.end])) // A buffer does not fail.
		copied = value.end
	}

	separated.Write(text[copied:])
	return separated.Bytes()
}

// findJSONValues finds the values in each document that starts as JSON, and replaces the tabs around
// them with spaces. It stops just beyond MaxDocuments, since the text will then be refused.
func findJSONValues(text []byte) []jsonValue {
	var values []jsonValue
	attempts := 0
	sectionEnd := 0
	for section := range bytes.SplitAfterSeq(text, []byte("\n"+startMarker)) {
		sectionStart := sectionEnd
		sectionEnd += len(section)
		if sectionStart == 0 && bytes.HasPrefix(section, []byte(startMarker)) {
			sectionStart += len(startMarker)
		}
		content := text[sectionStart:sectionEnd]
		if !utilyaml.IsJSONBuffer(content) {
			continue
		}

		replaceLeadingTabs(content)
		decoder := json.NewDecoder(bytes.NewReader(content))
		for first := true; decoder.More(); first = false {
			attempts++
			if attempts > MaxDocuments+1 {
				return values
			}
			var raw json.RawMessage
			if err := decoder.Decode(&raw); err != nil {
				break // It may still be YAML.
			}
			end := sectionStart + int(decoder.InputOffset())
			values = append(values, jsonValue{start: end - len(raw), end: end, followsValue: !first})
			replaceLeadingTabs(text[end:sectionEnd])
		}
	}

	return values
}

// replaceLeadingTabs replaces the tabs in the white space at the start of text. JSON allows them, and YAML does not.
func replaceLeadingTabs(text []byte) {
	whiteSpace := len(text) - len(bytes.TrimLeft(text, " \t\n"))
	for i := range whiteSpace {
		if text[i] == '\t' {
			text[i] = ' '
		}
	}
}

// startDocument writes a start marker at the start of a line.
func startDocument(text *bytes.Buffer) {
	if !bytes.HasSuffix(text.Bytes(), []byte("\n")) {
		text.WriteByte('\n')
	}
	text.WriteString(startMarker + " ")
}
