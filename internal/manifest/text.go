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
	// YAML 1.2 needs no start marker after an end marker, but the YAML library does.
	text = replace(text, "\n...\n", "\n---\n")
	// The library refuses to read any version but 1.1, so the directive becomes a comment.
	text = replace(text, "\n%YAML", "\n#YAML")
	if bytes.HasPrefix(text, []byte("%YAML")) {
		text[0] = '#'
	}
	u.bytes += max(len(data), len(text))
	u.commentLines += countCommentLines(text)
	return text, u.exceeded()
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
