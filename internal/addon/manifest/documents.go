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

	reader := &boundedReader{text: separateJSON(text)}
	decoder := yaml.NewDecoder(reader)
	lastGoodLine := 1
	for first := true; ; first = false {
		var document yaml.Node
		reader.indicators = 0
		err := decoder.Decode(&document)
		ended := errors.Is(err, io.EOF)

		// An empty file counts as one document.
		if first || !ended {
			u.documents++
		}
		switch {
		case reader.indicators > MaxIndicators:
			return errDocumentTooLarge
		case ended || u.documents > MaxDocuments:
			return u.exceeded()
		case err != nil:
			return explainSyntax(err, reader.text[:reader.offset], lastGoodLine)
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

// boundedReader stops the YAML library before a document's tree of nodes fills memory. The library
// has no such limit, so the reader counts YAML's indicator characters: each indicator begins at most
// two nodes, and no node comes without an indicator.
type boundedReader struct {
	text   []byte
	offset int
	// indicators counts the indicators in the current document.
	indicators int
}

func (r *boundedReader) Read(buffer []byte) (int, error) {
	unread := r.text[r.offset:]
	if len(unread) == 0 {
		return 0, io.EOF
	}

	length := copy(buffer, unread)
	r.offset += length
	for i, char := range unread[:length] {
		switch char {
		case ',', ':', '?', '[', '{':
			r.indicators++
		case '-':
			inWord := i+1 < len(unread) && unread[i+1] > ' ' && unread[i+1] < utf8.RuneSelf
			if !inWord {
				r.indicators++
			}
		}
	}

	if r.indicators > MaxIndicators {
		return 0, errDocumentTooLarge
	}

	return length, nil
}

// hasTagDirective reports whether a line starts with %TAG. The YAML library would copy
// the directive's prefix, however long, into every node that uses it.
func hasTagDirective(text []byte) bool {
	const directive = "%TAG"
	if !bytes.Contains(text, []byte(directive)) {
		return false
	}
	for _, before := range lineBreaks + byteOrderMark {
		if bytes.Contains(text, []byte(string(before)+directive)) {
			return true
		}
	}
	return bytes.HasPrefix(text, []byte(directive))
}
