package download

import (
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
)

// maxCauseLength bounds how much of kustomize's error is reported. The cause is at its end.
const maxCauseLength = 400

var errRemoteReference = errors.New("the kustomization refers to a URL or to another repository: copy those files in, or make them a source of their own")

// build runs kustomize in a folder. kustomize can download a file from any field that names one, and
// run git. So the process first loses its default transport and its environment.
func (t tree) build(folder string) (*fetch.Content, error) {
	network := &noNetwork{}
	http.DefaultTransport = network
	os.Clearenv()

	files := newTreeFS(t)
	options := krusty.MakeDefaultOptions()
	// Nothing but the source's own files can be read, so a base may be anywhere among them.
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, path.Join(treeRoot, folder))
	switch {
	case network.wasAsked, err != nil && strings.Contains(err.Error(), "no 'git' program"):
		return nil, errRemoteReference
	case files.readErr != nil:
		return nil, files.readErr
	case err != nil:
		return nil, explainBuild(err, files.hasReadSecret)
	}

	text, err := resources.AsYaml()
	if err != nil {
		return nil, explainBuild(err, files.hasReadSecret)
	}
	content, err := parse(map[string][]byte{manifest.OnlyFile: text})
	if err != nil {
		return nil, err
	}
	// kustomize takes an emptied file without a word, so the revision must know which files had text.
	content.Keys = sets.List(files.filled)
	content.EmptyFiles = sets.List(files.empty)
	return content, nil
}

// noNetwork is an http.RoundTripper that sends nothing.
type noNetwork struct{ wasAsked bool }

func (n *noNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	n.wasAsked = true
	return nil, errRemoteReference
}

func explainBuild(err error, mayQuoteSecret bool) error {
	if mayQuoteSecret {
		return errors.New("kustomize fails. The cause is withheld because it could quote a Secret: run kustomize build to see it")
	}
	cause := []rune(strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), treeRoot+"/", "")), " "))
	if len(cause) > maxCauseLength {
		return errors.Errorf("kustomize fails: ...%s", string(cause[len(cause)-maxCauseLength:]))
	}
	return errors.Errorf("kustomize fails: %s", string(cause))
}
