package sources_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

const metricsServer = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: metrics-server},
  spec: {template: {spec: {containers: [{name: server, image: registry.invalid/server, envFrom: [{configMapRef: {name: a}}]}]}}}}`

func TestTheSampleRendersFromServersOnLoopback(t *testing.T) {
	c := newClient(t)
	file := sources.NewFile(t, metricsServer)
	git := sources.NewGit(t)
	git.Release("v3", sources.Files{"addons/base/b.yaml": configMap("b", "{{ .Cluster.Name }}")})
	git.SetFault(sources.RequireLogin("robot", password))
	r := newRegistry(c)
	releaser := newSigner(c)
	releaser.publish(r, r.push("2.1.0", valueOfA("{{ theirs }}")), "sign")

	sample, err := os.ReadFile(filepath.Join(c.root, "config", "samples", "remote", "baseline.yaml"))
	c.must(err)
	files := strings.NewReplacer("https://downloads.example.com", file.URL, "registry.example.com", r.host(), "https://git.example.com", git.URL).
		Replace(string(sample))
	c.Expect(files).NotTo(ContainSubstring("example.com"))
	publicKey, err := os.ReadFile(filepath.Join(releaser.dir, "cosign.pub"))
	c.must(err)
	files += fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: git-login}, stringData: {username: robot, password: %s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: release-keys}, stringData: {cosign.pub: %q}}`, password, publicKey)

	// All test servers have the same certificate.
	authorities := filepath.Join(t.TempDir(), "ca.crt")
	c.must(os.WriteFile(authorities, []byte(file.CABundle()), 0o600))
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), c.runner.Program, append(args, "-f", "-")...)
		command.Env = []string{"SSL_CERT_FILE=" + authorities, "HOME=" + t.TempDir()}
		command.Stdin = strings.NewReader(files)
		output, err := command.CombinedOutput()
		c.Expect(err).NotTo(HaveOccurred(), "%s", output)
		return string(output)
	}
	c.Expect(run("render", "--cluster", "north")).To(And(
		ContainSubstring("replicas: 2\n"),
		ContainSubstring("value: north"),
		ContainSubstring("{{ theirs }}"),
		ContainSubstring("restart-checksum: '***'"),
	))
	c.Expect(run("images")).To(ContainSubstring("registry.invalid/server"))
}
