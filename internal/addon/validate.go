package addon

import (
	// Image digests parse only once their hash is linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateName checks the name of an object that a setting refers to.
func ValidateName(name string, path *field.Path) field.ErrorList {
	return Invalid(path, name, validation.IsDNS1123Subdomain(name))
}

// ValidateImage checks a container image's name.
func ValidateImage(image string, path *field.Path) field.ErrorList {
	if image == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return field.ErrorList{field.Invalid(path, image, err.Error())}
	}
	return nil
}

// ValidateRegistry checks a registry with an optional path.
func ValidateRegistry(registry string, path *field.Path) field.ErrorList {
	// Only a name that starts with a registry comes out of normalising unchanged.
	if _, err := reference.ParseNamed(strings.TrimRight(registry, "/") + "/some/image"); err != nil {
		return field.ErrorList{field.Invalid(path, registry, "must be a registry with an optional path, such as docker.io or registry.example.com/mirror, without https:// or a tag")}
	}
	return nil
}

// OneOf checks an enumeration.
func OneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

// Invalid turns the messages of apimachinery's Is functions into field errors.
func Invalid(path *field.Path, value string, messages []string) field.ErrorList {
	var errs field.ErrorList
	for _, message := range messages {
		errs = append(errs, field.Invalid(path, value, message))
	}
	return errs
}
