// Command images is behind make images. It builds the container images, and saves or pushes them.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
	"github.com/fleetwright/fleetwright/test/images"
	"github.com/fleetwright/fleetwright/test/tools"
)

func main() {
	registry := flag.String("registry", "", "registry and path to push to; without it, tarballs are written")
	tag := flag.String("tag", "dev", "the images' tag")
	arches := flag.String("arches", "amd64 arm64", "architectures, separated by spaces or commas")
	flag.Parse()

	archList := strings.Fields(strings.ReplaceAll(*arches, ",", " "))
	err := run(context.Background(), strings.TrimRight(*registry, "/"), *tag, archList)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// program is a program that has an image of its own.
type program struct {
	name  string
	build func(images.Builder, context.Context) (v1.Image, error)
}

var programs = []program{
	{name: "fleetwright", build: images.Builder.Manager},
	{name: "fleetwright-spoke", build: images.Builder.Spoke},
}

func run(ctx context.Context, registry, tag string, arches []string) error {
	root, err := checkout.Root()
	if err != nil {
		return err
	}

	hasUnknownArch := slices.ContainsFunc(arches, func(arch string) bool { return arch != "amd64" && arch != "arm64" })
	if len(arches) == 0 || hasUnknownArch {
		return errors.Errorf("ARCHES is %q: use amd64, arm64 or both", strings.Join(arches, " "))
	}
	if strings.HasPrefix(tag, "-") || strings.HasPrefix(tag, ".") {
		return errors.Errorf("TAG is %q: it must start with a letter or a digit", tag)
	}

	for _, p := range programs {
		// Without strict validation, a registry that has no dot would mean Docker Hub.
		reference, err := name.NewTag(cmp.Or(registry, images.Unpublished)+"/"+p.name+":"+tag, name.StrictValidation)
		if err != nil {
			return errors.Wrap(err, "REGISTRY must be like registry.example.com/team, without https://, and TAG like v1.2.3")
		}

		built, err := p.buildAll(ctx, root, arches)
		if err != nil {
			return err
		}

		if registry == "" {
			err = save(root, reference, built)
		} else {
			err = push(ctx, reference, built)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// buildAll returns one image for each architecture.
func (p program) buildAll(ctx context.Context, root string, arches []string) ([]v1.Image, error) {
	installer := tools.Installer{Progress: os.Stdout}

	var built []v1.Image
	for _, arch := range arches {
		err := installer.Step("Building "+p.name+" for "+arch, func() error {
			image, err := p.build(images.Builder{Root: root, Arch: arch}, ctx)
			built = append(built, image)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return built, nil
}

func push(ctx context.Context, reference name.Tag, built []v1.Image) error {
	digest, err := images.Push(ctx, reference, built...)
	if err != nil {
		return err
	}
	fmt.Printf("Pushed %s@%s\n", reference, digest)
	return nil
}

func save(root string, reference name.Tag, built []v1.Image) error {
	for _, image := range built {
		config, err := image.ConfigFile()
		if err != nil {
			return err
		}

		path := filepath.Join("bin", "images", reference.RepositoryStr()+"-"+config.Architecture+".tar")
		if err := images.Save(filepath.Join(root, path), reference, image); err != nil {
			return err
		}
		fmt.Printf("Wrote %s to %s\n", reference, path)
	}
	return nil
}
