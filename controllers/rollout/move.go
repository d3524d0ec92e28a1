package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// This file has rollout's part in clusterctl move.

// arrivalTimeout is how long an add-on waits for the rest of a move to arrive.
const arrivalTimeout = 2 * time.Minute

// awaitRestOfMove holds the first revision of a new add-on whose clusters already run another
// revision. A move brings the AddonRollout after everything that the revisions are made of.
func (p *pass) awaitRestOfMove(ctx context.Context, revision string) (waits bool, err error) {
	until := p.addon.GetCreationTimestamp().Add(arrivalTimeout)
	if p.storedRecord != nil || p.Clock.Now().After(until) {
		return false, nil
	}
	clusterAddons, err := p.Directory.ClusterAddons(ctx, p.clusterScope(), slots.InSlot(p.slot))
	if err != nil {
		return false, err
	}
	runsAnotherRevision := func(clusterAddon v1alpha1.ClusterAddon) bool {
		return clusterAddon.Spec.Addon == p.ref && clusterAddon.Spec.Revision != revision
	}
	if !slices.ContainsFunc(clusterAddons, runsAnotherRevision) {
		return false, nil
	}

	p.wake(until.Add(time.Second))
	p.badInput = new(condition.Progressing.Because(v1alpha1.ProgressingReason,
		"Its clusters run another revision, as in the middle of a move: waiting until %s for the rest to arrive", until.UTC().Format(time.RFC3339)))
	return true, nil
}

// labelInputsForMove has clusterctl move carry the Secrets and ConfigMaps that the add-on uses.
func (p *pass) labelInputsForMove(ctx context.Context) error {
	captured := p.lastCapture()
	if captured == nil {
		return nil
	}

	var errs []error
	used := captured.inputs
	if captured.spec != nil && captured.spec.LabelledSecrets {
		secrets, err := p.sensorCredentialsWithoutMoveLabel(ctx)
		errs = append(errs, err)
		used = slices.Concat(used, secrets)
	}
	for _, input := range used {
		metadata, err := p.Data.Metadata(ctx, input.Kind, input.ObjectKey)
		if err == nil {
			err = reconcile.LabelForMove(ctx, p.Client, metadata)
		}
		errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "labelling %s %s for clusterctl move", input.Kind, input.Name))
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) sensorCredentialsWithoutMoveLabel(ctx context.Context) ([]inputs.Source, error) {
	selector, _ := labels.Parse(v1alpha1.SensorCredentialsLabel + "=true,!" + reconcile.MoveLabel) // It is constant.
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	if err := p.Client.List(ctx, list, client.InNamespace(p.ref.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, errors.Wrap(err, "listing Secrets")
	}
	var secrets []inputs.Source
	for _, secret := range list.Items {
		secrets = append(secrets, inputs.Secret(secret.Namespace, secret.Name))
	}
	return secrets, nil
}
