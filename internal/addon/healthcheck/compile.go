package healthcheck

// This file turns the text of an expression into programs.

import (
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/utils/lru"
)

const (
	maxNesting = 50
	maxRange   = 1000
	// maxSummary is how many characters of an expression a message repeats.
	maxSummary = 160
)

// baseEnvironment has the libraries of Flux, and those of Kubernetes that need no API server.
var baseEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.EagerlyValidateDeclarations(true),
		cel.DefaultUTCTimeZone(true),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ParserRecursionLimit(maxNesting),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(),
		ext.Sets(),
		ext.Encoders(),
		ext.TwoVarComprehensions(),
		ext.Lists(ext.ListsMaxRangeSize(maxRange)),
		library.URLs(),
		library.Regex(),
		library.Lists(),
		library.Quantity(),
		library.IP(),
		library.CIDR(),
		library.Format(),
		library.SemverLib(library.SemverVersion(1)),
		chargeDeclaration,
	)
})

// typeNames are the identifiers that CEL defines. "type" is left to the field of that name in a Secret.
var typeNames = sets.New("bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "uint")

type compilation struct {
	expression *expression
	err        error
}

// compilations has the outcome for each recent text. Every pass of every cluster asks for it.
// An entry takes about 100 kB.
var compilations = lru.New(512)

func compileCached(text string) (*expression, error) {
	cached, _ := compilations.Get(text)
	if found, ok := cached.(compilation); ok {
		return found.expression, found.err
	}
	compiled, err := compile(text)
	compilations.Add(text, compilation{compiled, err})
	return compiled, err
}

func compile(text string) (*expression, error) {
	base, err := baseEnvironment()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	parsed, issues := base.Parse(text)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	compiled := &expression{text: text, summary: summarize(text), statusFields: statusFieldsIn(parsed.NativeRep())}

	variables, err := variablesIn(parsed.NativeRep())
	if err != nil {
		return nil, err
	}
	environment, err := base.Extend(variables...)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	untypeLoops(parsed.NativeRep())
	checked, issues := environment.Check(parsed)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	result := checked.OutputType()
	if !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, errors.Errorf("must give a boolean, and gives %s", result)
	}
	if err := validatePatterns(checked.NativeRep()); err != nil {
		return nil, err
	}

	chargeArguments(checked.NativeRep())
	compiled.programs = map[Limit]cel.Program{}
	for _, limit := range []Limit{QuickLimit, FullLimit} {
		compiled.programs[limit], err = environment.Program(checked, cel.CostTracking(&costEstimator{}), cel.CostLimit(uint64(limit)))
		if err != nil {
			return nil, errors.WithStack(err)
		}
	}
	return compiled, nil
}

// variablesIn declares every name that an expression uses, since a kind can have any top-level fields.
func variablesIn(tree *ast.AST) ([]cel.EnvOption, error) {
	names := sets.New[string]()
	loopVariables := sets.New[string]()
	for _, node := range nodesOf(tree) {
		if node.Kind() == ast.IdentKind {
			names.Insert(node.AsIdent())
		}
		if node.Kind() == ast.ComprehensionKind {
			loop := node.AsComprehension()
			loopVariables.Insert(loop.IterVar(), loop.IterVar2(), loop.AccuVar())
		}
	}
	if names.Difference(loopVariables).HasAny("self", "object") {
		return nil, errors.New("must name the object's fields directly: write status.state, without self or object")
	}

	var variables []cel.EnvOption
	for name := range names.Difference(typeNames) {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	return variables, nil
}

// nodesOf returns all parts of an expression, innermost first.
func nodesOf(tree *ast.AST) []ast.Expr {
	var nodes []ast.Expr
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(node ast.Expr) { nodes = append(nodes, node) }))
	return nodes
}

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	message := strings.TrimSuffix(issue.Message, " (in container '')")
	if issue.Location.Line() < 1 {
		return errors.New(message)
	}
	return errors.Errorf("at line %d, column %d: %s", issue.Location.Line(), issue.Location.Column()+1, message)
}

// summarize returns the start of an expression, on one line.
func summarize(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxSummary {
		return string(line[:maxSummary]) + "..."
	}
	return string(line)
}
