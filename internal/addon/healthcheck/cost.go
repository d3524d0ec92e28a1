package healthcheck

// This file says what a call costs. CEL charges for a call after it has run, and takes most
// calls on untyped values for cheap, so one call could take minutes or gigabytes. Each
// argument therefore passes through a function that charges for its size first.

import (
	"regexp"
	"regexp/syntax"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apiserver/pkg/cel/library"
)

// Limit is the most that one expression may cost on one object, in CEL's units.
type Limit uint64

const (
	// QuickLimit is enough for usual checks, and low enough for a watch that add-ons share.
	QuickLimit Limit = 2_000
	// FullLimit is where an expression is given up.
	FullLimit Limit = 50_000
)

const (
	overLimit = uint64(FullLimit) + 1
	// bytesPerUnit is CEL's own rate for reading a string.
	bytesPerUnit = 10
	// maxPatternSize bounds a regular expression, with its repetitions written out.
	maxPatternSize = 2000
)

// tariff is how a function's work grows with an argument.
type tariff int64

const (
	// byLength is for a function that does not look into the items of a list or a map.
	byLength tariff = iota
	byContent
	// bySquare is for a function that combines each part of its arguments with each other part.
	bySquare
	byPattern
	byExponent
)

// chargeFunction returns its first argument, and costs what the tariff in its second says.
// Nobody can write its name in an expression.
const chargeFunction = "@charge"

var chargeDeclaration = cel.Function(chargeFunction,
	cel.Overload(chargeFunction, []*cel.Type{cel.DynType, cel.IntType}, cel.DynType,
		cel.BinaryBinding(func(value, _ ref.Val) ref.Val { return value })))

// longExponent matches a quantity such as 1e999999999, which is written out to be compared.
var longExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// costEstimator adds chargeFunction to Kubernetes' costs.
type costEstimator struct{ library.CostEstimator }

func (c *costEstimator) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	if function != chargeFunction {
		return c.CostEstimator.CallCost(function, overload, args, result)
	}
	rate, _ := args[1].(types.Int)
	return new(tariff(rate).costOf(args[0]))
}

func (t tariff) costOf(value ref.Val) uint64 {
	text, _ := value.(types.String)
	switch t {
	case byLength:
		return lengthOf(value)
	case byContent:
		return weightOf(value, overLimit)
	case byExponent:
		if longExponent.MatchString(string(text)) {
			return overLimit
		}
	case byPattern:
		// A pattern that does not parse fails in the call.
		size, _ := patternSize(string(text))
		if size > maxPatternSize {
			return overLimit
		}
		return size
	case bySquare:
	}
	weight := weightOf(value, overLimit)
	return weight * weight
}

func lengthOf(value ref.Val) uint64 {
	switch value := value.(type) {
	case types.String:
		return uint64(len(value)) / bytesPerUnit
	case types.Bytes:
		return uint64(len(value)) / bytesPerUnit
	case traits.Sizer:
		size, _ := value.Size().(types.Int)
		return uint64(max(size, 0))
	}
	return 0
}

// weightOf adds up all that is in a value, and stops counting at atMost.
func weightOf(value ref.Val, atMost uint64) uint64 {
	if optional, ok := value.(*types.Optional); ok && optional.HasValue() {
		return weightOf(optional.GetValue(), atMost)
	}
	weight := lengthOf(value)
	collection, isCollection := value.(traits.Iterable)
	if !isCollection || weight >= atMost {
		return min(weight, atMost)
	}

	fields, isMap := value.(traits.Mapper)
	for items := collection.Iterator(); weight < atMost && items.HasNext() == types.True; {
		item := items.Next()
		weight += weightOf(item, atMost-weight)
		if isMap {
			weight += weightOf(fields.Get(item), atMost-weight)
		}
	}
	return weight
}

// patternSize returns about how many steps a regular expression has, without compiling it.
func patternSize(pattern string) (uint64, error) {
	if len(pattern) > maxPatternSize {
		return uint64(len(pattern)), nil
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return uint64(len(pattern)), err
	}
	return stepsOf(parsed), nil
}

func stepsOf(pattern *syntax.Regexp) uint64 {
	steps := uint64(1 + len(pattern.Rune))
	for _, part := range pattern.Sub {
		steps += stepsOf(part)
	}
	if pattern.Op == syntax.OpRepeat {
		steps *= uint64(max(pattern.Min, pattern.Max, 1))
	}
	return steps
}
