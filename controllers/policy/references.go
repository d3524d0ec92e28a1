package policy

// This file has clusterctl move carry what repairs need: BMCs' credentials, and remediation templates.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// templatesAgain is how often templates are looked for. Nothing watches them, since their kinds are not known in advance.
const templatesAgain = 5 * time.Minute

func (r *Reconciler) setupReferences(mgr ctrl.Manager) error {
	own := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if object.GetNamespace() != r.ManagerNamespace {
			return nil
		}
		return []ctrl.Request{{}}
	})
	err := ctrl.NewControllerManagedBy(mgr).Named("bmcset").
		Watches(&v1alpha1.BMCSet{}, own).Watches(inputs.Metadata(v1alpha1.SourceSecret), own).Complete(ctrlreconcile.Func(r.labelCredentials))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("templates").For(&v1alpha1.RemediationPolicy{}).Complete(ctrlreconcile.AsReconciler(r.Client, templateLabeller{r}))
}

func (r *Reconciler) labelCredentials(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var list v1alpha1.BMCSetList
	errs := []error{r.Client.List(ctx, &list, client.InNamespace(r.ManagerNamespace), client.UnsafeDisableDeepCopy)}
	names := sets.New[string]()
	add := func(secret *v1alpha1.SecretReference) {
		if secret != nil {
			names.Insert(secret.Name)
		}
	}
	for _, set := range list.Items {
		add(set.Spec.BasicAuthSecret)
		for _, host := range set.Spec.Hosts {
			add(host.BasicAuthSecret)
		}
	}
	for name := range names {
		secret, err := r.Data.Metadata(ctx, v1alpha1.SourceSecret, client.ObjectKey{Namespace: r.ManagerNamespace, Name: name})
		if err == nil {
			err = reconcile.LabelForMove(ctx, r.Client, secret)
		}
		errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "labelling Secret %s for clusterctl move", name))
	}
	return ctrl.Result{}, kerrors.NewAggregate(errs)
}

type templateLabeller struct{ *Reconciler }

func (r templateLabeller) Reconcile(ctx context.Context, policy *v1alpha1.RemediationPolicy) (ctrl.Result, error) {
	templates := sets.New[v1alpha1.TemplateReference]()
	for _, rule := range policy.Spec.Rules {
		for _, step := range rule.Steps {
			if step.TemplateRef != nil && diagnosis.IsRemediationTemplate(*step.TemplateRef) {
				templates.Insert(*step.TemplateRef)
			}
		}
	}
	if len(templates) == 0 || policy.Spec.Mode != v1alpha1.ModeEnforce {
		return ctrl.Result{}, nil
	}
	charges, err := r.ChargesInReach(ctx, policy.Namespace)
	errs, namespaces := []error{err}, sets.New[string]()
	for _, charge := range charges {
		if charge.Policy != nil && state.ReferenceTo(charge.Policy) == state.ReferenceTo(policy) {
			namespaces.Insert(charge.Cluster.Namespace)
		}
	}
	for namespace := range namespaces {
		for reference := range templates {
			errs = append(errs, r.label(ctx, policy, namespace, reference))
		}
	}
	return reconcile.Finish(ctrl.Result{RequeueAfter: templatesAgain}, errs...)
}

func (r templateLabeller) label(ctx context.Context, policy *v1alpha1.RemediationPolicy, namespace string, reference v1alpha1.TemplateReference) error {
	template := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind}}
	err := r.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, template)
	// A step that needs the template reports these.
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil
	}
	if err == nil {
		err = reconcile.LabelForMove(ctx, r.Client, template)
	}
	if apierrors.IsForbidden(err) {
		r.Events.Eventf(policy, nil, corev1.EventTypeWarning, "TemplateNotLabelled", "Label",
			"clusterctl move would leave %s %s/%s behind, and the manager may not patch it: give it the label %s", reference.Kind, namespace, reference.Name, reconcile.MoveLabel)
		return nil
	}
	return errors.Wrapf(client.IgnoreNotFound(err), "labelling %s %s/%s for clusterctl move", reference.Kind, namespace, reference.Name)
}
