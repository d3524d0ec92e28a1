package manifest

import (
	"bytes"
	"compress/gzip"
	"io"

	"github.com/pkg/errors"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\uFEFF"
	// lineBreaks are the characters that end a line in YAML 1.1, once carriage returns are gone.
	lineBreaks = "\n\u0085\u2028\u2029"
)

// decodeText turns a file, which may be gzipped or in UTF-16, into UTF-8 with Unix line ends.
func (u *usage) decodeText(data []byte) ([]byte, error) {
	text, err := unzip(data, MaxBytes-u.bytes)
	if err != nil {
		return nil, err
	}

	size := max(len(data), len(text))
	if u.bytes+size > MaxBytes {
		return nil, ErrTooLarge
	}

	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, errors.New("its text encoding is damaged")
	}

	text = replace(text, "\r\n", "\n")
	text = replace(text, "\r", "\n")
	// Files that were joined keep their byte order marks.
	text = replace(text, "\n"+byteOrderMark, "\n")
	cleanPreambles(text)
	u.bytes += max(len(data), len(text))
	u.commentLines += countCommentLines(text)
	return text, u.exceeded()
}

// IsZipped reports whether data is gzipped, and so may hold a thousand times its size.
func IsZipped(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

// unzip decompresses gzipped data, and stops one byte beyond limit. It returns other data unchanged.
func unzip(data []byte, limit int) ([]byte, error) {
	if !IsZipped(data) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, errors.Wrap(err, "its gzip data is damaged")
	}
	text, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	return text, errors.Wrap(err, "its gzip data is damaged")
}

// replace is bytes.ReplaceAll, but does not copy a large text in which nothing changes.
func replace(text []byte, old, replacement string) []byte {
	if !bytes.Contains(text, []byte(old)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(old), []byte(replacement))
}

// countCommentLines counts the lines that may hold a comment.
func countCommentLines(text []byte) int {
	lines := 0
	for {
		start := bytes.IndexByte(text, '#')
		if start < 0 {
			return lines
		}
		lines++
		length := bytes.IndexAny(text[start:], lineBreaks)
		if length < 0 {
			return lines
		}
		text = text[start+length:]
	}
}

// cleanPreambles rewrites, in place, text that may stand between documents but that the YAML
// library refuses: a %YAML 1.2 directive, an end marker with no start marker after it, and tabs or
// Latin-1 in blank lines and comments. Every line keeps its number.
func cleanPreambles(text []byte) {
	inPreamble := true
	for line := range bytes.Lines(text) {
		if hasMarker(line) {
			copy(line, startMarker)
			line = line[len(startMarker):]
			inPreamble = true
		}
		isDirective := bytes.HasPrefix(line, []byte("%YAML"))
		if !inPreamble && !isDirective {
			continue
		}

		content := bytes.TrimSpace(line)
		inPreamble = len(content) == 0 || content[0] == '#' || isDirective
		if inPreamble {
			for i := range bytes.TrimSuffix(line, []byte("\n")) {
				line[i] = ' '
			}
		}
	}
}

// hasMarker reports whether a line starts or ends a document.
func hasMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte(startMarker)) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	rest := line[len(startMarker):]
	return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n'
}
