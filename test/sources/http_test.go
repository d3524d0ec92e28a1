package sources_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

func fromFile(file *sources.File) fetch.Request {
	return fetch.Request{Source: v1alpha1.Source{Kind: v1alpha1.SourceHTTP, URL: file.URL + "/all.yaml?token=" + password, CABundle: file.CABundle()}}
}

func redirectTo(t *testing.T, target *sources.File) *sources.File {
	redirecting := sources.NewFile(t, "")
	redirecting.SetFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, target.URL, http.StatusFound)
	})
	return redirecting
}

func anyRequest(*http.Request) bool { return true }

func zipped(c *client, content []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	c.Expect(writer.Write(content)).Error().NotTo(HaveOccurred())
	c.must(writer.Close())
	return buffer.Bytes()
}

func TestAFileIsPinnedAsItIsPublished(t *testing.T) {
	c := newClient(t)
	content := zipped(c, []byte("\uFEFF"+strings.ReplaceAll(configMap("a", "1")+"---\n", "\n", "\r\n")))
	file := sources.NewFile(t, string(content))
	request := fromFile(file)
	request.Source.SHA256 = fmt.Sprintf("%x", sha256.Sum256(content))
	c.Expect(c.values(request)).To(ConsistOf("a=1"))
	c.Expect(c.get(request).Origin.Digest).To(Equal("sha256:" + request.Source.SHA256))

	// An object store behind a redirect may call the file's own compression an encoding.
	file.SetFault(func(w http.ResponseWriter, r *http.Request, working http.Handler) {
		w.Header().Set("Content-Encoding", "gzip")
		working.ServeHTTP(w, r)
	})
	redirected := request
	redirected.Source.URL = redirectTo(t, file).URL
	c.Expect(c.values(redirected)).To(ConsistOf("a=1"))

	file.Set(configMap("a", "swapped"))
	c.expectFailure(request, v1alpha1.SourceUnverifiedReason, "sha256")
}

func TestAFileThatIsNotWholeIsRefused(t *testing.T) {
	c := newClient(t)
	// Half of it would be valid.
	whole := configMap("a", "1") + configMap("b", "1")
	file := sources.NewFile(t, whole)

	file.SetFault(sources.Truncate(anyRequest))
	c.expectFailure(fromFile(file), v1alpha1.SourceUnavailableReason, "without a full answer")

	file.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		_, _ = connection.Write([]byte("HTTP/1.0 200 OK\r\n\r\n" + whole[:len(whole)/2]))
		_ = connection.Close()
	})
	c.expectFailure(fromFile(file), v1alpha1.SourceUnverifiedReason, "set sha256")

	file.SetFault(sources.Refuse(http.StatusPartialContent, ""))
	c.expectFailure(fromFile(file), v1alpha1.SourceUnavailableReason, "206")

	file.SetFault(nil)
	for content, cause := range map[string]string{
		"":                                       "no objects",
		"<html>words of the server</html>":       "not a Kubernetes object",
		strings.Repeat("#", manifest.MaxBytes+1): "more than 32 MiB",
	} {
		file.Set(content)
		c.expectFailure(fromFile(file), v1alpha1.InvalidSourceReason, cause)
	}
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	c := newClient(t)
	file := sources.NewFile(t, configMap("a", "1"))
	file.SetFault(sources.Refuse(http.StatusTooManyRequests, "90"))
	c.Expect(c.expectFailure(fromFile(file), v1alpha1.SourceUnavailableReason, "429").RetryAfter).To(Equal(90 * time.Second))
}

func TestCredentialsGoOnlyToTheirOwnServer(t *testing.T) {
	c := newClient(t)
	file := sources.NewFile(t, configMap("a", "1"))
	file.SetFault(sources.RequireLogin("robot", password))
	c.expectFailure(fromFile(file), v1alpha1.SourceUnavailableReason, "401", "secretRef")
	c.Expect(c.values(withLogin(fromFile(file), password))).To(ConsistOf("a=1"))
	c.expectFailure(withLogin(fromFile(file), ""), v1alpha1.CredentialsMissingReason, "Secret login must have")

	redirecting := redirectTo(t, file)
	c.expectFailure(withLogin(fromFile(redirecting), password), v1alpha1.SourceUnavailableReason, "401")
	file.SetFault(nil)
	c.Expect(c.values(withLogin(fromFile(redirecting), password))).To(ConsistOf("a=1"))
}

func TestOnlyAllowedAddressesAreDialled(t *testing.T) {
	c := newClient(t)
	file := sources.NewFile(t, configMap("a", "1"))
	untrusted := fromFile(file)
	untrusted.Source.CABundle = ""
	c.expectFailure(untrusted, v1alpha1.SourceUnavailableReason, "certificate is not trusted")

	file.SetFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, strings.Replace(file.URL, "127.0.0.1", "127.0.0.2", 1), http.StatusFound)
	})
	c.expectFailure(fromFile(file), v1alpha1.SourceUnavailableReason, "--allow-networks")

	file.TakeRequests()
	c.runner.Guard = &egress.Guard{Services: func(context.Context) ([]netip.Prefix, error) { return nil, nil }}
	host := strings.TrimPrefix(file.URL, "https://")
	for kind, address := range map[v1alpha1.SourceKind]string{
		v1alpha1.SourceHTTP: file.URL,
		v1alpha1.SourceGit:  file.URL,
		v1alpha1.SourceOCI:  "oci://" + host + "/platform",
	} {
		source := v1alpha1.Source{Kind: kind, URL: address, CABundle: file.CABundle()}
		c.expectFailure(fetch.Request{Source: source}, v1alpha1.SourceUnavailableReason, "--allow-networks")
	}
	c.Expect(file.TakeRequests()).To(BeEmpty())
}
