package download

import (
	"path"
	"regexp"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// treeRoot is where kustomize finds the tree. A path that leaves it leads to nothing.
const treeRoot = "/source"

var (
	// secretMark finds the files whose text must not be quoted.
	secretMark = regexp.MustCompile(`secretGenerator|kind"?\s*:\s*["']?Secret`)
	// lineWithContent finds a line of YAML that has a key or a value.
	lineWithContent = regexp.MustCompile(`(?m)^[^#\n]*\w`)
)

// treeFS shows a tree to kustomize, and notes what it reads. kustomize's own file system in memory
// refuses names such as ha-1.21+, so it only stands behind the methods that a build does not call.
type treeFS struct {
	filesys.FileSystem
	tree tree
	// folders are absolute paths.
	folders sets.Set[string]

	// filled and empty are the YAML and JSON files that have been read.
	filled, empty sets.Set[string]
	// hasReadSecret is true once a file may have defined a Secret.
	hasReadSecret bool
	// readErr is why a file that exists could not be read.
	readErr error
}

func newTreeFS(t tree) *treeFS {
	files := &treeFS{
		FileSystem: filesys.MakeFsInMemory(),
		tree:       t,
		folders:    sets.New("/"),
		filled:     sets.New[string](),
		empty:      sets.New[string](),
	}
	for name := range t {
		for folder := path.Dir(path.Join(treeRoot, name)); !files.folders.Has(folder); folder = path.Dir(folder) {
			files.folders.Insert(folder)
		}
	}
	return files
}

// find returns the name in the tree of the file at a location.
func (f *treeFS) find(location string) (name string, exists bool) {
	name, isInTree := strings.CutPrefix(path.Clean(location), treeRoot+"/")
	_, isFile := f.tree[name]
	return name, isInTree && isFile
}

func (f *treeFS) IsDir(location string) bool { return f.folders.Has(path.Clean(location)) }

func (f *treeFS) Exists(location string) bool {
	_, isFile := f.find(location)
	return isFile || f.IsDir(location)
}

func (f *treeFS) CleanedAbs(location string) (folder filesys.ConfirmedDir, file string, err error) {
	location = path.Clean(location)
	switch {
	case f.IsDir(location):
		return filesys.ConfirmedDir(location), "", nil
	case f.Exists(location):
		return filesys.ConfirmedDir(path.Dir(location)), path.Base(location), nil
	}
	return "", "", errors.Errorf("%s does not exist", location)
}

func (f *treeFS) ReadFile(location string) ([]byte, error) {
	name, exists := f.find(location)
	if !exists {
		return nil, errors.Errorf("there is no file %s", location)
	}
	content, err := f.tree.read(name)
	if err != nil {
		f.readErr = err
		return nil, err
	}

	f.hasReadSecret = f.hasReadSecret || secretMark.Match(content)
	switch {
	case !isManifestName(name):
	case lineWithContent.Match(content):
		f.filled.Insert(name)
	default:
		f.empty.Insert(name)
	}
	return content, nil
}
