package download

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	gitclient "github.com/go-git/go-git/v5/plumbing/transport/client"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
)

// peeledSuffix marks the entry that gives the commit of an annotated tag.
const peeledSuffix = "^{}"

// gitRepository is the server of a Git source. One commit of it is fetched into memory.
type gitRepository struct {
	source  v1alpha1.Source
	storage *memory.Storage
	remote  *git.Remote
	auth    transport.AuthMethod
	proxy   transport.ProxyOptions

	// commits has the commit of each reference that the server lists.
	commits map[plumbing.ReferenceName]string
	// defaultBranch is what the server's HEAD points to, or "".
	defaultBranch plumbing.ReferenceName
}

func newGitRepository(request fetch.Request, link *link) (server, error) {
	// Azure DevOps needs multi_ack, which the library can do only for a first fetch. Here every fetch is one.
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}

	r := &gitRepository{source: request.Source, storage: memory.NewStorage()}
	r.remote = git.NewRemote(r.storage, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{r.source.URL}})
	if strings.HasPrefix(r.source.URL, "ssh://") {
		return r, r.useSSH(credentialsOf(request), link)
	}
	return r, r.useHTTP(credentialsOf(request), link)
}

func (r *gitRepository) useHTTP(secret credentials, link *link) error {
	client, err := link.httpClient(&r.source, strings.HasPrefix(r.source.URL, "https://"))
	if err != nil {
		return err
	}
	for _, scheme := range []string{"https", "http"} {
		gitclient.InstallProtocol(scheme, githttp.NewClient(client))
	}

	found, err := secret.login()
	switch {
	case found.token != "":
		r.auth = &githttp.TokenAuth{Token: found.token}
	case found.username != "":
		r.auth = &githttp.BasicAuth{Username: found.username, Password: found.password}
	}
	return err
}

func (r *gitRepository) resolve(ctx context.Context) (revision.Origin, error) {
	if err := r.list(ctx); err != nil {
		return revision.Origin{}, err
	}
	ref := r.source.Ref
	if ref.Commit != "" && ref.Tag == "" {
		return revision.Origin{Digest: ref.Commit}, nil
	}

	name, err := r.chooseReference()
	if err != nil {
		return revision.Origin{}, err
	}
	commit, exists := r.commits[name]
	if !exists && name.IsBranch() && r.defaultBranch != "" {
		return revision.Origin{}, unavailable("it has no %s. Its default branch is %.255s", name, r.defaultBranch.Short())
	}
	if !exists {
		return revision.Origin{}, unavailable("it has no %s", name)
	}
	if ref.Commit != "" && ref.Commit != commit {
		return revision.Origin{}, unverified("its tag %s points to %s, and not to the commit that the spec names", ref.Tag, commit)
	}
	return revision.Origin{Version: name.Short(), Digest: commit}, nil
}

func (r *gitRepository) list(ctx context.Context) error {
	references, err := r.remote.ListContext(ctx, &git.ListOptions{Auth: r.auth, ProxyOptions: r.proxy, PeelingOption: git.AppendPeeled})
	if err != nil {
		return explainGit(err)
	}

	r.commits = map[plumbing.ReferenceName]string{}
	for _, reference := range references {
		plainName, isPeeled := strings.CutSuffix(reference.Name().String(), peeledSuffix)
		name := plumbing.ReferenceName(plainName)
		switch {
		case reference.Type() == plumbing.SymbolicReference && name == plumbing.HEAD:
			r.defaultBranch = reference.Target()
		case isPeeled || r.commits[name] == "":
			r.commits[name] = reference.Hash().String()
		}
	}
	return nil
}

func (r *gitRepository) chooseReference() (plumbing.ReferenceName, error) {
	ref := r.source.Ref
	switch {
	case ref.Branch != "":
		return plumbing.NewBranchReferenceName(ref.Branch), nil
	case ref.Tag != "":
		return plumbing.NewTagReferenceName(ref.Tag), nil
	case ref.Version != "":
		tag, err := highestInRange(r.tags(), ref.Version)
		return plumbing.NewTagReferenceName(tag), err
	case r.defaultBranch == "":
		return "", unavailable("it has no default branch: set ref")
	}
	return r.defaultBranch, nil
}

func (r *gitRepository) tags() []string {
	var tags []string
	for name := range r.commits {
		if name.IsTag() {
			tags = append(tags, name.Short())
		}
	}
	return tags
}

func (r *gitRepository) content(ctx context.Context, origin revision.Origin) (*fetch.Content, error) {
	err := r.remote.FetchContext(ctx, &git.FetchOptions{
		RefSpecs:     []config.RefSpec{config.RefSpec(r.nameToFetch(origin.Digest) + ":refs/fetched")},
		Depth:        1,
		Tags:         git.NoTags,
		Auth:         r.auth,
		ProxyOptions: r.proxy,
	})
	if err != nil {
		return nil, explainGit(err)
	}

	commit, err := object.GetCommit(r.storage, plumbing.NewHash(origin.Digest))
	if err != nil {
		return nil, unavailable("it did not send commit %s, as happens when a push comes during the download", origin.Digest)
	}
	files := tree{}
	if err := r.addFolder(files, "", commit.TreeHash); err != nil {
		return nil, err
	}
	return files.contentAt(r.source.Path, origin)
}

// nameToFetch prefers a branch or a tag, since not every server gives out a commit by its hash.
func (r *gitRepository) nameToFetch(commit string) string {
	for name, target := range r.commits {
		if target == commit && (name.IsBranch() || name.IsTag()) {
			return name.String()
		}
	}
	return commit
}

// addFolder adds all that is in and below a folder. The library's walker would take a missing folder for the end.
func (r *gitRepository) addFolder(files tree, location string, hash plumbing.Hash) error {
	folder, err := object.GetTree(r.storage, hash)
	if err != nil {
		return errors.WithStack(err)
	}
	for _, entry := range folder.Entries {
		name := path.Join(location, entry.Name)
		switch entry.Mode {
		case filemode.Dir:
			if err := r.addFolder(files, name, entry.Hash); err != nil {
				return err
			}
		case filemode.Symlink:
			files[name] = file{unreadable: symbolicLink}
		case filemode.Submodule:
			files[name] = file{unreadable: submodule}
		default:
			files[name] = file{read: func() ([]byte, error) { return r.readBlob(entry.Hash) }}
		}
	}
	return nil
}

func (r *gitRepository) readBlob(hash plumbing.Hash) ([]byte, error) {
	blob, err := object.GetBlob(r.storage, hash)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = reader.Close() }()
	return io.ReadAll(reader)
}

// explainGit has words for the faults of Git itself. The link explains the others.
func explainGit(err error) error {
	switch {
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return unavailable("the repository is empty")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return unavailable("it has no such repository: check the url, and that a private source has secretRef")
	case errors.Is(err, git.ErrExactSHA1NotSupported):
		return unavailable("it gives out only commits that a branch or a tag points to: tag the commit")
	case strings.Contains(err.Error(), "not our ref"):
		return unavailable("it has no such commit")
	case strings.Contains(err.Error(), "ssh: unable to authenticate"):
		return unavailable("it refuses the SSH key in secretRef")
	}
	return errors.WithStack(err)
}
