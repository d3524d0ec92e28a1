package cli

import (
	"context"
	stderrors "errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

// fileFlags name the files that a command reads.
type fileFlags struct {
	paths     []string
	recursive bool
}

func (f *fileFlags) addTo(command *cobra.Command, required bool) {
	command.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A file, a directory, or - for standard input; may be repeated")
	command.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Read the directories within a directory too")
	if required {
		_ = command.MarkFlagRequired("filename") // It exists.
	}
}

// read reports the faults of all the files, and not only the first.
func (f *fileFlags) read(ctx context.Context, stdin io.Reader, into *preview.Files) error {
	var errs []error
	add := func(name string, from io.Reader) {
		text, err := io.ReadAll(io.LimitReader(from, manifest.MaxBytes+1))
		if err == nil && len(text) > manifest.MaxBytes {
			err = errors.Errorf("%s is larger than %d MiB: split it", name, manifest.MaxBytes>>20)
		} else if err == nil {
			err = into.Add(ctx, name, text)
		}
		errs = append(errs, err)
	}
	for _, root := range f.paths {
		if root == "-" {
			add("standard input", stdin)
			continue
		}
		paths, err := f.expand(root)
		errs = append(errs, err)
		for _, path := range paths {
			file, err := os.Open(path) //nolint:gosec // The user named it.
			if errs = append(errs, err); err == nil {
				add(path, file)
				_ = file.Close()
			}
		}
	}
	return stderrors.Join(errs...)
}

func (f *fileFlags) expand(root string) (paths []string, _ error) {
	if info, err := os.Stat(root); err != nil {
		return nil, errors.WithStack(err)
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && !f.recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) && !strings.HasPrefix(entry.Name(), "kustomization."):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	return paths, errors.Wrap(err, root)
}
