package healthcheck

// This file shows the fields that a verdict rests on.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	maxValues = 3
	// maxValueLength leaves long values out. A cut one could be the start of a secret.
	maxValueLength = 200
)

// statusFieldsIn returns each path such as status.driver.state that an expression names.
func statusFieldsIn(tree *ast.AST) [][]string {
	var paths [][]string
	for _, node := range nodesOf(tree) {
		path := pathOf(node)
		isKnown := slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, path) })
		if len(path) > 1 && path[0] == "status" && !isKnown {
			paths = append(paths, path)
		}
	}
	return paths
}

// pathOf returns nil for anything but a variable and its fields.
func pathOf(node ast.Expr) []string {
	if node.Kind() == ast.IdentKind {
		return []string{node.AsIdent()}
	}
	if node.Kind() != ast.SelectKind {
		return nil
	}
	parent := pathOf(node.AsSelect().Operand())
	if parent == nil {
		return nil
	}
	return append(parent, node.AsSelect().FieldName())
}

// valuesIn returns text such as "status.state is notReady".
func (e *expression) valuesIn(object *unstructured.Unstructured) string {
	var values []string
	for _, path := range e.statusFields {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if isShown(value) && len(values) < maxValues {
			values = append(values, fmt.Sprintf("%s is %v", strings.Join(path, "."), value))
		}
	}
	return strings.Join(values, ", ")
}

// isShown accepts plain values, but no time: a heartbeat would change the message for ever.
func isShown(value any) bool {
	switch value := value.(type) {
	case bool, int64, float64:
		return true
	case string:
		_, err := time.Parse(time.RFC3339, value)
		return err != nil && value != "" && len(value) <= maxValueLength
	}
	return false
}
