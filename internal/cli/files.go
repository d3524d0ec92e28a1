package cli

import (
	"context"
	stderrors "errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// fileFlags name the files that a command reads.
type fileFlags struct {
	paths     []string
	recursive bool
}

func (f *fileFlags) addTo(command *cobra.Command) {
	command.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A file, a directory, a chart, or - for standard input; may be repeated")
	command.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Read subdirectories too")
}

// requireFlag marks a flag as required. The command must have the flag.
func requireFlag(command *cobra.Command, flag string) {
	_ = command.MarkFlagRequired(flag) // It fails only for a flag that does not exist.
}

// newFiles returns an empty set of files, which validates what is added as the hub would.
// namespace is for the objects that name no namespace.
func (p Program) newFiles(spokeImage, managerNamespace, namespace string) *preview.Files {
	specs := validation.Specs{Kinds: p.Kinds(spokeImage), ManagerNamespace: managerNamespace}
	return preview.NewFiles(specs, namespace)
}

// fileSet takes what the flags name.
type fileSet interface {
	Add(ctx context.Context, name string, text []byte) error
	AddChart(path string) error
	// AddFoundChart is for a chart that no flag has named.
	AddFoundChart(folder string)
}

// read adds the named files to a set. It reports the errors of all the files, and not only the first error.
func (f *fileFlags) read(ctx context.Context, stdin io.Reader, into fileSet) error {
	var errs []error
	for _, arg := range f.paths {
		if arg == "-" {
			errs = append(errs, readStream(ctx, "standard input", stdin, into))
			continue
		}

		paths, err := f.expand(arg)
		errs = append(errs, err)
		for _, path := range paths {
			switch {
			case filepath.Base(path) == chartFile:
				into.AddFoundChart(filepath.Dir(path))
			case isChart(path):
				errs = append(errs, into.AddChart(path))
			default:
				errs = append(errs, readFile(ctx, path, into))
			}
		}
	}
	return stderrors.Join(errs...)
}

// earlierFiles are the files before a change. An error in them does not end a diff, since the change may mend it.
type earlierFiles struct {
	*preview.Files
	leftOut []preview.Finding
}

func (e *earlierFiles) read(ctx context.Context, paths []string, recursive bool) error {
	if slices.Contains(paths, "-") {
		return errors.New("only -f can read standard input")
	}
	flags := fileFlags{paths: paths, recursive: recursive}
	return flags.read(ctx, nil, e)
}

func (e *earlierFiles) Add(ctx context.Context, name string, text []byte) error {
	e.leaveOut(e.Files.Add(ctx, name, text))
	return nil
}

func (e *earlierFiles) AddChart(path string) error {
	_, err := os.Stat(path)
	if err == nil {
		e.leaveOut(e.Files.AddChart(path))
	}
	return errors.WithStack(err)
}

func (e *earlierFiles) leaveOut(err error) {
	if err != nil {
		e.leftOut = append(e.leftOut, preview.Finding{Message: "Part of the earlier files is invalid, and is left out: " + err.Error()})
	}
}

func readFile(ctx context.Context, path string, into fileSet) error {
	text, err := readLimited(path)
	if err != nil {
		return err
	}
	return into.Add(ctx, path, text)
}

func readStream(ctx context.Context, name string, from io.Reader, into fileSet) error {
	text, err := readAllLimited(name, from)
	if err != nil {
		return err
	}
	return into.Add(ctx, name, text)
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user named the file.
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = file.Close() }()
	return readAllLimited(path, file)
}

func readAllLimited(name string, from io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(from, manifest.MaxBytes+1))
	if len(text) > manifest.MaxBytes {
		return nil, errors.Errorf("%s is larger than %d MiB: split it", name, manifest.MaxBytes>>20)
	}
	return text, errors.WithStack(err)
}
