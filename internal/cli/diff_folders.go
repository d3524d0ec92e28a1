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

// unreadFiles names all in the folders that can hide a change.
func (o *diffOptions) unreadFiles() []preview.Finding {
	earlier := o.walk(slices.Concat(o.from, o.pruneFrom))
	present := o.walk(o.files.paths)
	return slices.Concat(o.unreadFolders(), misnamedFiles(present), o.unbuiltKustomizations(earlier, present))
}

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

// walkedFolder is what one walk has found in a directory that a flag names.
type walkedFolder struct {
	root string
	// files are paths within root.
	files []string
}

// walk goes as deep as the flags say. A root that is a file has no files.
func (o *diffOptions) walk(roots []string) []walkedFolder {
	folders := make([]walkedFolder, len(roots))
	for i, root := range roots {
		folders[i].root = root
		// Reading the files has reported any error.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !entry.IsDir():
				folders[i].files = append(folders[i].files, path)
			case path != "." && !o.files.recursive:
				return fs.SkipDir
			}
			return nil
		})
	}
	return folders
}

// misnamedFiles names the files that are passed over only for the capitals in their extension.
func misnamedFiles(folders []walkedFolder) []preview.Finding {
	var findings []preview.Finding
	for _, folder := range folders {
		for _, path := range folder.files {
			name := filepath.Base(path)
			if !isManifestName(name) && isManifestName(strings.ToLower(name)) {
				findings = append(findings, preview.Finding{Message: filepath.Join(folder.root, path) + " was not read: write its extension in lower case"})
			}
		}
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
