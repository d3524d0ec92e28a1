package policy

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// templateResync is how often templates are looked for. Nothing watches them, since their kinds are not known in advance.
const templateResync = 5 * time.Minute

// templateLabeller labels the remediation templates of a policy's rules, so that clusterctl move carries them.
type templateLabeller struct {
	hub    *state.Hub
	events events.EventRecorder
}

func (l *templateLabeller) setupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("templates").
		For(&v1alpha1.RemediationPolicy{}).
		Complete(ctrlreconcile.AsReconciler(l.hub.Client, l))
}

func (l *templateLabeller) Reconcile(ctx context.Context, policy *v1alpha1.RemediationPolicy) (ctrl.Result, error) {
	templates := templatesOf(policy)
	if len(templates) == 0 || policy.Spec.Mode != v1alpha1.ModeEnforce {
		return ctrl.Result{}, nil
	}

	// Each Cluster uses the templates of its own namespace.
	clusterPolicies, err := l.hub.LoadInReach(ctx, policy.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	namespaces := sets.New[string]()
	for _, clusterPolicy := range clusterPolicies {
		if clusterPolicy.IsGovernedBy(state.ReferenceTo(policy)) {
			namespaces.Insert(clusterPolicy.Cluster.Namespace)
		}
	}

	var errs []error
	for namespace := range namespaces {
		for reference := range templates {
			errs = append(errs, l.labelTemplate(ctx, policy, namespace, reference))
		}
	}
	return reconcile.Finish(ctrl.Result{RequeueAfter: templateResync}, errs...)
}

func templatesOf(policy *v1alpha1.RemediationPolicy) sets.Set[v1alpha1.TemplateReference] {
	templates := sets.New[v1alpha1.TemplateReference]()
	for _, rule := range policy.Spec.Rules {
		for _, step := range rule.Steps {
			if step.TemplateRef != nil && diagnosis.IsRemediationTemplate(*step.TemplateRef) {
				templates.Insert(*step.TemplateRef)
			}
		}
	}
	return templates
}

func (l *templateLabeller) labelTemplate(ctx context.Context, policy *v1alpha1.RemediationPolicy, namespace string, reference v1alpha1.TemplateReference) error {
	template := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind}}
	err := l.hub.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, template)
	isUnusable := apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || apierrors.IsForbidden(err)
	if isUnusable {
		return nil // A step that needs the template reports this.
	}

	if err == nil {
		err = reconcile.LabelForMove(ctx, l.hub.Client, template)
	}
	if apierrors.IsForbidden(err) {
		l.events.Eventf(policy, nil, corev1.EventTypeWarning, "TemplateNotLabelled", "Label",
			"clusterctl move would leave %s %s/%s behind, and the manager may not patch it: give it the label %s",
			reference.Kind, namespace, reference.Name, reconcile.MoveLabel)
		return nil
	}
	return errors.Wrapf(client.IgnoreNotFound(err), "labelling %s %s/%s for clusterctl move", reference.Kind, namespace, reference.Name)
}
