package template

import (
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
)

// Checker finds templates that could not run for any cluster. All templates that it checks share one budget.
type Checker struct{ expander *Expander }

// NewChecker returns a Checker with the limits of a whole render.
func NewChecker() Checker { return newChecker(renderBudget()) }

// NewSettingChecker returns a Checker with the limits of one setting of a spec.
func NewSettingChecker() Checker { return newChecker(settingBudget()) }

// Check reports the first template in one setting of a spec that could not run for any cluster.
func Check(setting map[string]any) error { return NewSettingChecker().Object(setting) }

// CheckText reports why the template in one setting of a spec could not run for any cluster.
func CheckText(text string) error { return NewSettingChecker().checkText(text) }

// newChecker returns a Checker whose view is empty, but has a Node and a Machine whose methods succeed.
func newChecker(limits budget) Checker {
	node := &Node{
		Labels:    map[string]string{corev1.LabelHostname: "any"},
		addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "0.0.0.0"}},
	}
	view := View{node: node, machine: &Machine{}}
	return Checker{expander: &Expander{view: view, budget: limits}}
}

// Object reports the first template in object that could not run for any cluster.
func (c Checker) Object(object map[string]any) error {
	return walk(object, func(text string) (any, error) { return text, c.checkText(text) })
}

// checkText runs a template over an empty view. Only two kinds of failure would also occur in
// every cluster: a limit is passed, or the template names a field that no view has.
func (c Checker) checkText(text string) error {
	defer c.expander.budget.finishTemplate()
	if err := c.expander.load(text); err != nil {
		return err
	}
	_, err := c.expander.run()
	if err == nil {
		return nil
	}
	failsEverywhere := errors.As(err, new(limitError)) || strings.Contains(err.Error(), "can't evaluate field")
	if failsEverywhere {
		return err
	}
	// A failure takes longer than a step. A render stops at its first failure, but a check goes on, so it pays for each.
	return c.expander.budget.spendSteps(stepsPerTemplate)
}
