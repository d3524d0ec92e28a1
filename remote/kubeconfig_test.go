package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", %s}}]
users: [{name: u, user: {%s}}]
`, cluster, user)
}

func TestAKubeconfigThatPointsOutsideItselfIsRefusedUntouched(t *testing.T) {
	g := NewWithT(t)
	// Opening a pipe that nobody writes to would block this test for good.
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	ran := filepath.Join(dir, "ran")
	g.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
	plugin := "exec: {apiVersion: client.authentication.k8s.io/v1, command: touch, args: [" + ran + "], interactiveMode: Never}"
	for field, text := range map[string]string{
		"exec":                  kubeconfig("", plugin),
		"auth-provider":         kubeconfig("", "auth-provider: {name: oidc}"),
		"tokenFile":             kubeconfig("", "tokenFile: "+pipe),
		"client-certificate":    kubeconfig("", "client-certificate: "+pipe),
		"client-key":            kubeconfig("", "client-key: "+pipe),
		"certificate-authority": kubeconfig("certificate-authority: "+pipe, "token: t"),
	} {
		g.Expect(parseKubeconfig([]byte(text))).Error().To(MatchError(ContainSubstring("." + field + ",")))
	}
	g.Expect(os.Stat(ran)).Error().To(MatchError(os.ErrNotExist))
}

func TestABrokenKubeconfigIsExplainedWithoutBeingQuoted(t *testing.T) {
	for text, cause := range map[string]string{
		"users: hunter2": "not a kubeconfig",
		strings.Replace(kubeconfig("", "token: hunter2"), "current-context: c", "", 1): "current-context",
		kubeconfig("", "token: hunter2, username: a, password: hunter2"):               "contradicts",
		kubeconfig("certificate-authority-data: aHVudGVyMg==", "token: hunter2"):       "certificates",
	} {
		NewWithT(t).Expect(parseKubeconfig([]byte(text))).Error().To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))))
	}
}

func TestAKubeconfigSavedOnWindowsIsRead(t *testing.T) {
	text := "\uFEFF" + strings.ReplaceAll(kubeconfig("", "token: t"), "\n", "\r\n")
	NewWithT(t).Expect(parseKubeconfig([]byte(text))).To(HaveField("BearerToken", "t"))
}
