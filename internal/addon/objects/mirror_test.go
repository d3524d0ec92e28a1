package objects

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestTheLongestMirrorWins(t *testing.T) {
	const digest = "@sha256:0000000000000000000000000000000000000000000000000000000000000000"
	mirrors := []v1alpha1.ImageMirror{
		{From: "nvcr.io/nvidia/", To: "m.example.com/nv/"}, {From: "nvcr.io", To: "m.example.com/nvcr"}, {From: "docker.io", To: "m.example.com:5000"},
	}
	for image, want := range map[string]string{
		"nvcr.io/nvidia/k8s/dcgm:1":   "m.example.com/nv/k8s/dcgm:1",
		"nvcr.io/nvidia-other/a":      "m.example.com/nvcr/nvidia-other/a",
		"busybox:1" + digest:          "m.example.com:5000/library/busybox:1" + digest,
		"nvcr.io.example.com/a/b:1.0": "nvcr.io.example.com/a/b:1.0",
	} {
		NewWithT(t).Expect(Mirrored(image, mirrors)).To(Equal(want))
	}
	NewWithT(t).Expect(Mirrored("quay.io/a/b:1", append(mirrors, v1alpha1.ImageMirror{From: "*", To: "all.example.com"}))).To(Equal("all.example.com/a/b:1"))
}
