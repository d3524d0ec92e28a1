package sources_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

type gitRef = v1alpha1.GitReference

func fromGit(git *sources.Git, ref gitRef, path string) fetch.Request {
	return fetch.Request{Source: v1alpha1.Source{Kind: v1alpha1.SourceGit, URL: git.Address, CABundle: git.CABundle(), Ref: ref, Path: path}}
}

func valueOfA(value string) sources.Files { return sources.Files{"a.yaml": configMap("a", value)} }

func TestEachKindOfRefFindsItsCommit(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	c.expectFailure(fromGit(git, gitRef{}, ""), v1alpha1.SourceUnavailableReason, "empty")

	untagged := git.Commit(valueOfA("untagged"))
	first := git.Release("v1.9.0", valueOfA("1.9"))
	git.Release("v1.10.0", valueOfA("1.10"))
	git.Release("v1.11.0-rc.1", valueOfA("candidate"))
	git.Release("v2.0.0", valueOfA("2.0"))
	git.Run("tag", "20261231", first)
	git.Run("branch", "v2.0.0", first)
	git.Commit(valueOfA("tip"))

	for ref, value := range map[gitRef]string{
		{}:                             "tip",
		{Branch: "v2.0.0"}:             "1.9",
		{Tag: "v2.0.0"}:                "2.0",
		{Tag: "20261231"}:              "1.9",
		{Version: "1.x"}:               "1.10",
		{Version: ">=1"}:               "2.0",
		{Commit: first}:                "1.9",
		{Commit: first, Tag: "v1.9.0"}: "1.9",
	} {
		c.Expect(c.values(fromGit(git, ref, ""))).To(ConsistOf("a="+value), "%+v", ref)
	}
	c.Expect(c.get(fromGit(git, gitRef{Tag: "v1.9.0"}, "")).Origin).To(And(HaveField("Version", "v1.9.0"), HaveField("Digest", first)))

	c.expectFailure(fromGit(git, gitRef{Branch: "gone"}, ""), v1alpha1.SourceUnavailableReason, "refs/heads/gone")
	c.expectFailure(fromGit(git, gitRef{Version: "3.x"}, ""), v1alpha1.SourceUnavailableReason, "range 3.x")
	c.expectFailure(fromGit(git, gitRef{Commit: first, Tag: "v2.0.0"}, ""), v1alpha1.SourceUnverifiedReason, "tag v2.0.0 points to")

	c.expectFailure(fromGit(git, gitRef{Commit: untagged}, ""), v1alpha1.SourceUnavailableReason, "tag the commit")
	git.Run("config", "uploadpack.allowReachableSHA1InWant", "true")
	c.Expect(c.values(fromGit(git, gitRef{Commit: untagged}, ""))).To(ConsistOf("a=untagged"))
}

func TestAnUnchangedRepositoryIsOnlyListed(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	git.Commit(valueOfA("1"))
	request := fromGit(git, gitRef{}, "")
	first := c.get(request)

	git.TakeRequests()
	c.Expect(c.get(after(first, request))).To(Equal(fetch.Result{Origin: first.Origin}))
	c.Expect(git.TakeRequests()).To(ConsistOf("GET /platform/info/refs"))

	git.Commit(sources.Files{"README.md": "Words.", "a.yaml": "# A comment.\n" + configMap("a", "1")})
	second := c.get(after(first, request))
	c.Expect(second.Origin.Digest).NotTo(Equal(first.Origin.Digest))
	c.Expect(second.Origin.IsSameContent(first.Origin)).To(BeTrue())
}

func TestAGitReleaseThatMovesOrVanishesIsRefused(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	git.Release("v1.0.0", valueOfA("1.0"))
	git.Release("v1.1.0", valueOfA("1.1"))
	git.Run("tag", "stable")
	ranged := fromGit(git, gitRef{Version: "1.x"}, "")
	floating := fromGit(git, gitRef{Tag: "stable"}, "")
	storedRanged := c.get(ranged)
	storedFloating := c.get(floating)

	moved := git.Release("v1.1.0", valueOfA("swapped"))
	git.Run("tag", "--force", "stable")
	c.expectFailure(after(storedRanged, ranged), v1alpha1.SourceChangedReason, "v1.1.0 has moved", moved)
	c.Expect(c.values(after(storedFloating, floating))).To(ConsistOf("a=swapped"), "a tag that is no release is followed")

	git.Run("tag", "--delete", "v1.1.0")
	c.expectFailure(after(storedRanged, ranged), v1alpha1.SourceChangedReason, "v1.1.0 is gone")
	git.Release("v1.1.1", valueOfA("mended"))
	c.Expect(c.values(after(storedRanged, ranged))).To(ConsistOf("a=mended"))
}

func TestAGitServersFaultsAreNamed(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	git.Commit(valueOfA("1"))
	request := fromGit(git, gitRef{}, "")

	git.SetFault(sources.Refuse(http.StatusTooManyRequests, "60"))
	c.Expect(c.expectFailure(request, v1alpha1.SourceUnavailableReason, "429").RetryAfter).To(Equal(time.Minute))

	git.SetFault(sources.Truncate(func(r *http.Request) bool { return r.Method == http.MethodPost }))
	c.expectFailure(request, v1alpha1.SourceUnavailableReason, "without a full answer")
	git.SetFault(sources.Truncate(anyRequest))
	c.expectFailure(request, v1alpha1.SourceUnavailableReason)

	git.SetFault(sources.RequireLogin("robot", password))
	c.expectFailure(withLogin(request, "wrong"), v1alpha1.SourceUnavailableReason, "401")
	c.Expect(c.values(withLogin(request, password))).To(ConsistOf("a=1"))
}

func TestAFolderGivesAllItsManifestsOrNone(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	git.Commit(sources.Files{
		"base/a.yaml":            configMap("a", "1"),
		"base/deep/b c.YML":      configMap("b", "1"),
		"base/deep/c.json":       `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"value": "1"}}`,
		"base/empty.yaml":        "# Nothing yet.\n",
		"base/README.md":         "Words.",
		"base/.github/ci.yaml":   "on: push",
		"base-two/d.yaml":        configMap("d", "1"),
		"broken/values.yaml":     "replicas: 3",
		"nested/x/Kustomization": "resources: []",
		"linked/e.yaml":          configMap("e", "1"),
	})
	c.Expect(c.values(fromGit(git, gitRef{}, "./base/"))).To(ConsistOf("a=1", "b=1", "c=1"))
	c.Expect(c.get(fromGit(git, gitRef{}, "base")).Content.EmptyFiles).To(ConsistOf("base/empty.yaml"))
	c.Expect(c.values(fromGit(git, gitRef{}, "base/a.yaml"))).To(ConsistOf("a=1"))

	c.must(os.Symlink("../base", filepath.Join(git.Dir, "linked", "more.d")))
	head := git.Commit(nil)
	git.Run("update-index", "--add", "--cacheinfo", "160000,"+head+",base-two/vendored")
	git.Run("commit", "--message=submodule")
	for path, cause := range map[string]string{
		"bas":      "the path bas does not exist",
		"broken":   "file broken/values.yaml: the document at line 1: apiVersion is missing",
		"nested":   "nested/x has one",
		"linked":   "linked/more.d is a symbolic link",
		"base-two": "base-two/vendored is a submodule",
	} {
		c.expectFailure(fromGit(git, gitRef{}, path), v1alpha1.InvalidSourceReason, cause)
	}
}
