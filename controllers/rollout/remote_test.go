package rollout_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

// gitSource is the setting for a bundle that has one Git source, with further fields.
func gitSource(git *sources.Git, fields string) string {
	return fmt.Sprintf("sources: [{kind: Git, url: %q, caBundle: %q, %s}]", git.Address, git.CABundle(), fields)
}

func httpSource(file *sources.File, fields string) string {
	return fmt.Sprintf("sources: [{kind: HTTP, url: %q, caBundle: %q, %s}]", file.URL+"/all.yaml", file.CABundle(), fields)
}

func valueOfA(value string) sources.Files {
	return sources.Files{"a.yaml": fixture.ConfigMaps(value, "a")}
}

// refresh has a bundle's sources asked at once.
func refresh(f *inprocess.Test, bundle *v1alpha1.ManifestBundle) {
	f.T.Helper()
	f.Annotate(bundle, v1alpha1.RefreshAnnotation, fixture.NewID())
}

// asTimePasses moves the clock on before each look.
func asTimePasses[T any](f *inprocess.Test, step time.Duration, look func() (T, error)) func() (T, error) {
	return func() (T, error) {
		f.Clock.Advance(step)
		return look()
	}
}

func TestRemoteSources(t *testing.T) {
	t.Parallel()

	t.Run("follows a branch, and makes no revision of a commit that changes no object", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		git := sources.NewGit(t)
		first := git.Commit(valueOfA("1"))
		bundle := f.BundleWith("app", gitSource(git, "interval: 1m"), "rollout: {timeout: 24h}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.Value("a")()).To(Equal("1"))
		before := f.StatusOf(bundle)
		f.Expect(before.Sources).To(ConsistOf(v1alpha1.SourceStatus{Source: "Git " + git.Address, Version: "main", Digest: first}))
		writes := c.Writes()

		git.Commit(sources.Files{"README.md": "Words."})
		git.TakeRequests()
		takeRequests := asTimePasses(f, 10*time.Second, func() ([]string, error) { return git.TakeRequests(), nil })
		f.Eventually(takeRequests).Should(ContainElement("POST /platform/git-upload-pack"))
		// The next poll starts only after the download has been taken in.
		f.Eventually(takeRequests).Should(ContainElement("GET /platform/info/refs"))
		f.Expect(f.StatusOf(bundle)).To(And(HaveField("Revision", before.Revision), HaveField("Sources", before.Sources)))
		f.Expect(c.Writes()).To(Equal(writes))

		second := git.Commit(valueOfA("2"))
		f.Eventually(asTimePasses(f, 10*time.Second, f.Value("a"))).Should(Equal("2"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.StatusOf(bundle).Sources).To(ConsistOf(HaveField("Digest", second)))
	})

	t.Run("needs no server for drift, an edit or an undo, after a restart too", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		file := sources.NewFile(t, fixture.ConfigMaps("1", "a"))
		bundle := f.BundleWith("app", httpSource(file, "interval: 1m"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		first := f.StatusOf(bundle).Revision
		file.Set(fixture.ConfigMaps("2", "a"))
		refresh(f, bundle)
		f.Eventually(f.Value("a")).Should(Equal("2"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		writes := c.Writes()

		file.SetFault(sources.Refuse(http.StatusServiceUnavailable, ""))
		file.TakeRequests()
		f.RestartControllers()
		f.Eventually(file.TakeRequests).ShouldNot(BeEmpty())
		f.Consistently(f.Ready(bundle)).Should(fixture.HaveReason(v1alpha1.ReadyReason), "one failure is not worth an alarm")
		f.Eventually(asTimePasses(f, 5*time.Second, f.Ready(bundle))).Should(fixture.HaveReason(v1alpha1.SourceUnavailableReason, "Holding", "503"))
		f.Expect(f.StatusOf(bundle).Sources).To(ConsistOf(HaveField("Message", ContainSubstring("503"))))
		f.RestartControllers()
		f.Consistently(f.Ready(bundle), "3s").Should(fixture.HaveReason(v1alpha1.SourceUnavailableReason), "a restart mends nothing")
		f.Expect(c.Writes()).To(Equal(writes))

		f.Must(f.Workload.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.Value("a")).Should(Equal("2"))
		f.Patch(f.Hub, bundle, `{"spec":{"patches":[{"target":{"name":"a"},"patch":{"data":{"value":"patched"}}}]}}`)
		f.Eventually(f.Value("a")).Should(Equal("patched"))
		f.Annotate(bundle, v1alpha1.UseRevisionAnnotation, first)
		f.Eventually(f.Value("a")).Should(Equal("1"))
	})

	t.Run("holds the last good content when a source goes bad", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		git := sources.NewGit(t)
		git.Release("v1.0.0", sources.Files{"a.yaml": fixture.ConfigMaps("1", "a"), "b.yaml": fixture.ConfigMaps("1", "b")})
		bundle := f.BundleWith("app", gitSource(git, "ref: {version: 1.x}"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		writes := c.Writes()

		for _, bad := range []struct {
			tag, textOfB, reason, cause string
		}{
			{"v1.0.0", fixture.ConfigMaps("swapped", "b"), v1alpha1.SourceChangedReason, "v1.0.0 has moved"},
			{"v1.1.0", "", v1alpha1.InvalidSourceReason, "file b.yaml has been emptied"},
			{"v1.2.0", "kind: ConfigMap\n  data: [", v1alpha1.InvalidSourceReason, "file b.yaml"},
			{"v1.3.0", fixture.ConfigMaps("twice", "a"), v1alpha1.InvalidSourceReason, "already defined"},
		} {
			git.Release(bad.tag, sources.Files{"b.yaml": bad.textOfB})
			refresh(f, bundle)
			f.AwaitReason(bundle, bad.reason, "Holding", bad.cause)
		}
		f.Expect(c.Writes()).To(Equal(writes))

		git.Run("rm", "b.yaml")
		git.Release("v1.4.0", nil)
		refresh(f, bundle)
		f.AwaitGone(f.Workload, f.ConfigMap("b"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("holds the revision for a file that is empty in another tag, until that is allowed", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		git := sources.NewGit(t)
		git.Release("v1.0.0", sources.Files{"a.yaml": fixture.ConfigMaps("1", "a"), "b.yaml": fixture.ConfigMaps("1", "b")})
		git.Release("v1.1.0", sources.Files{"b.yaml": ""})
		bundle := f.BundleWith("app", gitSource(git, "ref: {tag: v1.0.0}"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.BundleWith("app", gitSource(git, "ref: {tag: v1.1.0}"))
		f.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "file b.yaml has been emptied", "allowEmptyFiles")
		f.ExpectNoDeletion(c)

		f.BundleWith("app", gitSource(git, "ref: {tag: v1.1.0}, allowEmptyFiles: true"))
		f.AwaitGone(f.Workload, f.ConfigMap("b"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("a moved release stays refused when the revision arrives late, and under another Secret", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		git := sources.NewGit(t)
		git.Release("v1.0.0", valueOfA("1"))
		bundle := f.BundleWith("app", gitSource(git, "ref: {tag: v1.0.0}"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		moved := git.Release("v1.0.0", valueOfA("swapped"))

		// clusterctl move brings the AddonRollout last.
		f.StopControllers()
		record := &v1alpha1.AddonRollout{ObjectMeta: f.Meta(names.AddonRollout(v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: f.ID, Name: "app"}))}
		record = fixture.Current(f.Fixture, f.Hub, record)
		f.Must(f.Hub.Delete(f.Ctx, record))
		f.StartControllers()
		f.AwaitReason(bundle, v1alpha1.ProgressingReason, "middle of a move")
		record.ResourceVersion = ""
		f.Must(f.Hub.Create(f.Ctx, record))
		f.AwaitReason(bundle, v1alpha1.SourceChangedReason, "has moved")

		f.Apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: login}, stringData: {bearerToken: any}}")
		f.BundleWith("app", gitSource(git, "ref: {tag: v1.0.0}, secretRef: {name: login}"))
		f.AwaitReason(bundle, v1alpha1.SourceChangedReason, "Holding revision")
		f.Expect(f.Value("a")()).To(Equal("1"))

		f.BundleWith("app", gitSource(git, "ref: {tag: v1.0.0, commit: '"+moved+"'}"))
		f.Eventually(f.Value("a")).Should(Equal("swapped"))
	})

	t.Run("never asks again for a pinned source that the revision has", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		text := fixture.ConfigMaps("1", "a")
		file := sources.NewFile(t, text)
		bundle := f.BundleWith("app", httpSource(file, fmt.Sprintf("sha256: '%x'", sha256.Sum256([]byte(text)))))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		file.TakeRequests()
		f.RestartControllers()
		f.Clock.Advance(v1alpha1.DefaultSourceInterval)
		f.Patch(f.Hub, bundle, `{"spec":{"patches":[{"target":{},"patch":{"data":{"value":"patched"}}}]}}`)
		f.Eventually(f.Value("a")).Should(Equal("patched"))
		f.Expect(file.TakeRequests()).To(BeEmpty())
	})

	t.Run("follows its Secret, and has it moved", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		file := sources.NewFile(t, fixture.ConfigMaps("1", "a"))
		file.SetFault(sources.RequireLogin("robot", "right"))
		setPassword := func(password string) {
			f.Apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: login}, stringData: {username: robot, password: " + password + "}}")
		}

		source := httpSource(file, "secretRef: {name: login}")
		bundle := f.BundleWith("app", source)
		f.AwaitReason(bundle, v1alpha1.CredentialsMissingReason, "Secret login does not exist")
		setPassword("wrong")
		f.AwaitReason(bundle, v1alpha1.SourceUnavailableReason, "401")
		setPassword("right")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Eventually(fixture.Live(f.Fixture, f.Hub, &corev1.Secret{ObjectMeta: f.Meta("login")})).
			Should(HaveField("Labels", HaveKey("clusterctl.cluster.x-k8s.io/move")))

		f.Step("diff uses the hub's Secret only for the same URL", func() {
			diff := func(source string) fixture.CommandResult {
				return f.TryCLI("diff -f -", fixture.AddonManifest("ManifestBundle", "$ID", "app", source))
			}
			f.Expect(diff(source)).To(HaveField("Code", 0))
			file.Set(fixture.ConfigMaps("2", "a"))
			f.Expect(diff(source)).To(And(HaveField("Code", 1), HaveField("Out", ContainSubstring(`+  value: "2"`))))

			elsewhere := sources.NewFile(t, fixture.ConfigMaps("1", "a"))
			f.Expect(diff(httpSource(elsewhere, "secretRef: {name: login}"))).To(And(HaveField("Code", 2), HaveField("Err", ContainSubstring("add Secret login with -f"))))
			f.Expect(elsewhere.TakeRequests()).To(BeEmpty())
		})
	})

	t.Run("a server that hangs delays no other add-on, and no edit", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		hung := sources.NewFile(t, "")
		hung.SetFault(sources.Hang)
		stuck := f.BundleWith("stuck", httpSource(hung, ""), "slot: $ID-stuck")
		f.AwaitReason(stuck, v1alpha1.FetchingSourceReason, hung.URL)
		f.Eventually(hung.TakeRequests).ShouldNot(BeEmpty())

		other := f.BundleWith("other", httpSource(sources.NewFile(t, fixture.ConfigMaps("1", "a")), ""))
		f.AwaitReason(other, v1alpha1.ReadyReason)
		f.AwaitReason(stuck, v1alpha1.FetchingSourceReason)

		f.BundleWith("stuck", httpSource(sources.NewFile(t, fixture.ConfigMaps("1", "b")), ""), "slot: $ID-stuck")
		f.AwaitReason(stuck, v1alpha1.ReadyReason)
	})
}
