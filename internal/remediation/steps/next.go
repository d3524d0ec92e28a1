package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// CheckNext says why an incident's current step cannot be given up for the next step, or returns nil.
func CheckNext(spec *v1alpha1.RemediationSpec) error {
	steps := spec.Plan.Steps
	switch {
	case len(steps) == 0 || spec.Replacement != nil:
		return errors.New("it has no step left")
	case len(steps) == 1:
		return fmt.Errorf("%s is its last step", steps[0].Action)
	}
	return nil
}

// skipStepIfAsked gives up the step that a person has named in the next annotation, if it is still the
// current step. The annotation is removed in the same write, so it never skips a second step.
func (s *stepper) skipStepIfAsked(ctx context.Context) error {
	action, asked := s.incident.Annotations[v1alpha1.NextAnnotation]
	if !asked || s.Paused {
		return nil
	}
	delete(s.incident.Annotations, v1alpha1.NextAnnotation)

	hasNextStep := CheckNext(s.spec) == nil
	if !hasNextStep || s.isMachineGoneOrDeleting() || s.ClusterDeleted {
		return nil
	}
	namesCurrentStep := strings.EqualFold(strings.TrimSpace(action), string(s.currentStep().Action))
	if !namesCurrentStep {
		return nil
	}

	if s.spec.RunningStep() == nil {
		s.dropStep()
	} else if err := s.endStep(ctx, v1alpha1.StepSkipped); err != nil {
		return err
	}
	s.spec.AwaitsAdmission = false
	return s.env.Save(ctx)
}
