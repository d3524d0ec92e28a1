// Package webhooks admits Fleetwright's own kinds, with the validation that CEL
// in the CRDs cannot do. No webhook changes an object, and none is called for a
// kind of Cluster API's.
package webhooks

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/pkg/errors"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// SetupWithManager serves the webhooks that config/webhook registers.
func SetupWithManager(mgr ctrl.Manager, kinds []addon.Kind, managerNamespace string) {
	server := mgr.GetWebhookServer()
	specs := validation.Specs{Kinds: kinds, ManagerNamespace: managerNamespace}
	server.Register("/validate-spec", &admission.Webhook{Handler: specValidator{specs}})
	server.Register("/guard-records", &admission.Webhook{Handler: recordGuard{client: mgr.GetClient(), managerNamespace: managerNamespace}})
}

// specValidator checks the kinds that users write.
type specValidator struct{ validation.Specs }

func (v specValidator) Handle(_ context.Context, request admission.Request) admission.Response {
	kind := request.Kind.Kind
	object := v.New(kind)
	if object == nil {
		return admission.Errored(http.StatusBadRequest, errors.Errorf("this manager does not know the kind %s: upgrade it", kind))
	}
	if err := json.Unmarshal(request.Object.Raw, object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	object.SetNamespace(request.Namespace)
	if errs := append(v.Check(kind, object), refuseDroppedNulls(request)...); len(errs) > 0 {
		invalid := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(kind).GroupKind(), request.Name, errs)
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &invalid.ErrStatus}}
	}
	return admission.Allowed("")
}
