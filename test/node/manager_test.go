//go:build node

package node

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func runTheManagerAsAPod(u user) {
	shared.Manager.Kill()
	u.run("delete -n fleetwright-system lease/fleetwright-manager deployment/fleetwright-manager validatingwebhookconfiguration/fleetwright-validation")
	manifests := u.run("kustomize config/default")
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.HasPrefix(document, "apiVersion: cert-manager.io/") {
			u.issueCertificate(document)
		} else {
			u.apply("%s", document)
		}
	}
	// This is what cert-manager does for the annotation inject-ca-from.
	var webhooks admissionv1.ValidatingWebhookConfiguration
	u.must(u.hub.Get(u.ctx, client.ObjectKey{Name: "fleetwright-validation"}, &webhooks))
	for i := range webhooks.Webhooks {
		u.Expect(webhooks.Webhooks[i].ClientConfig.Service).NotTo(BeNil())
		webhooks.Webhooks[i].ClientConfig.CABundle = shared.CA()
	}
	u.must(u.hub.Update(u.ctx, &webhooks))

	u.run("rollout status -n fleetwright-system deployment/fleetwright-manager --timeout=3m")
	u.Expect(u.run("get namespace fleetwright-system --show-labels")).To(ContainSubstring("pod-security.kubernetes.io/enforce=restricted"))
	var pods corev1.PodList
	u.must(u.hub.List(u.ctx, &pods, client.InNamespace(v1alpha1.DefaultManagerNamespace)))
	u.Expect(pods.Items).To(HaveLen(2))
	u.Expect(pods.Items).To(HaveEach(And(
		HaveField("Spec.SecurityContext.RunAsNonRoot", HaveValue(BeTrue())),
		HaveField("Spec.Containers", HaveEach(HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeTrue())))),
		HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero()))),
	)))

	const exporter = "{apiVersion: fleetwright.dev/v1alpha1, kind: DCGMExporter, metadata: {name: dcgm, namespace: default}, spec: {clusterSelector: {matchLabels: {name: other}}, counters: '%s'}}"
	u.Eventually(func() error {
		return u.hub.ApplyManifest(u.ctx, fmt.Appendf(nil, exporter, "NOT_A_FIELD, gauge, help"))
	}).Should(MatchError(ContainSubstring("line 1: NOT_A_FIELD")), "only the webhook knows the fields")

	other, err := shared.StartWorkload(u.ctx, "other")
	u.must(err)
	u.addCluster("other", other)
	u.apply(exporter, "DCGM_FI_DEV_GPU_TEMP, gauge, help")
	u.Eventually(u.kubectl).WithArguments("get dcgmexporter/dcgm -o=wide").Should(ContainSubstring("ready in 1 of 1 clusters"))
	u.Expect(other.Kubectl(u.ctx, nil, "get", "daemonsets", "-A", "-o=name")).To(Equal("daemonset.apps/dcgm-exporter\n"))
	u.Expect(u.run("get -n fleetwright-system lease/fleetwright-manager -o=jsonpath={.spec.holderIdentity}")).To(HavePrefix("fleetwright-manager-"))
}

// issueCertificate stands in for cert-manager, for which the node has no image.
func (u user) issueCertificate(document string) {
	var certificate struct {
		metav1.PartialObjectMetadata
		Spec struct {
			SecretName string
			DNSNames   []string
		}
	}
	u.must(yaml.Unmarshal([]byte(document), &certificate))
	if certificate.Kind != "Certificate" {
		return
	}
	pair, err := shared.ServingCertificate(certificate.Spec.DNSNames...)
	u.must(err)
	u.must(u.hub.Create(u.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: certificate.Namespace, Name: certificate.Spec.SecretName},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
	}))
}
