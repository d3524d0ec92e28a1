package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationPatch is a merge patch that sets annotations. A nil value removes its annotation.
type annotationPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
}

// annotate sets one annotation, or removes it if value is nil.
func (s *session) annotate(ctx context.Context, object client.Object, key string, value *string) error {
	return s.annotateAtVersion(ctx, object, "", key, value)
}

// annotateAtVersion is annotate, but fails with a conflict unless the object has this resourceVersion, or that is empty.
func (s *session) annotateAtVersion(ctx context.Context, object client.Object, resourceVersion, key string, value *string) error {
	var patch annotationPatch
	patch.Metadata.ResourceVersion = resourceVersion
	patch.Metadata.Annotations = map[string]*string{key: value}
	text, err := json.Marshal(patch)
	if err != nil {
		return errors.WithStack(err)
	}

	err = s.hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, text), client.FieldOwner("fleetwright-cli"))
	return errors.WithStack(err)
}

// request sets an annotation for the manager to act on, and prints the outcome.
func (s *session) request(ctx context.Context, object client.Object, key string, value *string, result outcome) error {
	if err := s.annotate(ctx, object, key, value); err != nil {
		return err
	}
	if s.isManagerDown(ctx) {
		s.out.warn("No manager is running. This takes effect when one does")
	}
	return s.out.printOutcomes(result)
}

// outcome is what a command has done to one object.
type outcome struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Result    string `json:"result"`
}

func newOutcome(kind string, object client.Object, result string) outcome {
	return outcome{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), Result: result}
}

// printOutcomes prints a line for each outcome, as kubectl does.
func (p *printer) printOutcomes(outcomes ...outcome) error {
	return p.print(outcomes, func() {
		for _, o := range outcomes {
			p.line("%s/%s %s", strings.ToLower(o.Kind), o.Name, o.Result)
		}
	})
}
