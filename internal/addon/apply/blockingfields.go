package apply

// An apply merges into the live object, and the result can be invalid though the
// desired object is not: a defaulted rollingUpdate forbids the strategy Recreate,
// and a port that somebody renumbered has the name of a desired port. This file finds
// the live fields that stand in the way.

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// refusedFields returns the field names along each path that a refusal is about.
func refusedFields(err error) [][]string {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) || !apierrors.IsInvalid(err) {
		return nil
	}
	details := refusal.Status().Details
	if details == nil {
		return nil
	}

	var paths [][]string
	for _, cause := range details.Causes {
		path := subscript.ReplaceAllString(cause.Field, "")
		paths = append(paths, strings.Split(path, "."))
	}
	return paths
}

// blockingFields returns the live fields that the add-on does not set and that are
// nearest to the refused fields. It leaves out the fields that have been tried.
func (o *ownership) blockingFields(refused [][]string, tried *fieldpath.Set) *fieldpath.Set {
	owned := fieldpath.NewSet()
	for _, fields := range o.fields {
		owned = owned.Union(fields)
	}
	extra := fieldref.Extra(body(o.item.live), body(o.item.desired), owned)
	candidates := o.filter(extra, func(path fieldpath.Path) bool {
		return !o.isMetadata(path) && !o.isProtected(path) && !tried.Has(path)
	})

	blocking := fieldpath.NewSet()
	for _, field := range refused {
		blocking = blocking.Union(o.nearest(candidates, field))
	}
	return blocking
}

// nearest returns the candidates that share the longest prefix with a field.
func (o *ownership) nearest(candidates *fieldpath.Set, field []string) *fieldpath.Set {
	for depth := len(field); depth > 0; depth-- {
		near := o.filter(candidates, func(path fieldpath.Path) bool {
			names := fieldref.Names(path)
			shared := min(len(names), depth)
			return slices.Equal(names[:shared], field[:shared])
		})
		if !near.Empty() {
			return near
		}
	}
	return fieldpath.NewSet()
}

// applyWithoutBlockingFields answers a refused apply by removing ever more of the live
// fields around the refused fields. It returns the refusal if that cannot help.
func (p *pass) applyWithoutBlockingFields(ctx context.Context, i *item, refusal error) (*unstructured.Unstructured, error) {
	tried := fieldpath.NewSet()
	for {
		blocking := p.liveOwnership(i).blockingFields(refusedFields(refusal), tried)
		if blocking.Empty() {
			return nil, refusal
		}

		// Nothing is taken from other managers for an object that is invalid on its own.
		if tried.Empty() {
			err := p.dryRunReplacement(ctx, i)
			if apierrors.IsInvalid(err) {
				return nil, refusal
			}
			if err != nil {
				return nil, err
			}
		}

		tried = tried.Union(blocking)
		applied, err := p.applyOnce(ctx, i, blocking)
		if !apierrors.IsInvalid(err) {
			return applied, err
		}
		refusal = err
	}
}

// dryRunReplacement asks whether the desired object is a valid update on its own.
func (p *pass) dryRunReplacement(ctx context.Context, i *item) error {
	replacement := p.objectToApply(i)
	replacement.SetResourceVersion(i.live.GetResourceVersion())
	_, err := p.client(i).Update(ctx, replacement, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}
