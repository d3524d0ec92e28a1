package healthcheck

// This file runs one expression, and words its errors.

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var errOverLimit = fmt.Errorf("it costs more than the limit of %d: make it read less of the object", FullLimit)

// expression is compiled CEL.
type expression struct {
	text     string
	summary  string
	programs map[Limit]cel.Program
	// statusFields are the paths under status that the expression names.
	statusFields [][]string
}

// evaluate returns the result and the cost. An error has nothing from the object.
func (e *expression) evaluate(object *unstructured.Unstructured, limit Limit) (bool, uint64, error) {
	value, details, err := e.programs[limit].Eval(object.Object)
	if errors.As(err, &interpreter.EvalCancelledError{}) {
		return false, uint64(limit), errOverLimit
	}
	var cost uint64
	if spent := details.ActualCost(); spent != nil {
		cost = *spent
	}
	if err != nil {
		return false, cost, e.reword(err)
	}

	result, isBoolean := value.Value().(bool)
	if !isBoolean {
		return false, cost, errors.Errorf("it gives %s, and must give a boolean", value.Type().TypeName())
	}
	return result, cost, nil
}

// reword replaces CEL's error, which can repeat any value that the expression has read.
func (e *expression) reword(err error) error {
	message := err.Error()
	for _, prefix := range []string{"no such attribute(s): ", "no such key: "} {
		name, isMissing := strings.CutPrefix(message, prefix)
		if isMissing && strings.Contains(e.text, name) {
			return errors.Errorf("the field %s is not set", name)
		}
		if isMissing {
			return errors.New("a key that it looks up is not set")
		}
	}

	switch {
	case strings.HasPrefix(message, "no such overload"), strings.Contains(message, "expected iterable type"):
		return errors.New("a field has another type than the expression expects")
	case strings.HasPrefix(message, "index out of"):
		return errors.New("a list is shorter than the expression expects")
	case strings.HasSuffix(message, " by zero"):
		return errors.New("it divides by zero")
	}
	return errors.New("a function cannot convert or parse the value that it was given")
}
