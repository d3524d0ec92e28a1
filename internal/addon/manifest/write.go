package manifest

import (
	"fmt"
	"io"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Write prints objects as YAML documents.
func Write(to io.Writer, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return errors.WithStack(err)
		}
		if _, err := fmt.Fprintf(to, "---\n%s", text); err != nil {
			return errors.WithStack(err)
		}
	}
	return nil
}
