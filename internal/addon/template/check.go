package template

import (
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
)

// Checker finds templates that could not run for any cluster. All that it checks share one set of limits.
type Checker struct{ expander *Expander }

// NewChecker returns a Checker with the limits of a whole render.
func NewChecker() Checker { return newChecker(budget{maxBytes: MaxBytes, maxSteps: MaxSteps}) }

// Check reports the first template in one setting of a spec that could not run for any cluster.
func Check(setting map[string]any) error { return newSettingChecker().Object(setting) }

// CheckText reports why the template in one setting of a spec could not run for any cluster.
func CheckText(text string) error { return newSettingChecker().text(text) }

func newSettingChecker() Checker {
	return newChecker(budget{maxBytes: maxSmallBytes, maxSteps: maxSmallSteps})
}

func newChecker(limits budget) Checker {
	node := &Node{Labels: map[string]string{corev1.LabelHostname: "any"}, addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "0.0.0.0"}}}
	return Checker{&Expander{view: View{node: node, machine: &Machine{}}, budget: limits}}
}

// Object reports the first template in object that could not run for any cluster.
func (c Checker) Object(object map[string]any) error {
	return walk(object, func(text string) (string, error) { return text, c.text(text) })
}

// text runs a template over an empty view. Of its failures, only a limit and a
// field that the view lacks would be failures for every cluster.
func (c Checker) text(text string) error {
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
	// A failure takes longer than a step, and a render stops at the first.
	return c.expander.budget.spendSteps(stepsPerTemplate)
}
