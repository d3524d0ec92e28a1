package manifest

import (
	"slices"
	"strconv"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// converter turns the nodes of one document into the values that kubectl would send.
// It counts each node against the limits before it expands the node, and its errors quote nothing.
//
// Neither library can do this step:
//   - sigs.k8s.io/yaml gives kubectl's values, but does not bound the bytes that aliases expand to,
//     and its errors quote keys and values.
//   - yaml.Node.Decode compares every key of a map with every other key. It also reads "yes" and merge
//     keys differently from kubectl, which would change the IDs of stored revisions.
type converter struct {
	usage *usage
	// roundLargeIntegers turns an integer beyond int64 into a float, as unstructured objects do.
	roundLargeIntegers bool
	// anchored holds the document's nodes that have an anchor, as far as it has been converted.
	anchored map[*yaml.Node]bool
}

// convert converts a document, and may clear its nodes.
func (c *converter) convert(root *yaml.Node) (any, error) {
	c.anchored = map[*yaml.Node]bool{}
	value, err := c.value(root, 0)

	// The decoder keeps anchored nodes for later documents, where YAML does not allow them.
	for node := range c.anchored {
		*node = yaml.Node{}
	}
	return value, err
}

// resolve follows an alias, and counts the resulting node against the limits.
func (c *converter) resolve(node *yaml.Node, depth int) (*yaml.Node, error) {
	target := node
	if node.Kind == yaml.AliasNode {
		target = node.Alias
	}

	if target.Anchor != "" && !c.anchored[target] {
		c.anchored[target] = true
		c.usage.anchors++
	}

	c.usage.nodes += nodeCost(target)
	c.usage.expandedBytes += jsonSize(target.Value)

	wasCleared := target.Kind == 0
	if wasCleared {
		return nil, withLine(node, errors.New("an alias names an anchor of another document"))
	}
	if depth > MaxDepth {
		return nil, withLine(node, errTooDeep)
	}
	return target, withLine(node, c.usage.exceeded())
}

// nodeCost returns how many nodes a node counts as. A value such as 1.2.3 counts as three,
// because the YAML library has tried to parse it as a date and as each kind of number.
func nodeCost(node *yaml.Node) int {
	startsWithDigit := node.Value != "" && '0' <= node.Value[0] && node.Value[0] <= '9'
	if startsWithDigit && isPlain(node) && node.Tag != "!!int" {
		return 3
	}
	return 1
}

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	node, err := c.resolve(node, depth)
	if err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.MappingNode:
		entries := make(map[string]any, len(node.Content)/2)
		err := c.addEntries(entries, node, depth)
		return entries, err
	case yaml.SequenceNode:
		return c.list(node, depth)
	default:
		return c.scalar(node)
	}
}

func (c *converter) list(sequence *yaml.Node, depth int) ([]any, error) {
	items := make([]any, len(sequence.Content))
	for i, node := range sequence.Content {
		item, err := c.value(node, depth+1)
		if err != nil {
			return nil, err
		}
		items[i] = item
		c.release(sequence.Content[i : i+1])
	}
	return items, nil
}

// addEntries adds a mapping's entries in the order in which they are written. As in kubectl,
// a key thus overrides an earlier merge, and a merge overrides an earlier key.
func (c *converter) addEntries(entries map[string]any, mapping *yaml.Node, depth int) error {
	lineOfKey := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		keyNode := pair[0]
		valueNode := pair[1]

		isMerge := keyNode.Tag == "!!merge" && keyNode.Value == "<<" && keyNode.Anchor == ""
		if isMerge {
			if err := c.merge(entries, valueNode, depth+1); err != nil {
				return err
			}
			continue
		}

		key, err := c.key(keyNode, depth+1)
		if err != nil {
			return err
		}
		if firstLine, repeated := lineOfKey[key]; repeated {
			return withLine(keyNode, errors.Errorf("the key at column %d is already set at line %d", keyNode.Column, firstLine))
		}
		lineOfKey[key] = keyNode.Line

		entries[key], err = c.value(valueNode, depth+1)
		if err != nil {
			return err
		}
		c.release(pair)
	}

	return nil
}

// release frees nodes that have been converted, unless an alias may come back to them.
func (c *converter) release(nodes []*yaml.Node) {
	if len(c.anchored) == 0 {
		clear(nodes)
	}
}

// merge adds the value of a merge key: a map, or a list of maps in which the first map wins.
func (c *converter) merge(entries map[string]any, node *yaml.Node, depth int) error {
	target, err := c.resolve(node, depth)
	if err != nil {
		return err
	}
	if target.Kind == yaml.MappingNode {
		return c.addEntries(entries, target, depth)
	}
	if node.Kind != yaml.SequenceNode {
		return withLine(node, errors.New("<< takes a map or a list of maps"))
	}

	for _, item := range slices.Backward(node.Content) {
		if err := c.merge(entries, item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// key converts a map's key to a string, since JSON has no other keys.
func (c *converter) key(node *yaml.Node, depth int) (string, error) {
	target, err := c.resolve(node, depth)
	if err != nil {
		return "", err
	}
	if target.Kind != yaml.ScalarNode {
		return "", withLine(node, errors.New("a key is a map or a list: "+quoteTemplates))
	}
	if len(target.Value) > MaxKeyBytes {
		return "", withLine(node, errKeyTooLong)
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

	return "", withLine(node, errors.New("a key is not a string: put it in quotes"))
}

// withLine adds a node's line to an error, which may be nil.
func withLine(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return errors.Wrapf(err, "line %d", node.Line)
}
