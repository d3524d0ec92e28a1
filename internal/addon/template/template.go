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
	// loops are those of the running template.
	loops []work
	// longestInView is the length of the view's longest string.
	longestInView int
}

// New returns an Expander over view. A view of one Node has smaller limits.
func New(view View) *Expander {
	if view.node != nil {
		return &Expander{view: view, budget: budget{maxBytes: maxSmallBytes, maxSteps: maxSmallSteps}}
	}
	return &Expander{view: view, budget: budget{maxBytes: MaxBytes, maxSteps: MaxSteps}}
}

// Object expands, in place, every string and key of a parsed object. A value
// thus stays one string, whatever characters it has.
func (e *Expander) Object(object map[string]any) error { return walk(object, e.Text) }

// UsesNode reports whether a template in object may look at the Node.
func UsesNode(object map[string]any) (uses bool) {
	_ = walk(object, func(text string) (string, error) {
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

// load parses a template, charges all but its loops and functions, and makes it the one to run.
func (e *Expander) load(text string) error {
	if err := e.chargeParsing(text); err != nil {
		return err
	}
	trees := map[string]*parse.Tree{}
	tree, err := parse.New("").Parse(text, "", "", trees, functionNames)
	if err != nil {
		return tidy(err)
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
	e.budget.longest = max(e.longestInView, counted.longestLiteral)
	e.budget.steps += counted.nodes
	return e.budget.spendWork(counted.work, 1)
}

// chargeParsing bounds what the parser will do, since it cannot be stopped.
func (e *Expander) chargeParsing(text string) error {
	if len(text) > maxTemplateBytes {
		return errors.Errorf("a string with a template may have %d MiB: split it", maxTemplateBytes>>20)
	}
	if strings.Count(text, "{{") > maxActions {
		return errors.Errorf("a string may have %d actions: split it", maxActions)
	}
	variables := strings.Count(text, "$")
	assignments := min(variables, 2*strings.Count(text, "="))
	return e.budget.spendSteps(stepsPerTemplate + len(text)/parsedBytesPerStep + variables*assignments/variablePairsPerStep)
}

func (e *Expander) run() (string, error) {
	out := &output{budget: &e.budget}
	err := e.runner.Execute(out, e.view)
	if overLimit := e.budget.exceeded(); overLimit != nil {
		return "", overLimit
	}
	if err != nil {
		return "", tidy(err)
	}
	return out.text.String(), nil
}

var tidier = strings.NewReplacer(
	"template: :", "template line ", `executing "" `, "",
	"at <"+loopFunction+" >: error calling "+loopFunction+": ", "", " | "+printFunction, "",
)

// tidy drops from an error the template's name, which is empty, and the calls that the meter added.
func tidy(err error) error { return errors.New(shorten(tidier.Replace(err.Error()))) }

type output struct {
	budget *budget
	text   strings.Builder
}

func (o *output) Write(text []byte) (int, error) {
	if err := o.budget.spendBytes(len(text)); err != nil {
		return 0, err
	}
	return o.text.Write(text)
}
