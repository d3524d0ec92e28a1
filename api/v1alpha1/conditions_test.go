package v1alpha1

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheManualExplainsEveryReason(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("conditions.go")
	g.Expect(err).NotTo(HaveOccurred())
	manual, err := os.ReadFile("../../docs/reference/conditions.md")
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`Reason += "(\w+)"`).FindAllSubmatch(source, -1)
	g.Expect(reasons).NotTo(BeEmpty())
	for _, reason := range reasons {
		g.Expect(string(manual)).To(ContainSubstring("`" + string(reason[1]) + "`"))
	}
}
