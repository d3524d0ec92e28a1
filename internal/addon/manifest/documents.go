package manifest

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// eachDocument visits the root node of every document that is not empty. Its own errors quote nothing.
func (u *usage) eachDocument(text []byte, visit func(root *yaml.Node) error) error {
	if hasTagDirective(text) {
		return errors.New("it has a %TAG directive: remove it")
	}
	text = separateJSON(text)
	reader := &documentReader{text: text}
	decoder := yaml.NewDecoder(reader)
	lastGoodLine := 1
	for first := true; ; first = false {
		var document yaml.Node
		reader.indicators = 0
		err := decoder.Decode(&document)
		ended := errors.Is(err, io.EOF)
		if first || !ended {
			u.documents++
		}
		switch {
		case reader.indicators > MaxIndicators:
			return errDocumentTooLarge
		case ended || u.documents > MaxDocuments:
			return u.exceeded()
		case err != nil:
			return explainSyntax(err, text[:len(text)-len(reader.text)], lastGoodLine)
		}
		lastGoodLine = document.Line
		root := document.Content[0]
		isEmpty := root.Tag == "!!null" && root.Value == "" && root.Anchor == ""
		if isEmpty {
			continue
		}
		if err := visit(root); err != nil {
			return err
		}
	}
}

// documentReader stops the YAML library before a document's tree of nodes fills
// memory. Each indicator begins at most two nodes, and no node comes without an indicator.
type documentReader struct {
	text       []byte
	indicators int
}

func (r *documentReader) Read(buffer []byte) (int, error) {
	if len(r.text) == 0 {
		return 0, io.EOF
	}
	length := copy(buffer, r.text)
	for i, char := range r.text[:length] {
		switch char {
		case ',', ':', '?', '[', '{':
			r.indicators++
		case '-':
			inWord := i+1 < len(r.text) && r.text[i+1] > ' ' && r.text[i+1] < utf8.RuneSelf
			if !inWord {
				r.indicators++
			}
		}
	}
	r.text = r.text[length:]
	if r.indicators > MaxIndicators {
		return 0, errDocumentTooLarge
	}
	return length, nil
}

// hasTagDirective finds %TAG, whose prefix the YAML library would copy into every node that names it.
func hasTagDirective(text []byte) bool {
	for rest := text; ; {
		before, after, found := bytes.Cut(rest, []byte("%TAG"))
		if !found {
			return false
		}
		previous, _ := utf8.DecodeLastRune(before)
		if len(before) == 0 || isLineBreak(previous) || previous == '\uFEFF' {
			return true
		}
		rest = after
	}
}
