package capi

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

// ExternalRequest names an external remediation request, which need not exist.
type ExternalRequest struct {
	// Key has the Machine's namespace and name, as Cluster API's contract demands.
	Key      client.ObjectKey
	Template v1alpha1.TemplateReference
}

func (r ExternalRequest) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.Template.APIVersion, strings.TrimSuffix(r.Template.Kind, clusterv1.TemplateSuffix))
}

// Build reads the template, and returns the object to create.
func (r ExternalRequest) Build(ctx context.Context, live client.Reader, clusterName string, owner metav1.OwnerReference) (*unstructured.Unstructured, error) {
	if !diagnosis.IsRemediationTemplate(r.Template) {
		return nil, errors.Errorf("%s is not a kind of remediation template", r.Template.Kind)
	}
	reference := &corev1.ObjectReference{
		APIVersion: r.Template.APIVersion,
		Kind:       r.Template.Kind,
		Namespace:  r.Key.Namespace,
		Name:       r.Template.Name,
	}
	template, err := external.Get(ctx, live, reference)
	if err != nil {
		return nil, errors.Wrap(errors.Cause(err), "reading the remediation template")
	}

	request, err := external.GenerateTemplate(&external.GenerateTemplateInput{
		Template:    template,
		TemplateRef: reference,
		Namespace:   r.Key.Namespace,
		Name:        r.Key.Name,
		ClusterName: clusterName,
		OwnerRef:    &owner,
	})
	if err != nil {
		return nil, err
	}
	request.SetGroupVersionKind(r.kind())
	return request, nil
}

// Find returns the request, or nil if it does not exist.
func (r ExternalRequest) Find(ctx context.Context, live client.Reader) (*unstructured.Unstructured, error) {
	request := &unstructured.Unstructured{}
	request.SetGroupVersionKind(r.kind())
	err := live.Get(ctx, r.Key, request)
	// With no right to the kind, Fleetwright cannot have made a request of that kind.
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	return request, errors.Wrapf(err, "reading %s %s", r.kind().Kind, r.Key.Name)
}

// Delete deletes the request, which tells the remediator to stop. It leaves an object
// that was not made from a template, or that a controller owns.
func (r ExternalRequest) Delete(ctx context.Context, hub client.Client, live client.Reader) error {
	request, err := r.Find(ctx, live)
	if err != nil || request == nil {
		return err
	}
	_, isFromTemplate := request.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]
	hasController := metav1.GetControllerOfNoCopy(request) != nil
	if !isFromTemplate || hasController {
		return nil
	}

	err = hub.Delete(ctx, request)
	return errors.Wrapf(client.IgnoreNotFound(err), "deleting %s %s", request.GetKind(), r.Key.Name)
}
