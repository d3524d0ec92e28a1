package cli

// diff builds no kustomization. This file says when that can hide a change.

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

type kustomization struct {
	path string
	// resources are sorted.
	resources []string
	// isPlain is true if it only lists files and folders that diff reads too.
	isPlain bool
}

// unbuiltKustomizations names the kustomizations that are not plain, or that differ from those of the earlier files.
func (o *diffOptions) unbuiltKustomizations(earlier, present []walkedFolder) []preview.Finding {
	before := o.kustomizationsIn(earlier)
	after := o.kustomizationsIn(present)
	all := maps.Clone(before)
	maps.Copy(all, after)

	var findings []preview.Finding
	for _, name := range slices.Sorted(maps.Keys(all)) {
		isAsBefore := before[name].isPlain && slices.Equal(before[name].resources, after[name].resources)
		if after[name].isPlain && (isAsBefore || len(earlier) == 0) {
			continue
		}
		message := all[name].path + " is not built, so what it does is not shown: give diff the output of kustomize build"
		findings = append(findings, preview.Finding{Message: message})
	}
	return findings
}

// kustomizationsIn returns the kustomizations in some directories, by the directory's number and their path in it.
func (o *diffOptions) kustomizationsIn(folders []walkedFolder) map[string]kustomization {
	found := map[string]kustomization{}
	for number, folder := range folders {
		for _, path := range folder.files {
			if slices.Contains(kustomizationNames, filepath.Base(path)) {
				found[filepath.Join(strconv.Itoa(number), path)] = o.readKustomization(folder.root, path)
			}
		}
	}
	return found
}

// patchesOf returns the files that a kustomization applies as patches. They look like manifests, and are only parts of one.
func patchesOf(path string) []string {
	var lists struct {
		Patches []struct {
			Path string `json:"path"`
		} `json:"patches"`
		PatchesStrategicMerge []string `json:"patchesStrategicMerge"`
	}
	text, err := readLimited(path)
	if err != nil || yaml.Unmarshal(text, &lists) != nil {
		return nil
	}
	var paths []string
	for _, patch := range lists.Patches {
		paths = append(paths, filepath.Join(filepath.Dir(path), patch.Path))
	}
	for _, patch := range lists.PatchesStrategicMerge {
		paths = append(paths, filepath.Join(filepath.Dir(path), patch))
	}
	return paths
}

func (o *diffOptions) readKustomization(root, path string) kustomization {
	result := kustomization{path: filepath.Join(root, path)}
	var list struct {
		metav1.TypeMeta
		Metadata  metav1.ObjectMeta `json:"metadata"`
		Resources []string          `json:"resources"`
	}
	text, err := os.ReadFile(result.path)
	if err != nil || yaml.UnmarshalStrict(text, &list) != nil {
		return result
	}

	isUnread := func(resource string) bool {
		inRoot := filepath.Join(filepath.Dir(path), resource)
		info, err := os.Lstat(filepath.Join(root, inRoot))
		if err != nil || !filepath.IsLocal(inRoot) {
			return true
		}
		isInSubfolder := info.IsDir() || filepath.Dir(inRoot) != "."
		return isInSubfolder && !o.files.recursive || !info.IsDir() && !isManifest(filepath.Join(root, inRoot))
	}
	result.resources = slices.Sorted(slices.Values(list.Resources))
	result.isPlain = !slices.ContainsFunc(list.Resources, isUnread)
	return result
}
