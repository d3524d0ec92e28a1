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
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

// ExternalRequest is one that may or may not exist. By contract, it has the Machine's name.
type ExternalRequest struct {
	client.ObjectKey
	Template v1alpha1.TemplateReference
}

func (r ExternalRequest) empty() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(r.Template.APIVersion)
	object.SetKind(strings.TrimSuffix(r.Template.Kind, clusterv1.TemplateSuffix))
	return object
}

// Build reads the template, and returns the object to create.
func (r ExternalRequest) Build(ctx context.Context, live client.Reader, cluster string, owner metav1.OwnerReference) (*unstructured.Unstructured, error) {
	if !diagnosis.IsRemediationTemplate(r.Template) {
		return nil, errors.Errorf("%s is not a kind of remediation template", r.Template.Kind)
	}
	reference := &corev1.ObjectReference{APIVersion: r.Template.APIVersion, Kind: r.Template.Kind, Namespace: r.Namespace, Name: r.Template.Name}
	template, err := external.Get(ctx, live, reference)
	if err != nil {
		return nil, errors.Wrap(errors.Cause(err), "reading the remediation template")
	}
	request, err := external.GenerateTemplate(&external.GenerateTemplateInput{
		Template: template, TemplateRef: reference, Namespace: r.Namespace, Name: r.Name, ClusterName: cluster, OwnerRef: &owner,
	})
	if err != nil {
		return nil, err
	}
	request.SetGroupVersionKind(r.empty().GroupVersionKind())
	return request, nil
}

// Find returns the request, or nil.
func (r ExternalRequest) Find(ctx context.Context, live client.Reader) (*unstructured.Unstructured, error) {
	request := r.empty()
	err := live.Get(ctx, r.ObjectKey, request)
	// With no right to the kind, we cannot have made a request of it.
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	return request, errors.Wrapf(err, "reading %s %s", r.empty().GetKind(), r.Name)
}

// Delete tells the remediator to stop. It leaves an object that was made in another way.
func (r ExternalRequest) Delete(ctx context.Context, hub client.Client, live client.Reader) error {
	request, err := r.Find(ctx, live)
	if err != nil || request == nil {
		return err
	}
	if _, cloned := request.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]; !cloned || metav1.GetControllerOfNoCopy(request) != nil {
		return nil
	}
	return errors.Wrapf(client.IgnoreNotFound(hub.Delete(ctx, request)), "deleting %s %s", request.GetKind(), r.Name)
}
