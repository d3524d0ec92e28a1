package objects

import (
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// MaxPatchBytes bounds one patch.
const MaxPatchBytes = 128 << 10

// StrategicMerge patches the JSON of a value. The tags of the prototype's Go type say how its lists are merged.
func StrategicMerge(original, patch []byte, prototype any) (merged []byte, err error) {
	// The library panics on some patches, such as one with a map for a name.
	defer func() {
		if recover() != nil {
			err = errors.New("it is not a strategic merge patch: a field has the wrong type")
		}
	}()

	merged, err = strategicpatch.StrategicMergePatch(original, patch, prototype)
	if err != nil && strings.Contains(err.Error(), "merge key") {
		// The library's message quotes the item, values and all.
		_, key, _ := strings.Cut(err.Error(), "merge key: ")
		return nil, errors.Errorf("an item of a list lacks its %s, by which it is merged", key)
	}
	return merged, errors.WithStack(err)
}
