package diagnosis

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// ValidateRules checks what the CRD cannot.
func ValidateRules(rules []v1alpha1.RepairRule, path *field.Path) (errs field.ErrorList) {
	for i, rule := range rules {
		errs = append(errs, validateTrigger(rule.When, path.Index(i).Child("when"))...)
		for j := range rule.Steps {
			errs = append(errs, validateStep(rule.Steps, j, path.Index(i).Child("steps").Index(j))...)
		}
	}
	return errs
}

func validateTrigger(when v1alpha1.RuleTrigger, path *field.Path) field.ErrorList {
	errs := selection.ValidateSelector(when.MachineSelector, path.Child("machineSelector"))
	if when.For != "" && len(when.Conditions) == 0 {
		errs = append(errs, field.Forbidden(path.Child("for"), "it is for conditions: a health check has its own timeouts"))
	}
	for i, kind := range when.Conditions {
		switch at := path.Child("conditions").Index(i); {
		case kind == corev1.NodeReady:
			errs = append(errs, field.Invalid(at, kind, "a signal is a problem when True, so this would match every healthy node: use healthCheckFailed"))
		case kind == v1alpha1.HealthCheckCause || kind == v1alpha1.QuarantineCause:
			errs = append(errs, field.Invalid(at, kind, "this name is reserved"))
		case isMisspelt(kind, v1alpha1.GPUFaultCondition) || isMisspelt(kind, v1alpha1.InletOverheatCondition):
			errs = append(errs, field.Invalid(at, kind, "case matters: Fleetwright's are GPUFault and InletOverheat"))
		case len(content.IsLabelKey(string(kind))) > 0:
			errs = append(errs, field.Invalid(at, kind, "must be the type of a Node condition, such as GPUFault"))
		}
	}
	return errs
}

func isMisspelt(kind corev1.NodeConditionType, known string) bool {
	return string(kind) != known && strings.EqualFold(string(kind), known)
}

func validateStep(steps []v1alpha1.RepairStep, i int, path *field.Path) field.ErrorList {
	step := steps[i]
	errs := selection.ValidateSelector(step.PodSelector, path.Child("podSelector"))
	forbid := func(name string, broken bool, why string) {
		if broken {
			errs = append(errs, field.Forbidden(path.Child(name), why))
		}
	}
	forbid("podSelector", step.PodSelector != nil && step.Action != v1alpha1.ActionWaitForPods, "it is for WaitForPods")
	forbid("templateRef", step.TemplateRef != nil && step.Action != v1alpha1.ActionExternal, "it is for External")
	forbid("timeout", step.Timeout != "" && step.Action == v1alpha1.ActionQuarantine, "only a person ends a quarantine")
	forbid("action", i > 0 && steps[i-1].Action == v1alpha1.ActionQuarantine, "no step follows Quarantine")
	forbid("action", step.Action.Destroys() && slices.ContainsFunc(steps[:i], func(earlier v1alpha1.RepairStep) bool {
		return earlier.Action == step.Action && reflect.DeepEqual(earlier.TemplateRef, step.TemplateRef)
	}), "the rule already has this step, and it runs at most once for an incident")
	if step.Limit() <= 0 {
		errs = append(errs, field.Invalid(path.Child("timeout"), step.Timeout, "must be above zero: for no deadline, set onTimeout to Hold"))
	}
	switch {
	case step.Action != v1alpha1.ActionExternal:
	case step.TemplateRef == nil:
		errs = append(errs, field.Required(path.Child("templateRef"), "External makes its request from it"))
	case !IsRemediationTemplate(*step.TemplateRef):
		errs = append(errs, field.Invalid(path.Child("templateRef"), step.TemplateRef.APIVersion+" "+step.TemplateRef.Kind,
			"must be a provider's group and version, and a kind that ends in Template"))
	}
	return errs
}

// IsRemediationTemplate reports whether a reference could be to one. A tenant writes
// it, and the manager's rights must not create anything else for them.
func IsRemediationTemplate(template v1alpha1.TemplateReference) bool {
	version, err := schema.ParseGroupVersion(template.APIVersion)
	return err == nil && version.Group != "" && version.Group != v1alpha1.GroupVersion.Group && strings.HasSuffix(template.Kind, clusterv1.TemplateSuffix)
}
