package sources_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

func TestEachKindOfVersionFindsItsArtifact(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	first := r.push("2.9.0", valueOfA("2.9"))
	for _, tag := range []string{"2.10.0_build.7", "2.11.0-rc.1", "3.0.0", "2", "latest"} {
		r.push(tag, valueOfA(tag))
	}

	for version, value := range map[string]string{
		"":               "latest",
		"2":              "2",
		"2.x":            "2.10.0_build.7",
		"2.10.0+build.7": "2.10.0_build.7",
		">=2.0.0-0 <3":   "2.11.0-rc.1",
	} {
		c.Expect(c.values(r.request(version))).To(ConsistOf("a="+value), version)
	}
	pinned := r.request("")
	pinned.Source.Digest = first
	c.Expect(c.values(pinned)).To(ConsistOf("a=2.9"))
	c.expectFailure(r.request("4.0.0"), v1alpha1.SourceUnavailableReason, "404")

	stored := c.get(r.request("3.x"))
	r.TakeRequests()
	c.Expect(c.get(after(stored, r.request("3.x")))).To(Equal(fetch.Result{Origin: stored.Origin}))
	c.Expect(r.TakeRequests()).To(ConsistOf("GET /v2/", "GET /v2/platform/base/tags/list", "HEAD /v2/platform/base/manifests/3.0.0"))
}

func TestAnOCIReleaseThatMovesOrVanishesIsRefused(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	r.push("1.0.0", valueOfA("1.0"))
	r.push("1.1.0", valueOfA("1.1"))
	stored := c.get(r.request("1.x"))

	moved := r.push("1.1.0", valueOfA("swapped"))
	c.expectFailure(after(stored, r.request("1.x")), v1alpha1.SourceChangedReason, "1.1.0 has moved", moved)
	c.must(remote.Delete(r.repository.Digest(moved)))
	c.expectFailure(after(stored, r.request("1.x")), v1alpha1.SourceChangedReason, "1.1.0 is gone", "now 1.0.0")
}

func TestARegistrysFaultsAreNamed(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	r.push("latest", valueOfA("1"))

	r.SetFault(sources.Refuse(http.StatusTooManyRequests, "60"))
	c.Expect(c.expectFailure(r.request(""), v1alpha1.SourceUnavailableReason, "429").RetryAfter).To(Equal(time.Minute))
	c.Expect(r.TakeRequests()).To(HaveLen(1), "the child does not try again")

	r.SetFault(sources.Truncate(isBlob))
	c.expectFailure(r.request(""), v1alpha1.SourceUnavailableReason, "without a full answer")

	// gzip ignores the time in its header, so only the digest shows this change.
	r.SetFault(sources.Rewrite(isBlob, func(body []byte) []byte {
		body[4]++
		return body
	}))
	c.expectFailure(r.request(""), v1alpha1.SourceUnavailableReason, "damaged")

	readsManifest := func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/")
	}
	r.SetFault(sources.Rewrite(readsManifest, func(body []byte) []byte { return bytes.Replace(body, []byte("config.v1"), []byte("config.v2"), 1) }))
	c.expectFailure(r.request(""), v1alpha1.SourceUnavailableReason, "damaged")
}

func TestARegistryCannotPassOffAnotherManifestAsThePinnedOne(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	pinned := r.request("")
	pinned.Source.Digest = r.push("good", valueOfA("1"))
	other, err := remote.Get(r.repository.Digest(r.push("other", valueOfA("swapped"))))
	c.must(err)

	r.SetFault(func(w http.ResponseWriter, request *http.Request, working http.Handler) {
		if !strings.Contains(request.URL.Path, "/manifests/") {
			working.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Type", string(types.DockerManifestSchema1Signed))
		w.Header().Set("Docker-Content-Digest", pinned.Source.Digest)
		_, _ = w.Write(other.Manifest)
	})
	c.expectFailure(pinned, v1alpha1.SourceUnverifiedReason, "does not have the digest")
}

func TestARegistryMayHandOutTokensAndAnswerHEADWithoutADigest(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	r.push("latest", valueOfA("1"))
	r.SetFault(func(w http.ResponseWriter, request *http.Request, working http.Handler) {
		switch {
		case request.URL.Path == "/token":
			giveToken := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"token": "ticket"}`)) })
			sources.RequireLogin("robot", password)(w, request, giveToken)
		case request.Header.Get("Authorization") != "Bearer ticket":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, r.URL))
			w.WriteHeader(http.StatusUnauthorized)
		case request.Method != http.MethodHead:
			working.ServeHTTP(w, request)
		}
	})
	c.Expect(c.values(withLogin(r.request(""), password))).To(ConsistOf("a=1"))
	c.expectFailure(withLogin(r.request(""), "wrong"), v1alpha1.SourceUnavailableReason, "401")
}

func TestARegistryNeedsTLSAndItsOwnLogin(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)
	r.push("latest", valueOfA("1"))

	plain := fetch.Request{Source: v1alpha1.Source{Kind: v1alpha1.SourceOCI, URL: "oci://" + r.repository.Name()}}
	c.expectFailure(plain, v1alpha1.SourceUnavailableReason, "plainHTTP")
	plain.Source.PlainHTTP = true
	c.Expect(c.values(plain)).To(ConsistOf("a=1"))

	r.SetFault(sources.RequireLogin("robot", password))
	c.expectFailure(r.request(""), v1alpha1.SourceUnavailableReason, "401")
	c.Expect(c.values(withLogin(r.request(""), password))).To(ConsistOf("a=1"))

	withDockerConfig := func(server string) fetch.Request {
		request := withLogin(r.request(""), "")
		auth := base64.StdEncoding.EncodeToString([]byte("robot:" + password))
		request.Credentials = map[string][]byte{".dockerconfigjson": fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, server, auth)}
		return request
	}
	c.Expect(c.values(withDockerConfig(r.URL + "/v1/"))).To(ConsistOf("a=1"))
	c.expectFailure(withDockerConfig("registry.example.invalid"), v1alpha1.CredentialsMissingReason, "a login for "+r.host())
}

func TestWhatAnArtifactMayHold(t *testing.T) {
	c := newClient(t)
	r := newRegistry(c)

	r.push("built", sources.Files{"./base/kustomization.yaml": "resources: [a.yaml]\nnamePrefix: my-", "../base/a.yaml": configMap("a", "1")})
	built := r.request("built")
	built.Source.Path = "base"
	c.Expect(c.values(built)).To(ConsistOf("my-a=1"))

	plainFile := static.NewLayer([]byte(configMap("b", "1")), types.OCIUncompressedLayer)
	r.pushLayers("file", mutate.Addendum{Layer: plainFile, Annotations: map[string]string{"org.opencontainers.image.title": "b.yaml"}})
	c.Expect(c.values(r.request("file"))).To(ConsistOf("b=1"))

	r.pushLayers("unnamed", mutate.Addendum{Layer: plainFile})
	r.pushLayers("chart", mutate.Addendum{Layer: r.archive("application/vnd.cncf.helm.chart.content.v1.tar+gzip", valueOfA("1"))})
	r.push("whiteout", sources.Files{".wh.a.yaml": ""})
	r.push("huge", sources.Files{"zeros": string(make([]byte, fetch.MaxUnpackedBytes+1))})
	for tag, cause := range map[string]string{
		"unnamed":  "neither",
		"chart":    "Helm chart",
		"whiteout": "deletes files",
		"huge":     "more than 200 MiB",
	} {
		c.expectFailure(r.request(tag), v1alpha1.InvalidSourceReason, cause)
	}
}
