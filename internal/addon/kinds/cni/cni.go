// Package cni renders a CNIPluginSet.
package cni

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// Kind describes CNIPluginSet. The spoke image is the default, and may be "".
func Kind(spokeImage string) addon.Kind {
	return addon.Kind{
		Name:          "CNIPluginSet",
		New:           func() v1alpha1.Addon { return &v1alpha1.CNIPluginSet{} },
		NewList:       func() runtime.Object { return &v1alpha1.CNIPluginSetList{} },
		NewRenderer:   func() addon.Renderer { return &renderer{spokeImage: spokeImage} },
		RenderVersion: 1,
		Slot:          func(v1alpha1.Addon) string { return "cni-plugins" },
		Removal:       v1alpha1.RemovalOrphan,
	}
}

type renderer struct {
	v1alpha1.CNIPluginSetSettings
	spokeImage string
}

func (r *renderer) Default() {
	r.InstallerImage = cmp.Or(r.InstallerImage, r.spokeImage)
	r.ExistingFiles = cmp.Or(r.ExistingFiles, v1alpha1.ExistingFilesReport)
	r.Resources = cmp.Or(r.Resources, &corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
	})
	slices.Sort(r.Plugins)
	r.Plugins = slices.Compact(r.Plugins)
	for _, directory := range []*string{&r.SourceDirectory, &r.BinDirectory, &r.ConfigDirectory} {
		if *directory != "" {
			*directory = path.Clean(*directory)
		}
	}
}

func (r *renderer) Needs() addon.Needs {
	return addon.Needs{View: true, Nodes: true, CRDs: []string{openShiftCRD}}
}

var directoryPattern = regexp.MustCompile(`^(/[-+.\w]+)+$`)

func (r *renderer) Validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		r.validateImages(path),
		addon.OneOf(path.Child("existingFiles"), r.ExistingFiles, v1alpha1.ExistingFilesReport, v1alpha1.ExistingFilesKeep, v1alpha1.ExistingFilesOverwrite),
		objects.ValidateStrategy(r.UpdateStrategy, path.Child("updateStrategy")),
		validateConfigs(r.Configs, path.Child("configs")))
	for _, name := range r.Plugins {
		if err := cniconfig.CheckPluginName(name); err != nil {
			errs = append(errs, field.Invalid(path.Child("plugins"), name, err.Error()))
		}
	}
	for _, directory := range [][2]string{{"sourceDirectory", r.SourceDirectory}, {"binDirectory", r.BinDirectory}, {"configDirectory", r.ConfigDirectory}} {
		if name, value := directory[0], directory[1]; value != "" && !directoryPattern.MatchString(value) {
			errs = append(errs, field.Invalid(path.Child(name), value, "must be an absolute path of letters, digits and -+._ below the root, such as /opt/cni/bin"))
		}
	}
	if r.BinDirectory != "" && r.BinDirectory == r.ConfigDirectory {
		errs = append(errs, field.Invalid(path.Child("configDirectory"), r.ConfigDirectory, "must differ from binDirectory"))
	}
	if r.PriorityClassName != "" {
		errs = append(errs, addon.ValidateName(r.PriorityClassName, path.Child("priorityClassName"))...)
	}
	if r.NodeAffinity != nil && r.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if _, err := nodeaffinity.NewNodeSelector(r.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution); err != nil {
			errs = append(errs, field.Invalid(path.Child("nodeAffinity"), field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

func (r *renderer) validateImages(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if r.Image != "" {
		errs = addon.ValidateImage(r.Image, path.Child("image"))
	} else if r.SourceDirectory != "" {
		errs = append(errs, field.Required(path.Child("image"), "sourceDirectory is a directory in it"))
	}
	if r.InstallerImage != "" {
		errs = append(errs, addon.ValidateImage(r.InstallerImage, path.Child("installerImage"))...)
	} else if r.Image == "" || r.SourceDirectory != "" {
		errs = append(errs, field.Required(path.Child("installerImage"), "name a Fleetwright spoke image here, or start the manager with --spoke-image"))
	}
	return errs
}
