package testenv

import (
	"context"
	"os"

	"github.com/pkg/errors"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// Installation is a controller whose manifests are applied, and which is ready to run outside a pod.
type Installation struct {
	Namespace string
	// WebhookPort is the loopback port at which the API server calls the controller's webhooks.
	WebhookPort string
	// Args are the flags in the controller's Deployment.
	Args []string
	// Config acts as the Deployment's ServiceAccount.
	Config *rest.Config
	// Kubeconfig is the path of a file with Config's address and credentials.
	Kubeconfig string
}

// Install applies a controller's shipped manifests, with its webhooks pointed at loopback and its
// Deployment scaled to zero. It leaves out cert-manager's objects.
func (a *APIServer) Install(ctx context.Context, name string, objects []*unstructured.Unstructured) (Installation, error) {
	webhookPort, err := a.env.ReservePort(ctx)
	if err != nil {
		return Installation{}, err
	}

	var deployment *appsv1.Deployment
	for _, object := range objects {
		if object.GroupVersionKind().Group == "cert-manager.io" {
			continue
		}
		typed, err := a.env.adaptToLoopback(object, webhookPort)
		if err != nil {
			return Installation{}, errors.Wrapf(err, "%s %s", object.GetKind(), object.GetName())
		}
		if found, ok := typed.(*appsv1.Deployment); ok {
			deployment = found
		}
		if err := a.ApplyObject(ctx, object); err != nil {
			return Installation{}, err
		}
	}
	if deployment == nil {
		return Installation{}, errors.Errorf("the manifests of %s have no Deployment", name)
	}

	pod := deployment.Spec.Template.Spec
	config, err := a.ConfigAs(ctx, deployment.Namespace, pod.ServiceAccountName)
	if err != nil {
		return Installation{}, err
	}
	installed := Installation{
		Namespace:   deployment.Namespace,
		WebhookPort: webhookPort,
		Args:        pod.Containers[0].Args,
		Config:      config,
		Kubeconfig:  a.env.Path("state", name+".kubeconfig"),
	}
	return installed, os.WriteFile(installed.Kubeconfig, Kubeconfig(config), 0o600)
}

// adaptToLoopback changes an object for a controller that runs outside a pod, and returns the object
// in its Go type. An unknown field is an error.
func (e *Env) adaptToLoopback(object *unstructured.Unstructured, webhookPort string) (runtime.Object, error) {
	typed, err := e.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true)
	if err != nil {
		return nil, err
	}

	urlOf := func(path *string) *string {
		return new("https://" + Loopback(webhookPort) + *path)
	}
	redirect := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: urlOf(config.Service.Path), CABundle: e.CA()}
	}
	switch typed := typed.(type) {
	case *appsv1.Deployment:
		typed.Spec.Replicas = new(int32(0))
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range typed.Webhooks {
			redirect(&typed.Webhooks[i].ClientConfig)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range typed.Webhooks {
			redirect(&typed.Webhooks[i].ClientConfig)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		conversion := typed.Spec.Conversion
		if conversion == nil || conversion.Webhook == nil {
			return typed, nil
		}
		config := conversion.Webhook.ClientConfig
		*config = apiextensionsv1.WebhookClientConfig{URL: urlOf(config.Service.Path), CABundle: e.CA()}
	default:
		return typed, nil
	}

	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return typed, err
}

// InstallCRDs applies only the CRDs of a manifest in bin/tools. Their controller does not run, so
// they get no conversion webhook.
func (a *APIServer) InstallCRDs(ctx context.Context, manifestName string) error {
	objects, err := a.env.ReadToolManifest(manifestName)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetKind() != crdKind {
			continue
		}
		unstructured.RemoveNestedField(object.Object, "spec", "conversion")
		if err := a.ApplyObject(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// ReadToolManifest returns the objects of a manifest in bin/tools.
func (e *Env) ReadToolManifest(name string) ([]*unstructured.Unstructured, error) {
	manifest, err := os.ReadFile(e.Tool(name))
	if err != nil {
		return nil, errors.Wrapf(err, "reading %s (make test installs it)", name)
	}
	return Decode(manifest)
}

// ConfigAs returns a config that acts as a ServiceAccount.
func (a *APIServer) ConfigAs(ctx context.Context, namespace, name string) (*rest.Config, error) {
	const year = int64(365 * 24 * 60 * 60)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(year)}}
	if err := a.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, err
	}

	config := rest.CopyConfig(a.Config)
	config.BearerToken = request.Status.Token
	return config, nil
}
