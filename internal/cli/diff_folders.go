package cli

// This file says when a subfolder that diff does not read can hide a change.

import (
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
