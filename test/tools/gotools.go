package tools

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// goTool is a program that a module under test/tools pins.
type goTool struct {
	// name is the program's name in bin/tools.
	name string
	// module is the module's directory under test/tools.
	module string
	pkg    string
	// title is for progress messages.
	title string
}

var (
	etcd = goTool{
		name:   "etcd",
		module: "etcd",
		pkg:    "go.etcd.io/etcd/server/v3",
		title:  "etcd (about a minute the first time)",
	}
	kwok = goTool{
		name:   "kwok",
		module: "kwok",
		pkg:    "sigs.k8s.io/kwok/cmd/kwok",
		title:  "KWOK (a few minutes the first time)",
	}
	clusterAPICore = goTool{
		name:   "capi-core",
		module: "capi",
		pkg:    "sigs.k8s.io/cluster-api/core",
		title:  "Cluster API's core controllers (a few minutes the first time)",
	}
	controlPlaneController = goTool{
		name:   "capi-control-plane",
		module: "capi",
		pkg:    "sigs.k8s.io/cluster-api/controlplane/kubeadm",
		title:  "the KubeadmControlPlane controller",
	}
	clusterctl = goTool{
		name:   "clusterctl",
		module: "capi",
		pkg:    "sigs.k8s.io/cluster-api/cmd/clusterctl",
		title:  "clusterctl",
	}
	helmProvider = goTool{
		name:   "helm-provider",
		module: "helmprovider",
		pkg:    "sigs.k8s.io/cluster-api-addon-provider-helm",
		title:  "Cluster API's Helm add-on provider (about a minute the first time)",
	}
	flux = goTool{
		name:   "kustomize-controller",
		module: "flux",
		pkg:    "github.com/fluxcd/kustomize-controller",
		title:  "Flux's kustomize-controller (a few minutes the first time)",
	}
	helmController = goTool{
		name:   "helm-controller",
		module: "helmcontroller",
		pkg:    "github.com/fluxcd/helm-controller",
		title:  "Flux's helm-controller (a few minutes the first time)",
	}
	controllerGen = goTool{
		name:   "controller-gen",
		module: "codegen",
		pkg:    "sigs.k8s.io/controller-tools/cmd/controller-gen",
		title:  "controller-gen",
	}
)

// Servers installs what the tests beside the code need: Kubernetes, etcd, KWOK and Cluster API's CRDs.
func (i Installer) Servers(ctx context.Context) error {
	if err := i.Kubernetes(ctx); err != nil {
		return err
	}
	if err := i.buildTool(ctx, etcd); err != nil {
		return err
	}
	if err := i.buildTool(ctx, kwok); err != nil {
		return err
	}
	return i.clusterAPIManifest(ctx, "core/config/default", "capi-core.yaml")
}

// Sandbox installs the servers, and Cluster API's core controllers.
func (i Installer) Sandbox(ctx context.Context) error {
	if err := i.Servers(ctx); err != nil {
		return err
	}
	return i.buildTool(ctx, clusterAPICore)
}

// ControlPlane installs the KubeadmControlPlane controller, and the manifests that the sandbox needs
// beside it. Sandbox must have run first.
func (i Installer) ControlPlane(ctx context.Context) error {
	if err := i.buildTool(ctx, controlPlaneController); err != nil {
		return err
	}
	if err := i.clusterAPIManifest(ctx, "controlplane/kubeadm/config/default", "capi-control-plane.yaml"); err != nil {
		return err
	}
	if err := i.clusterAPIManifest(ctx, "bootstrap/kubeadm/config/crd", "capi-bootstrap-crds.yaml"); err != nil {
		return err
	}

	source, err := i.sourceDir(ctx, kwok.module, "sigs.k8s.io/kwok")
	if err != nil {
		return err
	}
	crd, err := os.ReadFile(filepath.Join(source, "kustomize/crd/bases/kwok.x-k8s.io_portforwards.yaml"))
	if err != nil {
		return err
	}
	return os.WriteFile(i.path("kwok-portforwards.yaml"), crd, 0o600)
}

// HelmProvider installs Cluster API's Helm add-on provider and its manifest. Servers must have run first.
func (i Installer) HelmProvider(ctx context.Context) error {
	if err := i.buildTool(ctx, helmProvider); err != nil {
		return err
	}
	source, err := i.sourceDir(ctx, helmProvider.module, helmProvider.pkg)
	if err != nil {
		return err
	}
	return i.kustomize(ctx, filepath.Join(source, "config/default"), "helm-provider.yaml")
}

// Flux installs Flux's kustomize-controller and its CRD. Servers must have run first.
func (i Installer) Flux(ctx context.Context) error {
	return i.fluxController(ctx, flux, "flux-crds.yaml")
}

// HelmController installs Flux's helm-controller and its CRD, which only the benchmark needs. Servers must have run first.
func (i Installer) HelmController(ctx context.Context) error {
	return i.fluxController(ctx, helmController, "helm-controller-crds.yaml")
}

func (i Installer) fluxController(ctx context.Context, controller goTool, manifestName string) error {
	if err := i.buildTool(ctx, controller); err != nil {
		return err
	}
	source, err := i.sourceDir(ctx, controller.module, controller.pkg)
	if err != nil {
		return err
	}
	return i.kustomize(ctx, filepath.Join(source, "config/crd"), manifestName)
}

// Generator installs controller-gen, and kubectl for its kustomize.
func (i Installer) Generator(ctx context.Context) error {
	if err := i.Kubernetes(ctx); err != nil {
		return err
	}
	return i.buildTool(ctx, controllerGen)
}

// Clusterctl installs clusterctl, in the version of the sandbox's Cluster API.
func (i Installer) Clusterctl(ctx context.Context) error {
	return i.buildTool(ctx, clusterctl)
}

// Build compiles the program in a directory of the checkout, and writes it to bin/<name>.
func (i Installer) Build(ctx context.Context, dir, name string) error {
	binary := filepath.Join(i.Root, "bin", name)
	return i.Step("Building bin/"+name, func() error {
		_, err := runGo(ctx, filepath.Join(i.Root, dir), "build", "-o", binary, ".")
		return err
	})
}

func (i Installer) buildTool(ctx context.Context, tool goTool) error {
	return i.Step("Building "+tool.title, func() error {
		_, err := runGo(ctx, i.moduleDir(tool.module), "build", "-o", i.path(tool.name), tool.pkg)
		return err
	})
}

// clusterAPIManifest builds one of Cluster API's kustomizations, from the same module version as its
// programs, and installs the result under name.
func (i Installer) clusterAPIManifest(ctx context.Context, kustomization, name string) error {
	source, err := i.sourceDir(ctx, clusterAPICore.module, "sigs.k8s.io/cluster-api")
	if err != nil {
		return err
	}
	return i.kustomize(ctx, filepath.Join(source, kustomization), name)
}

// kustomize builds the kustomization in dir, and installs the result under name.
func (i Installer) kustomize(ctx context.Context, dir, name string) error {
	kustomize := exec.CommandContext(ctx, i.path("kubectl"), "kustomize", "--kubeconfig", os.DevNull, dir)
	manifest, err := output(kustomize)
	if err != nil {
		return err
	}
	return os.WriteFile(i.path(name), manifest, 0o600)
}

// sourceDir downloads a dependency of a tool's module, and returns its directory in the module cache.
func (i Installer) sourceDir(ctx context.Context, module, dependency string) (string, error) {
	if _, err := runGo(ctx, i.moduleDir(module), "mod", "download", dependency); err != nil {
		return "", err
	}
	return runGo(ctx, i.moduleDir(module), "list", "-m", "-f", "{{.Dir}}", dependency)
}

func (i Installer) moduleDir(module string) string {
	return filepath.Join(i.Root, "test", "tools", module)
}

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := output(exec.CommandContext(ctx, "go", append([]string{"-C", dir}, args...)...))
	return strings.TrimSpace(string(out)), err
}
