package template

import (
	"reflect"
	"slices"
	"text/template/parse"

	"github.com/pkg/errors"
)

// The functions that a meter adds to a template. The parser does not know them, so no user can call them.
const (
	loopFunction  = "_loop"
	printFunction = "_print"
)

var comparisonFunctions = []string{"eq", "ne", "lt", "le", "gt", "ge"}

// work is the cost of running a part of a template once, without the turns of its loops.
type work struct {
	steps       int
	comparisons int
}

// meter checks a parsed template, counts its work, and adds the calls that
// charge loops and printed values as the template runs.
type meter struct {
	work work
	// loops has the work of one turn of each loop.
	loops []work
	// nodes counts each node of the parse tree once, even if the node is in a loop.
	nodes          int
	variables      int
	longestLiteral int
	inLoop         bool
}

func (m *meter) visit(node parse.Node, depth int) error {
	m.nodes++
	m.work.steps++
	if depth > maxDepth {
		return errors.Errorf("it is nested more than %d levels deep", maxDepth)
	}

	switch node := node.(type) {
	case *parse.TemplateNode:
		return errors.New("template is not allowed")
	case *parse.ActionNode:
		return m.visitAction(node, depth)
	case *parse.IfNode:
		return m.visitBranch(&node.BranchNode, depth)
	case *parse.WithNode:
		return m.visitBranch(&node.BranchNode, depth)
	case *parse.RangeNode:
		return m.visitRange(node, depth)
	case *parse.PipeNode:
		return m.visitPipe(node, depth+1)
	case *parse.ChainNode:
		m.countNames(node.Field)
		return m.visit(node.Node, depth)
	case *parse.FieldNode:
		m.countNames(node.Ident)
	case *parse.VariableNode:
		m.countNames(node.Ident)
	case *parse.StringNode:
		m.longestLiteral = max(m.longestLiteral, len(node.Text))
	case *parse.NumberNode:
		m.work.steps += len(node.Text) / parsedBytesPerStep
	}

	return nil
}

// countNames counts the work of looking up a chain of names, such as .Cluster.Labels.tier.
func (m *meter) countNames(names []string) {
	m.work.steps += len(names) - 1
	for _, name := range names {
		m.work.steps += len(name) / parsedBytesPerStep
	}
}

func (m *meter) visitList(list *parse.ListNode, depth int) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		if err := m.visit(node, depth); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) visitPipe(pipe *parse.PipeNode, depth int) error {
	if !pipe.IsAssign {
		m.variables += len(pipe.Decl)
	}
	if m.variables > maxVariables {
		return errors.Errorf("it has more than %d variables", maxVariables)
	}

	for _, variable := range pipe.Decl {
		m.countNames(variable.Ident)
	}

	for _, command := range pipe.Cmds {
		function, isCall := command.Args[0].(*parse.IdentifierNode)
		if isCall && slices.Contains(comparisonFunctions, function.Ident) {
			m.work.comparisons += len(command.Args)
		}
		for _, arg := range command.Args {
			if err := m.visit(arg, depth); err != nil {
				return err
			}
		}
	}

	return nil
}

func (m *meter) visitAction(action *parse.ActionNode, depth int) error {
	if err := m.visitPipe(action.Pipe, depth); err != nil {
		return err
	}
	prints := len(action.Pipe.Decl) == 0
	if prints {
		m.work.steps++
		pipeInto(action.Pipe, printFunction)
	}
	return nil
}

func (m *meter) visitBranch(branch *parse.BranchNode, depth int) error {
	if err := m.visitPipe(branch.Pipe, depth); err != nil {
		return err
	}
	if err := m.visitList(branch.List, depth+1); err != nil {
		return err
	}
	// A chain of "else if" is parsed as nesting, but does not count as nesting.
	isChain := branch.ElseList != nil && len(branch.ElseList.Nodes) == 1
	if isChain {
		return m.visitList(branch.ElseList, depth)
	}
	return m.visitList(branch.ElseList, depth+1)
}

// visitRange allows only one level of loop, and only over the view's own lists and maps.
func (m *meter) visitRange(loop *parse.RangeNode, depth int) error {
	if m.inLoop || !isField(loop.Pipe) {
		return errors.New("range takes one field, such as .Cluster.PodCIDRs, and cannot be nested")
	}
	if err := m.visitPipe(loop.Pipe, depth); err != nil {
		return err
	}

	outside := m.work
	m.work = work{steps: 2}
	m.inLoop = true
	if err := m.visitList(loop.List, depth+1); err != nil {
		return err
	}

	index := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(len(m.loops)), Pos: loop.Pos}
	pipeInto(loop.Pipe, loopFunction, index)
	m.loops = append(m.loops, m.work)
	m.work = outside
	m.inLoop = false
	return m.visitList(loop.ElseList, depth+1)
}

// isField reports whether a pipeline is just one field, such as .Cluster.Labels or $.Cluster.Labels.
func isField(pipe *parse.PipeNode) bool {
	if len(pipe.Cmds) != 1 || len(pipe.Cmds[0].Args) != 1 {
		return false
	}
	switch arg := pipe.Cmds[0].Args[0].(type) {
	case *parse.FieldNode:
		return true
	case *parse.VariableNode:
		return len(arg.Ident) > 1
	}
	return false
}

// pipeInto adds a call to the end of a pipeline.
func pipeInto(pipe *parse.PipeNode, function string, args ...parse.Node) {
	name := parse.NewIdentifier(function).SetPos(pipe.Pos)
	call := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: pipe.Pos, Args: append([]parse.Node{name}, args...)}
	pipe.Cmds = append(pipe.Cmds, call)
}

// chargeLoop charges all turns of a loop before the first, and passes its collection on.
func (e *Expander) chargeLoop(index int, collection any) (any, error) {
	value := reflect.ValueOf(collection)
	if value.Kind() != reflect.Map && value.Kind() != reflect.Slice {
		return nil, errors.New("range takes a map or a list")
	}
	return collection, e.budget.spendWork(e.loops[index], value.Len())
}

// chargePrint charges for formatting a map, a list or a struct, and passes the value on.
func (e *Expander) chargePrint(value any) (any, error) {
	if _, isText := value.(string); isText {
		return value, nil
	}
	if value == nil {
		return nil, errors.New("the value is null")
	}
	if typed, isTyped := value.(typedResult); isTyped {
		e.lastTyped = typed
	}
	// The value is formatted twice: once here to measure it, and once to print it.
	_, err := e.budget.chargeArguments(value, value)
	return value, err
}
