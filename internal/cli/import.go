package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/importer"
)

type importFlags struct {
	files            fileFlags
	namespace        string
	clusterSelector  string
	clusterNamespace string
}

func (p Program) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import -f FILE",
		Short: "Turn another tool's add-ons into Fleetwright's, offline",
		Long: "Print an add-on for each HelmChartProxy, ClusterResourceSet and Flux HelmRelease in the files. It reads no kubeconfig.\n" +
			"Standard error names each field that is not carried. An add-on that would be wrong is left out, and the exit code is then 1.",
		Example: "  kubectl get helmchartproxies,helmreleaseproxies,clusters -o yaml | fleetwright import -f - > addons.yaml",
		Args:    cobra.NoArgs,
	}

	var flags importFlags
	flags.files.addTo(command)
	command.Flags().Lookup("filename").Usage = "A file, a directory, or - for standard input; may be repeated"
	requireFlag(command, "filename")
	command.Flags().StringVarP(&flags.namespace, "namespace", "n", metav1.NamespaceDefault, "The namespace for objects that do not name one")
	command.Flags().StringVar(&flags.clusterSelector, "cluster-selector", "",
		"The Clusters for each HelmRelease that names no Cluster's kubeconfig, such as env=prod")
	command.Flags().StringVar(&flags.clusterNamespace, "cluster-namespace", "", "The namespace of those Clusters; the default is the HelmRelease's")

	out := p.newPrinter(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return p.runImport(command.Context(), out, &flags)
	}
	return command
}

func (p Program) runImport(ctx context.Context, out *printer, flags *importFlags) error {
	if err := out.checkFormat(); err != nil {
		return err
	}
	options := importer.Options{
		ClusterNamespace: flags.clusterNamespace,
		Admit:            p.newFiles(placeholderSpokeImage, v1alpha1.DefaultManagerNamespace, flags.namespace).Add,
	}
	if strings.TrimSpace(flags.clusterSelector) != "" {
		selector, err := importer.ParseSelector(flags.clusterSelector)
		if err != nil {
			return errors.Wrap(err, "--cluster-selector")
		}
		options.ClusterSelector = selector
	}

	files := importer.NewFiles(flags.namespace)
	if err := flags.files.read(ctx, p.In, importFiles{files: files, out: out}); err != nil {
		return err
	}
	outcomes, err := files.Convert(ctx, options)
	if err != nil {
		return err
	}

	var objects []*unstructured.Unstructured
	for _, outcome := range outcomes {
		out.printImportNotes(outcome)
		if outcome.Object != nil {
			objects = append(objects, outcome.Object)
		}
	}
	if unused := files.Unused(); len(unused) > 0 {
		out.warn("objects of these kinds were not converted: %s", strings.Join(unused, ", "))
	}
	if err := out.printObjects(objects); err != nil {
		return err
	}
	if leftOut := len(outcomes) - len(objects); leftOut > 0 {
		return errors.Errorf("%d of %d left out: correct the errors in a copy of the input, and import that", leftOut, len(outcomes))
	}
	return nil
}

// importFiles is the fileSet of import.
type importFiles struct {
	files *importer.Files
	out   *printer
}

func (f importFiles) Add(_ context.Context, name string, text []byte) error {
	return f.files.Add(name, text)
}

// AddChart passes over a chart, which a Flux repository may keep beside its HelmReleases.
func (f importFiles) AddChart(path string) error {
	f.AddFoundChart(path)
	return nil
}

func (f importFiles) AddFoundChart(folder string) {
	f.out.warn("%s is a chart, and was not read", folder)
}

// printImportNotes writes to standard error what became of one object.
func (p *printer) printImportNotes(outcome importer.Outcome) {
	result := "left out"
	if outcome.Object != nil {
		result = "imported as a " + outcome.Object.GetKind()
	}
	_, _ = fmt.Fprintln(p.stderr, sanitize(outcome.From+": "+result))

	for _, note := range outcome.Notes {
		level := "warning"
		if note.IsError {
			level = "error"
		}
		_, _ = fmt.Fprintln(p.stderr, sanitize(fmt.Sprintf("  %s: %s: %s", level, note.Field, note.Text)))
	}
}
