package install

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestObjectsApplyTheOptionsToTheManager(t *testing.T) {
	g := NewWithT(t)
	objects, err := Objects(Options{Namespace: "platform", Image: "manager:1", SpokeImage: "spoke:1", Flags: []string{"--extra"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].GetKind()).To(Equal("Namespace"))
	g.Expect(objects[1].GetKind()).To(Equal("CustomResourceDefinition"))

	var deployment appsv1.Deployment
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment)).To(Succeed())
		}
	}
	g.Expect(deployment.Name).To(Equal(ManagerName))
	g.Expect(deployment.Namespace).To(Equal("platform"))
	g.Expect(SpokeImageOf(&deployment)).To(Equal("spoke:1"))

	manager := deployment.Spec.Template.Spec.Containers[0]
	g.Expect(manager.Image).To(Equal("manager:1"))
	g.Expect(manager.Args).To(ContainElement("--extra"))
}

func TestSpokeImageOf(t *testing.T) {
	tests := []struct {
		name string
		args []string
		want string
	}{
		{name: "one argument", args: []string{"--spoke-image=a"}, want: "a"},
		{name: "two arguments", args: []string{"--spoke-image", "a"}, want: "a"},
		{name: "the last value counts", args: []string{"--spoke-image=a", "--spoke-image", "b"}, want: "b"},
		{name: "no value", args: []string{"--spoke-image"}, want: ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var deployment appsv1.Deployment
			deployment.Spec.Template.Spec.Containers = []corev1.Container{{Args: tt.args}}
			NewWithT(t).Expect(SpokeImageOf(&deployment)).To(Equal(tt.want))
		})
	}
}
