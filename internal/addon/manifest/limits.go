package manifest

import (
	"github.com/pkg/errors"
)

// The limits of one add-on, over all of its sources.
const (
	// MaxBytes bounds the text, after unzipping.
	MaxBytes = 32 << 20
	// MaxExpandedBytes bounds the JSON, in which aliases are expanded and characters escaped.
	MaxExpandedBytes = 40 << 20
	// MaxObjects bounds the Kubernetes objects.
	MaxObjects = 3000
	// MaxDocuments includes empty documents and empty keys.
	MaxDocuments = 20_000
	// MaxNodes bounds the keys, values, maps and lists, after aliases are expanded.
	MaxNodes = 1_000_000
	// MaxAnchors and MaxCommentLines bound what the YAML library keeps until the end of a file.
	MaxAnchors      = 20_000
	MaxCommentLines = 25_000
)

// The limits of one document.
const (
	MaxDepth    = 100
	MaxKeyBytes = 4096
	// MaxIndicators bounds the characters that can begin a node.
	MaxIndicators = 300_000
)

// A config may expand to maxConfigGrowth times its size, and configAllowance bytes more.
const (
	maxConfigGrowth = 20
	configAllowance = 4 << 10
)

// ErrTooLarge means that an add-on's sources hold more than MaxBytes.
var ErrTooLarge = errors.Errorf("the sources hold more than %d MiB of manifests: split the bundle", MaxBytes>>20)

var (
	errExpandsTooFar    = errors.Errorf("escapes and aliases expand the sources beyond %d MiB of JSON: split the bundle, or use fewer aliases if it has any", MaxExpandedBytes>>20)
	errConfigExpands    = errors.Errorf("aliases expand it to more than %d times its size: use fewer aliases", maxConfigGrowth)
	errTooManyObjects   = errors.Errorf("the sources hold more than %d objects: split the bundle", MaxObjects)
	errTooManyDocuments = errors.Errorf("the sources hold more than %d documents: remove the empty documents and keys", MaxDocuments)
	errTooManyNodes     = errors.Errorf("the sources hold more than %d keys and values, with aliases expanded: split the bundle", MaxNodes)
	errTooManyAnchors   = errors.Errorf("the sources hold more than %d anchors: split the bundle", MaxAnchors)
	errTooManyComments  = errors.Errorf("the sources hold more than %d lines with a #: remove comments, or split the bundle", MaxCommentLines)
	errTooDeep          = errors.Errorf("it is nested more than %d levels deep", MaxDepth)
	errKeyTooLong       = errors.Errorf("a key is longer than %d bytes", MaxKeyBytes)
	errDocumentTooLarge = errors.Errorf("a document has more than %d commas, colons, dashes and brackets: split it, and put --- between the items of a List", MaxIndicators)
)

// usage is what the sources of one add-on have used of the limits.
type usage struct {
	bytes         int
	expandedBytes int
	objects       int
	documents     int
	nodes         int
	anchors       int
	commentLines  int

	// maxConfigBytes replaces MaxExpandedBytes for a config, since a spec may have many configs. It is 0 for manifests.
	maxConfigBytes int
}

// exceeded returns the first limit that has been passed, or nil.
func (u *usage) exceeded() error {
	switch {
	case u.bytes > MaxBytes:
		return ErrTooLarge
	case u.expandedBytes > MaxExpandedBytes:
		return errExpandsTooFar
	case u.maxConfigBytes > 0 && u.expandedBytes > u.maxConfigBytes:
		return errConfigExpands
	case u.objects > MaxObjects:
		return errTooManyObjects
	case u.documents > MaxDocuments:
		return errTooManyDocuments
	case u.nodes > MaxNodes:
		return errTooManyNodes
	case u.anchors > MaxAnchors:
		return errTooManyAnchors
	case u.commentLines > MaxCommentLines:
		return errTooManyComments
	}
	return nil
}

// jsonSize estimates the bytes that text takes as a JSON string.
func jsonSize(text string) int {
	size := len(text) + len(`"",`)
	for _, r := range text {
		switch r {
		case '"', '\\', '\n', '\t':
			size += len(`\`)
		case '<', '>', '&', '\u2028', '\u2029':
			size += len(`u0000`)
		default:
			if r < ' ' {
				size += len(`u0000`)
			}
		}
	}
	return size
}
