package cli

// This file says when a subfolder or a file that diff does not read can hide a change.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

// unreadFolders names the subfolders with manifests that no flag has named.
func (o *diffOptions) unreadFolders() []preview.Finding {
	if o.hasChosenDepth {
		return nil
	}
	roots := slices.Concat(o.files.paths, o.from, o.pruneFrom)
	read := sets.New[string]()
	for _, root := range roots {
		paths, _ := o.files.expand(root) // Reading the files has reported any error.
		for _, path := range paths {
			read.Insert(identityOf(path))
		}
	}

	unread := sets.New[string]()
	everything := fileFlags{recursive: true}
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return root == "-" }) {
		paths, err := everything.expand(root)
		if err != nil {
			unread.Insert(root)
		}
		for _, path := range paths {
			if !read.Has(identityOf(path)) {
				inRoot, _ := filepath.Rel(root, path) // The path begins with the root.
				folder, _, _ := strings.Cut(inRoot, string(filepath.Separator))
				unread.Insert(filepath.Join(root, folder))
			}
		}
	}

	var findings []preview.Finding
	for _, folder := range sets.List(unread) {
		findings = append(findings, preview.Finding{Message: folder + " has manifests that were not read: add -R, or --recursive=false if they are not applied"})
	}
	return findings
}

// misnamedFiles names the files that are passed over only for the capitals in their extension.
func (o *diffOptions) misnamedFiles() []preview.Finding {
	var findings []preview.Finding
	for _, root := range o.files.paths {
		// Reading the files has reported any error.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != "." && !o.files.recursive:
				return fs.SkipDir
			case !entry.IsDir() && !isManifestName(entry.Name()) && isManifestName(strings.ToLower(entry.Name())):
				findings = append(findings, preview.Finding{Message: filepath.Join(root, path) + " was not read: write its extension in lower case"})
			}
			return nil
		})
	}
	return findings
}

// identityOf is the same for each way to name a file or a chart.
func identityOf(path string) string {
	if filepath.Base(path) == chartFile {
		path = filepath.Dir(path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return absolute
}
