package release

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

// The linker ignores -X for a variable that does not exist, so only a built program can show a wrong name.
func TestTheLinkerSetsTheVersion(t *testing.T) {
	g := NewWithT(t)

	command := exec.CommandContext(t.Context(), "go", "run", "-ldflags=-X "+VersionVariable+"=v1.2.3", "./testdata/printversion")
	out, err := command.CombinedOutput()

	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	g.Expect(string(out)).To(ContainSubstring("v1.2.3"))
}
