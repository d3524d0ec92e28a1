// Package template runs users' Go templates over a view of a Cluster. Templates
// are pure, and the limits in budget.go bound their time and memory.
package template

import (
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/pkg/errors"
)

// Expander expands the templates of one render.
type Expander struct {
	view   View
	budget budget
	// runner has the functions, and runs each parsed template in turn.
	runner *template.Template
	// loops has the work of one turn of each loop in the running template.
	loops []work
	// longestInView is the length of the view's longest string.
	longestInView int
	// lastTyped is the last result of int, bool or list that the running template has printed.
	lastTyped typedResult
}

// New returns an Expander over view. A view of one Node has smaller limits.
func New(view View) *Expander {
	if view.node != nil {
		return &Expander{view: view, budget: settingBudget()}
	}
	return &Expander{view: view, budget: renderBudget()}
}

// Object expands, in place, every string and key of a parsed object. A value thus stays one
// value, whatever characters it has. It stays a string unless int, bool or list has made all of it.
func (e *Expander) Object(object map[string]any) error { return walk(object, e.value) }

// value expands one template, and keeps the type of a result that is its whole output.
func (e *Expander) value(text string) (any, error) {
	e.lastTyped = nil
	output, err := e.Text(text)
	if err != nil {
		return nil, err
	}
	// A block in YAML ends with a line break.
	isTyped := e.lastTyped != nil && strings.TrimSpace(output) == e.lastTyped.String()
	if isTyped {
		return e.lastTyped.jsonValue(), nil
	}
	return output, nil
}

// UsesNode reports whether a template in object may look at the Node.
func UsesNode(object map[string]any) bool {
	uses := false
	_ = walk(object, func(text string) (any, error) {
		uses = uses || strings.Contains(text, ".Node")
		return text, nil
	})
	return uses
}

// Text expands one template.
func (e *Expander) Text(text string) (string, error) {
	defer e.budget.finishTemplate()
	if err := e.load(text); err != nil {
		return "", err
	}
	return e.run()
}

// load parses a template and prepares it to run. It charges all work except loops and
// functions, which are charged as they run.
func (e *Expander) load(text string) error {
	if err := e.chargeParsing(text); err != nil {
		return err
	}

	trees := map[string]*parse.Tree{}
	tree, err := parse.New("").Parse(text, "", "", trees, functionNames)
	if err != nil {
		return cleanError(err)
	}
	if len(trees) > 1 || trees[""] != tree {
		return errors.New("define and block are not allowed")
	}

	var counted meter
	if err := counted.visitList(tree.Root, 0); err != nil {
		return err
	}

	if e.runner == nil {
		e.runner = template.New("").Option("missingkey=error").Funcs(e.functions())
		e.runner.Funcs(template.FuncMap{loopFunction: e.chargeLoop, printFunction: e.chargePrint})
		e.longestInView = e.view.longestString()
	}

	e.runner.Tree = tree
	e.loops = counted.loops
	e.budget.longestString = max(e.longestInView, counted.longestLiteral)
	e.budget.steps += counted.nodes
	return e.budget.spendWork(counted.work, 1)
}

// chargeParsing charges the parser's work in advance, since the parser cannot be stopped once it runs.
func (e *Expander) chargeParsing(text string) error {
	if len(text) > maxTemplateBytes {
		return errors.Errorf("a string with a template may have %d MiB: split it", maxTemplateBytes>>20)
	}
	if strings.Count(text, "{{") > maxActions {
		return errors.Errorf("a string may have %d actions: split it", maxActions)
	}
	variables := strings.Count(text, "$")
	assignments := min(variables, 2*strings.Count(text, "="))
	steps := stepsPerTemplate + len(text)/parsedBytesPerStep + variables*assignments/variablePairsPerStep
	return e.budget.spendSteps(steps)
}

// run executes the template that load has prepared.
func (e *Expander) run() (string, error) {
	out := &chargedWriter{budget: &e.budget}
	err := e.runner.Execute(out, e.view)
	if overLimit := e.budget.exceeded(); overLimit != nil {
		return "", overLimit
	}
	if err != nil {
		return "", cleanError(err)
	}
	return out.text.String(), nil
}

var errorCleaner = strings.NewReplacer(
	"template: :", "template line ",
	`executing "" `, "",
	"at <"+loopFunction+" >: error calling "+loopFunction+": ", "",
	" | "+printFunction, "",
)

// cleanError drops from an error the template's name, which is empty, and the calls that the meter added.
func cleanError(err error) error { return errors.New(shorten(errorCleaner.Replace(err.Error()))) }

// chargedWriter collects a template's output, and charges each write to the budget.
type chargedWriter struct {
	budget *budget
	text   strings.Builder
}

func (w *chargedWriter) Write(text []byte) (int, error) {
	if err := w.budget.spendBytes(len(text)); err != nil {
		return 0, err
	}
	return w.text.Write(text)
}
