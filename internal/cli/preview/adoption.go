package preview

// This file finds the objects that are new to a slot, and that it would adopt. It quotes nothing of a live object.

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

// findAdoptions corrects the changes that show an existing object as created.
func (s *slotDiff) findAdoptions(ctx context.Context) {
	if s.after.plan == nil || s.after.plan.Settings.Adopt == v1alpha1.AdoptNever {
		return
	}
	for i := range s.change.Objects {
		change := &s.change.Objects[i]
		if change.Action != Create || isDefinition(change.key) {
			continue
		}
		cluster, err := s.edit.after.ask()
		if err != nil {
			change.MayBeAdopted = true
			continue
		}
		live, err := readLive(ctx, cluster.workload, s.arriving[change.key])
		if err != nil {
			s.addUnknown("%s may exist already: %s", change.key, err)
		}
		// An object of another slot is handed over, or is in the way.
		if live != nil && live.GetLabels()[v1alpha1.SlotLabel] == "" {
			*change = s.adoptionOf(s.arriving[change.key].DeepCopy(), live)
		}
	}
}

// readLive returns nil if the cluster lacks the object.
func readLive(ctx context.Context, cluster *apply.Cluster, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	objects, err := cluster.Objects(desired.GroupVersionKind(), desired.GetNamespace())
	if objects == nil {
		return nil, err
	}
	live, err := objects.Get(ctx, desired.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, errors.WithStack(err)
}

func (s *slotDiff) adoptionOf(desired, live *unstructured.Unstructured) Change {
	key := apply.KeyOf(desired)
	change := Change{key: key, Object: key.String(), Action: Adopt}
	apply.KeepIgnored(desired, live, s.ignore)
	var paths []string
	for _, field := range slices.Sorted(maps.Keys(desired.Object)) {
		if !slices.Contains([]string{"metadata", "status", "stringData"}, field) {
			paths = append(paths, unmetFields(field, desired.Object[field], live.Object[field])...)
		}
	}

	if s.after.plan.Settings.Adopt == v1alpha1.AdoptIfIdentical {
		change.Reason = "only if it is identical"
		if len(paths) > 0 && !s.differ.serverDryRun {
			s.addUnknown("%s exists and seems to differ, so adopt IfIdentical may refuse it: --server-dry-run asks the cluster", key)
		}
		return change
	}

	changesPods := slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, "spec.template") })
	change.Restarts = changesPods && rollsOut(desired)
	if rollsOut(desired) && !changesPods {
		s.addUnknown("%s restarts its pods if its installer has set fields of the pod template that the add-on lacks", key)
	}
	mayNameSecrets := s.after.confidential || s.after.hasChartSecrets || manifest.IsSecret(desired)
	switch {
	case mayNameSecrets:
		change.Reason = "what differs is overwritten"
	case len(paths) > 0:
		change.Reason = "it changes in " + strings.Join(paths, ", ")
	default:
		change.Reason = "it has all of the add-on's fields"
	}
	return change
}
