package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/pkg/errors"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// recordGuard keeps the kinds that Fleetwright writes from tenants, who have
// every right in their own namespace. Whoever writes such an object must have the same right in
// the manager's namespace, as the garbage collector and the namespace
// controller do.
type recordGuard struct {
	client           client.Client
	managerNamespace string
}

// isAnswer reports whether a request only approves, advances or releases an incident, which is for the cluster's owner to do.
func isAnswer(request admission.Request) bool {
	if request.Kind.Kind != "Remediation" || request.Operation != admissionv1.Update {
		return false
	}
	var before, after v1alpha1.Remediation
	if err := json.Unmarshal(request.OldObject.Raw, &before); err != nil {
		return false
	}
	if err := json.Unmarshal(request.Object.Raw, &after); err != nil {
		return false
	}
	for _, incident := range []*v1alpha1.Remediation{&before, &after} {
		incident.ManagedFields = nil
		delete(incident.Annotations, v1alpha1.ApproveAnnotation)
		delete(incident.Annotations, v1alpha1.NextAnnotation)
		delete(incident.Annotations, v1alpha1.ReleaseAnnotation)
	}
	return equality.Semantic.DeepEqual(before, after)
}

func (g recordGuard) Handle(ctx context.Context, request admission.Request) admission.Response {
	if isAnswer(request) {
		return admission.Allowed("")
	}
	user := request.UserInfo
	verb := strings.ToLower(string(request.Operation))
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   user.Username,
		UID:    user.UID,
		Groups: user.Groups,
		Extra:  map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: g.managerNamespace,
			Verb:      verb,
			Group:     request.Resource.Group,
			Resource:  request.Resource.Resource,
		},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := g.client.Create(ctx, review); err != nil {
		return admission.Errored(http.StatusInternalServerError, errors.Wrap(err, "checking the user's rights"))
	}
	if !review.Status.Allowed {
		return admission.Denied(fmt.Sprintf("Fleetwright writes %s itself: to %s one takes that right in namespace %s too. Change the add-on or the policy instead",
			request.Resource.Resource, verb, g.managerNamespace))
	}
	return admission.Allowed("")
}
