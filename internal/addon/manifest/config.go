package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// ParseConfig parses a single YAML document that is not a manifest. It returns the document as text
// without markers, and as JSON. Its errors quote nothing, since a config may hold a password.
func ParseConfig(text string) (clean string, parsed []byte, err error) {
	used := usage{maxConfigBytes: maxConfigGrowth*len(text) + configAllowance}
	decoded, err := used.decodeText([]byte(text))
	if err != nil {
		return "", nil, err
	}

	var values []any
	err = used.eachDocument(decoded, func(root *yaml.Node) error {
		converter := converter{usage: &used}
		value, err := converter.convert(root)
		values = append(values, value)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	if len(values) != 1 {
		return "", nil, errors.Errorf("it must hold one YAML document, and holds %d", len(values))
	}

	parsed, err = json.Marshal(values[0])
	if err != nil {
		return "", nil, errors.WithStack(err)
	}

	content := trimConfig(separateJSON(decoded))
	return string(content) + "\n", parsed, nil
}

var (
	// preamble matches the blank lines and markers before a document's content.
	preamble = regexp.MustCompile(`^(?:(?:---)? *\n)*(?:---[ \t])?`)
	// postamble matches the marker after a document's content.
	postamble = regexp.MustCompile(`\n---(?:\s|$)`)
)

// trimConfig returns the content of a text that holds one document.
func trimConfig(text []byte) []byte {
	text = text[len(preamble.Find(text)):]
	end := postamble.FindIndex(text)
	if end != nil {
		text = text[:end[0]]
	}
	if json.Valid(text) {
		return bytes.TrimSpace(text)
	}
	return bytes.TrimRight(text, "\n")
}
