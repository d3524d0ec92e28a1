package healthcheck

// This file changes an expression's tree, so that checking and running it take bounded time.

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	"github.com/pkg/errors"
)

var (
	// freeFunctions only pass their arguments on.
	freeFunctions = []string{
		operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
		operators.OptSelect, overloads.TypeConvertDyn, "or", "orValue", "hasValue", "value",
	}
	patternFunctions  = []string{overloads.Matches, "find", "findAll"}
	quantityFunctions = []string{"quantity", "isQuantity"}
	squareFunctions   = []string{
		"replace", "join", "indexOf", "lastIndexOf", "distinct", "sets.contains", "sets.equivalent", "sets.intersects",
	}
)

// rewriter wraps parts of a tree in calls.
type rewriter struct {
	tree    *ast.AST
	factory ast.ExprFactory
	lastID  int64
}

func newRewriter(tree *ast.AST) *rewriter {
	return &rewriter{tree: tree, factory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
}

func (r *rewriter) newID() int64 {
	r.lastID++
	return r.lastID
}

// wrap makes node a call that has the former node as its first argument.
func (r *rewriter) wrap(node ast.Expr, function string, more ...ast.Expr) {
	inner := r.factory.NewUnspecifiedExpr(r.newID())
	inner.SetKindCase(node)
	if offsets, ok := r.tree.SourceInfo().GetOffsetRange(node.ID()); ok {
		r.tree.SourceInfo().SetOffsetRange(inner.ID(), offsets)
	}
	if r.tree.IsChecked() {
		r.tree.SetType(inner.ID(), r.tree.GetType(node.ID()))
		if reference, ok := r.tree.ReferenceMap()[node.ID()]; ok {
			r.tree.SetReference(inner.ID(), reference)
		}
		r.tree.SetReference(node.ID(), ast.NewFunctionReference(function))
	}
	node.SetKindCase(r.factory.NewCall(node.ID(), function, append([]ast.Expr{inner}, more...)...))
}

// untypeLoops makes the variables of loops dynamic. Otherwise each loop in a chain could double
// the size of a type, and the type checker's work with it.
func untypeLoops(parsed *ast.AST) {
	r := newRewriter(parsed)
	for _, node := range nodesOf(parsed) {
		if node.Kind() != ast.ComprehensionKind {
			continue
		}
		loop := node.AsComprehension()
		r.wrap(loop.IterRange(), overloads.TypeConvertDyn)
		if loop.AccuVar() != parser.HiddenAccumulatorName {
			r.wrap(loop.AccuInit(), overloads.TypeConvertDyn)
		}
	}
}

// chargeArguments passes whatever is worked on through chargeFunction.
func chargeArguments(checked *ast.AST) {
	r := newRewriter(checked)
	for _, node := range nodesOf(checked) {
		switch node.Kind() {
		case ast.CallKind:
			r.chargeCall(node.AsCall())
		case ast.ComprehensionKind:
			r.charge(node.AsComprehension().IterRange(), byLength)
		case ast.MapKind:
			for _, entry := range node.AsMap().Entries() {
				r.charge(entry.AsMapEntry().Key(), byContent)
			}
		default:
		}
	}
}

func (r *rewriter) chargeCall(call ast.CallExpr) {
	function := call.FunctionName()
	arguments := argumentsOf(call)
	rate := byContent
	switch {
	case slices.Contains(freeFunctions, function):
		return
	case function == operators.Index || function == operators.OptIndex:
		arguments = arguments[1:]
	case function == overloads.Size:
		rate = byLength
	case slices.Contains(patternFunctions, function):
		r.charge(arguments[1], byPattern)
		arguments = arguments[:1]
		rate = bySquare
	case slices.Contains(quantityFunctions, function):
		rate = byExponent
	case slices.Contains(squareFunctions, function):
		rate = bySquare
	}
	for _, argument := range arguments {
		r.charge(argument, rate)
	}
}

func (r *rewriter) charge(node ast.Expr, rate tariff) {
	// What a loop collects has been paid for item by item.
	isAccumulator := node.Kind() == ast.IdentKind && node.AsIdent() == parser.HiddenAccumulatorName
	isCheapLiteral := node.Kind() == ast.LiteralKind && rate.costOf(node.AsLiteral()) == 0
	if !isAccumulator && !isCheapLiteral {
		r.wrap(node, chargeFunction, r.factory.NewLiteral(r.newID(), types.Int(rate)))
	}
}

// argumentsOf has a method's receiver first.
func argumentsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

// validatePatterns checks the regular expressions that are written out.
func validatePatterns(checked *ast.AST) error {
	for _, node := range nodesOf(checked) {
		if node.Kind() != ast.CallKind || !slices.Contains(patternFunctions, node.AsCall().FunctionName()) {
			continue
		}
		pattern, _ := argumentsOf(node.AsCall())[1].AsLiteral().(types.String)
		size, err := patternSize(string(pattern))
		if err != nil {
			return err
		}
		if size > maxPatternSize {
			return errors.New("has a regular expression that is too large: use fewer repetitions")
		}
	}
	return nil
}
