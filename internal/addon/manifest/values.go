package manifest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// converter turns the nodes of one document into the values that kubectl would send.
// It charges each node before it expands it, and its errors quote nothing.
type converter struct {
	usage *usage
	// roundsIntegers makes a float of an integer beyond int64, as unstructured objects do.
	roundsIntegers bool
	anchored       map[*yaml.Node]bool
}

func (c converter) convert(root *yaml.Node) (any, error) {
	c.anchored = map[*yaml.Node]bool{}
	value, err := c.value(root, 0)
	// The decoder keeps anchored nodes for later documents, where YAML does not allow them.
	for node := range c.anchored {
		*node = yaml.Node{}
	}
	return value, err
}

// enter charges a node, and returns it or the node that it is an alias of.
func (c converter) enter(node *yaml.Node, depth int) (*yaml.Node, error) {
	target := node
	if node.Kind == yaml.AliasNode {
		target = node.Alias
	}
	if target.Anchor != "" && !c.anchored[target] {
		c.anchored[target] = true
		c.usage.anchors++
	}
	c.usage.nodes += weight(target)
	c.usage.expandedBytes += jsonSize(target.Value)
	switch {
	case target.Kind == 0:
		return nil, at(node, errors.New("an alias names an anchor of another document"))
	case depth > MaxDepth:
		return nil, at(node, errTooDeep)
	}
	return target, at(node, c.usage.exceeded())
}

// weight is 3 for a value that the YAML library has tried as a date and as each kind of number.
func weight(node *yaml.Node) int {
	startsWithDigit := node.Value != "" && '0' <= node.Value[0] && node.Value[0] <= '9'
	if startsWithDigit && node.Style == 0 && node.Tag != "!!int" {
		return 3
	}
	return 1
}

func (c converter) value(node *yaml.Node, depth int) (any, error) {
	node, err := c.enter(node, depth)
	if err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.MappingNode:
		entries := make(map[string]any, len(node.Content)/2)
		return entries, c.fill(entries, node, depth)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i], err = c.value(item, depth+1)
			if err != nil {
				return nil, err
			}
			c.release(node.Content[i : i+1])
		}
		return items, nil
	default:
		return c.scalar(node)
	}
}

// fill adds a mapping's entries in the order in which they are written. So a key
// overrides an earlier merge, and a merge an earlier key.
func (c converter) fill(entries map[string]any, mapping *yaml.Node, depth int) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		isMerge := pair[0].Tag == "!!merge" && pair[0].Value == "<<" && pair[0].Anchor == ""
		if isMerge {
			if err := c.merge(entries, pair[1], depth+1); err != nil {
				return err
			}
			continue
		}
		key, err := c.key(pair[0], depth+1)
		if err != nil {
			return err
		}
		if first, repeated := lines[key]; repeated {
			return at(pair[0], errors.Errorf("the key at column %d is already set at line %d", pair[0].Column, first))
		}
		lines[key] = pair[0].Line
		entries[key], err = c.value(pair[1], depth+1)
		if err != nil {
			return err
		}
		c.release(pair)
	}
	return nil
}

// release frees nodes that have been converted, unless an alias may come back to them.
func (c converter) release(nodes []*yaml.Node) {
	if len(c.anchored) == 0 {
		clear(nodes)
	}
}

// merge adds the entries of a map, or of a list of maps in which the first map wins.
func (c converter) merge(entries map[string]any, node *yaml.Node, depth int) error {
	target, err := c.enter(node, depth)
	if err != nil {
		return err
	}
	switch {
	case target.Kind == yaml.MappingNode:
		return c.fill(entries, target, depth)
	case node.Kind != yaml.SequenceNode:
		return at(node, errors.New("<< takes a map or a list of maps"))
	}
	for _, item := range slices.Backward(node.Content) {
		if err := c.merge(entries, item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c converter) key(node *yaml.Node, depth int) (string, error) {
	target, err := c.enter(node, depth)
	switch {
	case err != nil:
		return "", err
	case target.Kind != yaml.ScalarNode:
		return "", at(node, errors.New("a key is a map or a list: "+quoteTemplates))
	case len(target.Value) > MaxKeyBytes:
		return "", at(node, errKeyTooLong)
	}
	value, err := c.scalar(target)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case string:
		return value, nil
	case bool:
		return strconv.FormatBool(value), nil
	case int:
		return strconv.Itoa(value), nil
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32), nil
	}
	return "", at(node, errors.New("a key is not a string: put it in quotes"))
}

// booleans are those that YAML 1.1 has beside true and false. Kubernetes reads YAML 1.1.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// maxNumberBytes is above the 309 digits of the largest float.
const maxNumberBytes = 1024

func (c converter) scalar(node *yaml.Node) (any, error) {
	truth, isBoolean := booleans[node.Value]
	isPlain := node.Style == 0
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	switch {
	case isBoolean && (isPlain || node.Tag == "!!bool"):
		return truth, nil
	case node.Tag == "!!str" || node.Tag == "!!timestamp":
		return node.Value, nil
	case node.Tag == "!!null" && isPlain:
		return nil, nil
	case isNumber && len(node.Value) > maxNumberBytes:
		return nil, at(node, errors.New("a number is too long: put it in quotes"))
	}
	var value any
	if node.Decode(&value) != nil {
		return nil, at(node, errors.New("a value does not fit its tag"))
	}
	switch typed := value.(type) {
	case string:
		// Binary data may need many escapes. Map replaces each byte that is not UTF-8, as JSON does.
		text := strings.Map(func(r rune) rune { return r }, typed)
		c.usage.expandedBytes += max(0, jsonSize(text)-len(node.Value))
		return text, at(node, c.usage.exceeded())
	case uint64:
		if c.roundsIntegers {
			return float64(typed), nil
		}
	case float64:
		if math.IsNaN(typed) || math.IsInf(typed, 0) {
			return nil, at(node, errors.New("a number is out of range"))
		}
		if typed == 0 {
			return 0, nil // It may have a sign.
		}
		c.usage.expandedBytes += len("100000000000000000000")
	}
	return value, nil
}

// at adds a node's line to an error, which may be nil.
func at(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return errors.Wrapf(err, "line %d", node.Line)
}
