package render

import (
	"fmt"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// maxMergedBytes bounds the JSON that is read to check all overrides, or to apply those of one cluster.
	maxMergedBytes = 8 << 20
	// maxInputs bounds the sources and Secrets that a spec and all its overrides name.
	maxInputs = 1000
)

var errMergesTooLarge = errors.Errorf("the number of overrides times the size of the settings is more than %d MiB: split the add-on", maxMergedBytes>>20)

// checkOverrideWork refuses overrides that would take long to check, since each is applied to all settings.
func checkOverrideWork(settings []byte, overrides []v1alpha1.Override, path *field.Path) field.ErrorList {
	if len(settings)*len(overrides) > maxMergedBytes {
		return field.ErrorList{field.Forbidden(path, errMergesTooLarge.Error())}
	}
	return nil
}

func tooManyInputs(path *field.Path) field.ErrorList {
	return field.ErrorList{field.Forbidden(path, fmt.Sprintf("the add-on names more than %d sources and Secrets: split it", maxInputs))}
}

func tooManyRemoteSources(path *field.Path) field.ErrorList {
	return field.ErrorList{field.Forbidden(path, fmt.Sprintf("the add-on names more than %d Git, OCI and HTTP sources: split it", v1alpha1.MaxRemoteSources))}
}
