package manifest

import (
	"bytes"
	"compress/gzip"
	"io"

	"github.com/pkg/errors"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText turns a file as people save it into UTF-8 with Unix line ends.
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
	text = replace(text, "\n\uFEFF", "\n")
	tidyPreambles(text)
	u.bytes += max(len(data), len(text))
	u.commentLines += countCommentLines(text)
	return text, u.exceeded()
}

// tidyPreambles changes, in place, what may stand between documents but the YAML library refuses:
// a %YAML 1.2 directive, an end marker with no start marker after it, and tabs or Latin-1 in
// blank lines and comments. Every line keeps its number.
func tidyPreambles(text []byte) {
	inPreamble := true
	for line := range bytes.Lines(text) {
		if hasMarker(line) {
			copy(line, "---")
			line, inPreamble = line[len("---"):], true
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
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || line[3] == ' ' || line[3] == '\t' || line[3] == '\n'
}

// IsZipped reports whether data is gzipped, and so may hold a thousand times its size.
func IsZipped(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

// unzip returns data that is not gzipped as it is. It stops reading just beyond limit.
func unzip(data []byte, limit int) ([]byte, error) {
	if !IsZipped(data) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	}
	return data, errors.Wrap(err, "its gzip data is damaged")
}

// replace copies text only if it changes.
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
		length := bytes.IndexFunc(text[start:], isLineBreak)
		if length < 0 {
			return lines
		}
		text = text[start+length:]
	}
}

// isLineBreak reports whether r ends a line in YAML 1.1.
func isLineBreak(r rune) bool {
	return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}
