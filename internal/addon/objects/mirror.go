package objects

import (
	"strings"

	"github.com/distribution/reference"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// AnyRegistry is the from of a mirror that matches every image.
const AnyRegistry = "*"

// Mirrored returns an image's name under the mirror that matches most of it.
func Mirrored(image string, mirrors []v1alpha1.ImageMirror) string {
	parsed, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image
	}
	best := image
	longestMatch := -1
	for _, mirror := range mirrors {
		from := strings.TrimRight(mirror.From, "/")
		matchLength := len(from)
		if from == AnyRegistry {
			from = reference.Domain(parsed)
			matchLength = 0
		}
		if matchLength > longestMatch && strings.HasPrefix(parsed.Name()+"/", from+"/") {
			best = strings.TrimRight(mirror.To, "/") + strings.TrimPrefix(parsed.String(), from)
			longestMatch = matchLength
		}
	}
	return best
}
