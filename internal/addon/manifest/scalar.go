package manifest

import (
	"math"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// oldBooleans are the booleans that YAML 1.1 has besides true and false. Kubernetes reads YAML 1.1.
var oldBooleans = map[string]bool{
	"y":   true,
	"Y":   true,
	"yes": true,
	"Yes": true,
	"YES": true,
	"on":  true,
	"On":  true,
	"ON":  true,
	"n":   false,
	"N":   false,
	"no":  false,
	"No":  false,
	"NO":  false,
	"off": false,
	"Off": false,
	"OFF": false,
}

const (
	// maxNumberBytes is above the 309 digits of the largest float.
	maxNumberBytes = 1024
	// floatJSONBytes is the size to which JSON may expand a short float, such as 1e20.
	floatJSONBytes = len("100000000000000000000")
)

// isPlain reports whether a scalar is written without quotes, a block indicator or a tag.
func isPlain(node *yaml.Node) bool { return node.Style == 0 }

// scalar converts a string, a number, a boolean or null.
func (c *converter) scalar(node *yaml.Node) (any, error) {
	boolean, isOldBoolean := oldBooleans[node.Value]
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	switch {
	case isOldBoolean && (isPlain(node) || node.Tag == "!!bool"):
		return boolean, nil
	case node.Tag == "!!str" || node.Tag == "!!timestamp":
		return node.Value, nil
	case node.Tag == "!!null" && isPlain(node):
		return nil, nil
	case isNumber && len(node.Value) > maxNumberBytes:
		return nil, withLine(node, errors.New("a number is too long: put it in quotes"))
	}

	var value any
	if err := node.Decode(&value); err != nil {
		// The library's message would quote the value.
		return nil, withLine(node, errors.New("a value does not fit its tag"))
	}

	switch typed := value.(type) {
	case string:
		// Binary data may need many escapes. Map replaces each byte that is not UTF-8, as JSON does.
		text := strings.Map(func(r rune) rune { return r }, typed)
		c.usage.expandedBytes += max(0, jsonSize(text)-len(node.Value))
		return text, withLine(node, c.usage.exceeded())
	case uint64:
		if c.roundLargeIntegers {
			return float64(typed), nil
		}
	case float64:
		if math.IsNaN(typed) || math.IsInf(typed, 0) {
			return nil, withLine(node, errors.New("a number is out of range"))
		}
		if typed == 0 {
			return 0, nil // This drops the sign of -0.0.
		}
		c.usage.expandedBytes += floatJSONBytes
	}

	return value, nil
}
