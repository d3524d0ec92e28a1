package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/internal/addon/kinds"
)

func TestExitCodesAndErrors(t *testing.T) {
	// No test may read the user's kubeconfig.
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	tests := []struct {
		name       string
		args       string
		wantCode   int
		wantOutput string
	}{
		{name: "a parent command prints its help", args: "fleetwright repair", wantOutput: "unquarantine"},
		{name: "a mistyped subcommand fails", args: "fleetwright repair lst", wantCode: 1, wantOutput: `unknown command "lst"`},
		{name: "an unknown flag points to the help", args: "fleetwright status --no", wantCode: 1, wantOutput: "See 'fleetwright status --help'"},
		{name: "an unknown format fails", args: "fleetwright status -o wide", wantCode: 1, wantOutput: "use json or yaml"},
		{name: "a missing kubeconfig is named", args: "fleetwright status", wantCode: 1, wantOutput: "there is no kubeconfig"},
		{name: "diff exits with 2 after an error", args: "fleetwright diff -f -", wantCode: 2, wantOutput: "there is no kubeconfig"},
		{name: "manifests needs both images", args: "fleetwright manifests --image a:1", wantCode: 1, wantOutput: "--spoke-image are required"},
		{name: "manifests works offline", args: "fleetwright manifests --image a:1 --spoke-image b:1", wantOutput: "--spoke-image=b:1"},
		{name: "a kubectl plugin calls itself so", args: "/bin/kubectl-fleetwright --help", wantOutput: "kubectl fleetwright [command]"},
		{name: "diff completes its own format", args: "fleetwright __complete diff -o m", wantOutput: "markdown"},
		{name: "kubectl can complete arguments", args: "kubectl_complete-fleetwright unfr", wantOutput: "unfreeze"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			var output bytes.Buffer
			program := Program{Kinds: kinds.All, Manager: &cobra.Command{Use: "manager"}, In: strings.NewReader(""), Out: &output, Err: &output}

			g.Expect(program.Run(t.Context(), strings.Fields(tt.args))).To(Equal(tt.wantCode))
			g.Expect(output.String()).To(ContainSubstring(tt.wantOutput))
		})
	}
}

func TestATableIsAlignedWhateverItsCellsHold(t *testing.T) {
	var output bytes.Buffer
	out := &printer{stdout: &output, useColours: true}
	rows := newTable("NAME", "STATE")
	rows.addRow(cell{text: "red", colour: red}, cell{})
	rows.addRow(cell{text: "a\n\tbé"}, cell{text: "\x1b[2J"})

	out.printTable(rows)
	NewWithT(t).Expect(strings.Split(output.String(), "\n")).To(Equal([]string{
		"NAME   STATE",
		"\x1b[31mred\x1b[0m    -",
		"a bé   \uFFFD[2J",
		"",
	}))
}

func TestADirectoryExpandsToItsManifests(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.Mkdir("sub", 0o700)).To(Succeed())
	for _, name := range []string{"a.yaml", "b.json", "README.md", "kustomization.yaml", "sub/c.yml"} {
		g.Expect(os.WriteFile(name, nil, 0o600)).To(Succeed())
	}

	var flags fileFlags
	g.Expect(flags.expand(".")).To(ConsistOf("a.yaml", "b.json"))
	g.Expect(flags.expand("README.md")).To(ConsistOf("README.md"), "a file that is named is read, whatever its name")

	flags.recursive = true
	g.Expect(flags.expand(".")).To(ConsistOf("a.yaml", "b.json", "sub/c.yml"))
}
