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
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

const releaseURL = "https://dl.k8s.io/release/v" + checkout.KubernetesVersion + "/bin/" + runtime.GOOS + "/" + runtime.GOARCH

var (
	controlPlanePrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
	nodePrograms         = []string{"kubelet", "kube-proxy"}
)

// kubernetesSources are the places that the Kubernetes programs come from, in order of preference.
type kubernetesSources struct {
	// assets is the directory in KUBEBUILDER_ASSETS, if any. The manual offers it for a machine that
	// can download nothing.
	assets string
	// conda is the path of micromamba or conda, if any. conda-forge is the usual source.
	conda string
	// releaseURL is the official release. The demo must work on a machine with nothing but Go.
	releaseURL string
}

func findKubernetesSources() kubernetesSources {
	return kubernetesSources{assets: os.Getenv("KUBEBUILDER_ASSETS"), conda: findConda(), releaseURL: releaseURL}
}

// Kubernetes links the programs of a control plane, and kubectl, into bin/tools.
func (i Installer) Kubernetes(ctx context.Context) error {
	return i.linkKubernetes(ctx, findKubernetesSources(), controlPlanePrograms)
}

// Node links the programs of a real node into bin/tools.
func (i Installer) Node(ctx context.Context) error {
	return i.linkKubernetes(ctx, findKubernetesSources(), nodePrograms)
}

func (i Installer) linkKubernetes(ctx context.Context, sources kubernetesSources, names []string) error {
	if sources.assets != "" && !exists(filepath.Join(sources.assets, "kube-apiserver")) {
		return fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no kube-apiserver: correct it or unset it", sources.assets)
	}
	for _, name := range names {
		program, err := i.getKubernetesProgram(ctx, sources, name)
		if err != nil {
			return err
		}
		if err := i.link(program, name); err != nil {
			return err
		}
	}
	return nil
}

// getKubernetesProgram returns the path of a program, and fetches the program if it is missing.
func (i Installer) getKubernetesProgram(ctx context.Context, sources kubernetesSources, name string) (string, error) {
	// setup-envtest's assets have no controller manager or scheduler.
	asset := filepath.Join(sources.assets, name)
	if sources.assets != "" && exists(asset) {
		return asset, nil
	}

	const version = checkout.KubernetesVersion
	prefix := i.path("kubernetes-" + version)
	program := filepath.Join(prefix, "bin", name)
	if exists(program) {
		return program, nil
	}

	if sources.conda != "" {
		return program, i.Step("Installing Kubernetes "+version+" from conda-forge", func() error {
			return condaCreate(ctx, sources.conda, prefix, "kubernetes-server="+version, "kubernetes-client="+version)
		})
	}
	url := sources.releaseURL + "/" + name
	return program, i.Step("Downloading "+url, func() error { return download(ctx, url, program) })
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
	err = get(ctx, url, io.MultiWriter(file, hash))
	if err := errors.Join(err, file.Chmod(0o755), file.Close()); err != nil {
		return err
	}

	want, _, _ := strings.Cut(strings.TrimSpace(published.String()), " ")
	got := hex.EncodeToString(hash.Sum(nil))
	if got != want {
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
