package apply

// An apply merges into the live object, and the result can be invalid though the
// desired object is not: a defaulted rollingUpdate forbids the strategy Recreate,
// and a port that somebody renumbered has the name of ours. This file finds the
// live fields that stand in the way.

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
	if !errors.As(err, &refusal) || !apierrors.IsInvalid(err) || refusal.Status().Details == nil {
		return nil
	}
	var paths [][]string
	for _, cause := range refusal.Status().Details.Causes {
		paths = append(paths, strings.Split(subscript.ReplaceAllString(cause.Field, ""), "."))
	}
	return paths
}

// blockers returns the live fields that the add-on does not set and that are
// nearest to the refused fields, leaving out those that have been tried.
func (o *ownership) blockers(refused [][]string, tried *fieldpath.Set) *fieldpath.Set {
	known := fieldpath.NewSet()
	for _, fields := range o.fields {
		known = known.Union(fields)
	}
	extra := o.filter(fieldref.Extra(body(o.item.live), body(o.item.desired), known), func(path fieldpath.Path) bool {
		return !o.isMetadata(path) && !o.isSpared(path) && !tried.Has(path)
	})
	found := fieldpath.NewSet()
	for _, field := range refused {
		for depth := len(field); depth > 0; depth-- {
			near := o.filter(extra, func(path fieldpath.Path) bool {
				along := fieldref.Names(path)
				common := min(len(along), depth)
				return slices.Equal(along[:common], field[:common])
			})
			if !near.Empty() {
				found = found.Union(near)
				break
			}
		}
	}
	return found
}

// applyWithoutBlockers answers a refused apply by removing ever more of the live
// fields around the refused ones. It returns the refusal if that cannot help.
func (p *pass) applyWithoutBlockers(ctx context.Context, i *item, refusal error) (*unstructured.Unstructured, error) {
	tried := fieldpath.NewSet()
	for {
		blockers := p.liveOwnership(i).blockers(refusedFields(refusal), tried)
		if blockers.Empty() {
			return nil, refusal
		}
		if tried.Empty() {
			if err := p.dryRunReplacement(ctx, i); apierrors.IsInvalid(err) {
				return nil, refusal
			} else if err != nil {
				return nil, err
			}
		}
		tried = tried.Union(blockers)
		applied, err := p.applyOnce(ctx, i, blockers)
		if !apierrors.IsInvalid(err) {
			return applied, err
		}
		refusal = err
	}
}

// dryRunReplacement asks whether the desired object is a valid update on its own.
// Nothing is taken from others for one that is not.
func (p *pass) dryRunReplacement(ctx context.Context, i *item) error {
	replacement := p.toApply(i)
	replacement.SetResourceVersion(i.live.GetResourceVersion())
	_, err := p.client(i).Update(ctx, replacement, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}
