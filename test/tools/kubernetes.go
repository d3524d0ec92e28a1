package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

const (
	releaseURL = "https://dl.k8s.io/release/v" + checkout.KubernetesVersion + "/bin/" + runtime.GOOS + "/" + runtime.GOARCH
)

func kubernetesBinaries() []string {
	return []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
}

// Kubernetes links the Kubernetes binaries into bin/tools. Each comes from
// KUBEBUILDER_ASSETS if it is there, else from conda-forge if micromamba or
// conda is installed, else from the official release.
func (i Installer) Kubernetes(ctx context.Context) error {
	return i.kubernetes(ctx, os.Getenv("KUBEBUILDER_ASSETS"), findConda(), releaseURL)
}

// Node links the binaries of a real node into bin/tools, from the same places.
func (i Installer) Node(ctx context.Context) error {
	return i.kubernetes(ctx, os.Getenv("KUBEBUILDER_ASSETS"), findConda(), releaseURL, "kubelet", "kube-proxy")
}

func (i Installer) kubernetes(ctx context.Context, assets, conda, release string, more ...string) error {
	if assets != "" && !exists(filepath.Join(assets, "kube-apiserver")) {
		return fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no kube-apiserver: correct it or unset it", assets)
	}
	prefix := checkout.Tool(i.Root, "kubernetes-"+checkout.KubernetesVersion)
	for _, name := range append(kubernetesBinaries(), more...) {
		// setup-envtest's assets have no controller manager or scheduler.
		binary := filepath.Join(assets, name)
		if assets == "" || !exists(binary) {
			binary = filepath.Join(prefix, "bin", name)
		}
		if !exists(binary) {
			if err := i.fetch(ctx, conda, release, prefix, binary); err != nil {
				return err
			}
		}
		if err := link(binary, checkout.Tool(i.Root, name)); err != nil {
			return err
		}
	}
	return nil
}

func (i Installer) fetch(ctx context.Context, conda, release, prefix, binary string) error {
	if conda != "" {
		return i.Step("Installing Kubernetes "+checkout.KubernetesVersion+" from conda-forge", func() error {
			return condaCreate(ctx, conda, prefix, "kubernetes-server="+checkout.KubernetesVersion, "kubernetes-client="+checkout.KubernetesVersion)
		})
	}
	url := release + "/" + filepath.Base(binary)
	return i.Step("Downloading "+url, func() error { return download(ctx, url, binary) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func findConda() string {
	for _, name := range []string{"micromamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func condaCreate(ctx context.Context, conda, prefix string, packages ...string) error {
	// An interrupted install leaves a directory that conda refuses to reuse.
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
	_, err := output(exec.CommandContext(ctx, conda, args...))
	return err
}

// download puts url at path, executable, only if it matches its published
// checksum.
func download(ctx context.Context, url, path string) error {
	var published strings.Builder
	if err := get(ctx, url+".sha256", &published); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".download-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	hash := sha256.New()
	if err := errors.Join(get(ctx, url, io.MultiWriter(file, hash)), file.Chmod(0o755), file.Close()); err != nil {
		return err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(published.String()), " ")
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("checksum is %s, but the release says %s", got, want)
	}
	return os.Rename(file.Name(), path)
}

func get(ctx context.Context, url string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
