package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// CheckNext says why an incident's current step cannot be given up for the next, or returns nil.
func CheckNext(spec *v1alpha1.RemediationSpec) error {
	switch steps := spec.Plan.Steps; {
	case len(steps) == 0 || spec.Replacement != nil:
		return errors.New("it has no step left")
	case len(steps) == 1:
		return fmt.Errorf("%s is its last step", steps[0].Action)
	}
	return nil
}

// obeyNext gives up the step that a person has named, if that is still the current one.
// The annotation goes in the same write, so it never takes a second step.
func (c *stepper) obeyNext(ctx context.Context) error {
	action, asked := c.incident.Annotations[v1alpha1.NextAnnotation]
	if !asked || c.Paused {
		return nil
	}
	delete(c.incident.Annotations, v1alpha1.NextAnnotation)
	isCurrent := CheckNext(c.spec) == nil && strings.EqualFold(strings.TrimSpace(action), string(c.spec.Plan.Steps[0].Action))
	if !isCurrent || c.isGoing() || c.Abandoned {
		return nil
	}
	if c.spec.RunningStep() == nil {
		c.dropStep()
	} else if err := c.endStep(ctx, v1alpha1.StepSkipped); err != nil {
		return err
	}
	c.spec.AwaitsAdmission = false
	return c.world.Save(ctx)
}
