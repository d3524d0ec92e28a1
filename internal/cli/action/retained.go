package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// DeleteRetained deletes a retained object with its data. Its tokens hold the objects' UIDs,
// so they cover no object that is retained later.
type DeleteRetained struct {
	Addon v1alpha1.AddonReference
	// Object is KIND/NAME or KIND/NAMESPACE/NAME.
	Object string
	// Cluster is empty for every Cluster that retains the object.
	Cluster client.ObjectKey
}

// Plan implements Action.
func (d DeleteRetained) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	addon, err := hub.Addon(ctx, d.Addon)
	if err != nil {
		return nil, err
	}
	slots, err := hub.Slots(ctx, addon.Addon)
	if err != nil {
		return nil, err
	}

	settings := settingsOf(addon.Addon)
	// pendingTokens are earlier confirmations whose objects have yet to be deleted.
	var details, newTokens, pendingTokens []string
	for _, slot := range slots {
		key := slot.ClusterKey()
		isChosenCluster := d.Cluster.Name == "" || d.Cluster == key
		isChosenSlot := isChosenCluster && slot.Spec.Addon == d.Addon

		matches := 0
		for _, object := range slot.Status.Retained {
			switch {
			case isChosenSlot && d.names(object):
				details = append(details, fmt.Sprintf("%s will be deleted in Cluster %s. It was retained because %s", object, key, object.Reason))
				newTokens = append(newTokens, object.DeleteWord())
				matches++
			case settings.HasToken(v1alpha1.ConfirmAnnotation, object.DeleteWord()):
				pendingTokens = append(pendingTokens, object.DeleteWord())
			}
		}
		if matches > 1 {
			return nil, errors.Errorf("%s names %d objects in Cluster %s: give KIND/NAMESPACE/NAME", d.Object, matches, key)
		}
	}
	if len(newTokens) == 0 {
		return nil, errors.Errorf("the add-on retains no %s: fleetwright explain cluster lists what is retained", d.Object)
	}

	plan := Plan{
		Title:    "Delete the retained object",
		Summary:  "The object is deleted with its data. No rollback brings it back.",
		Details:  details,
		Question: "Delete this, with its data?",
		Disrupts: true,
		basis:    newTokens,
	}
	value := strings.Join(slices.Concat(addon.currentConfirmations(), pendingTokens, newTokens), ",")
	confirmation := request{key: v1alpha1.ConfirmAnnotation, value: &value, result: "confirmed: the deletion of " + d.Object}
	return hub.planAddonRequest(ctx, plan, addon, confirmation), nil
}

// names reports whether an object is the object to delete. The kind may be in any case, and in the plural.
func (d DeleteRetained) names(object v1alpha1.RetainedObject) bool {
	kind, name, _ := strings.Cut(d.Object, "/")
	isSameKind := strings.EqualFold(kind, object.Kind) || strings.EqualFold(kind, object.Kind+"s")
	isSameName := name == object.Name || name == object.Namespace+"/"+object.Name
	return isSameKind && isSameName
}

// currentConfirmations returns the tokens in the confirm annotation that are about the current revision.
func (a Addon) currentConfirmations() []string {
	annotation := a.GetAnnotations()[v1alpha1.ConfirmAnnotation]

	var tokens []string
	for token := range strings.SplitSeq(annotation, ",") {
		if strings.HasPrefix(strings.TrimSpace(token), a.Rollout.CurrentRevision) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}
