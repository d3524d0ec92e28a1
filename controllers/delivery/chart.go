package delivery

// This file has delivery's part in a Helm chart. Package release has the rest.

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/helm"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// prepareChart renders a slot's chart, unless the cluster has that render. What is wrong with the chart is a *chart.Failure.
func (p *pass) prepareChart(ctx context.Context, engine *apply.Cluster, plan *render.Plan, gathered addon.Facts, given *v1alpha1.ClusterAddon) (*release.Release, error) {
	wanted, err := plan.Chart(gathered)
	if err != nil {
		return nil, chart.Failf("%s", err)
	}
	// The token is for this cluster and revision alone, so one that is left in Git confirms little.
	lossToken := given.Spec.Revision + "/regenerate-" + p.cluster.Namespace + "/" + p.cluster.Name
	return p.reconciler.Releases.Prepare(ctx, engine, release.Wanted{
		Chart:           wanted,
		Slot:            gathered.Slot,
		Client:          chart.Client{Addon: given.Spec.Addon, Cluster: string(p.clusterAddon.UID) + "/" + gathered.Slot},
		AddonRevision:   given.Spec.Revision,
		IsRollback:      given.Spec.Rollback,
		IsNewToHub:      given.Status.AppliedRevision == "" || given.Status.Release == nil,
		Adopt:           plan.Settings.Adopt,
		LossToken:       lossToken,
		IsLossConfirmed: waves.ListsToken(p.addon().GetAnnotations()[v1alpha1.ConfirmAnnotation], lossToken),
	})
}

// outcomeOfChartError returns false for an error that is no fault of the chart or its release.
func outcomeOfChartError(err error) (outcome, bool) {
	var failure *chart.Failure
	var stopped release.StopError
	switch {
	case errors.As(err, &failure):
		// What the chart has missed in the cluster may yet arrive.
		result := renderFailed(failure)
		result.Retry = true
		return result, true
	case errors.As(err, &stopped):
		return outcome{State: stopped.State, Retry: true, AwaitedConfirmation: stopped.Confirmation}, true
	}
	return outcome{}, false
}

// applyChart applies a chart's objects between its hooks.
func (p *pass) applyChart(ctx context.Context, engine *apply.Cluster, request apply.Request, prepared *release.Release) (outcome, error) {
	request.Objects, request.HookObjects = release.SplitHooks(request.Objects)
	// The release changes its hooks, and other clusters share the rendered objects.
	for i, hook := range request.HookObjects {
		request.HookObjects[i] = hook.DeepCopy()
	}
	delivery := prepared.Deliver(request.Objects, request.HookObjects, p.hookOptions())
	request.Hooks = delivery
	request.Inherited = prepared.Inherited
	request.Confidential = prepared.SpreadsSecrets()
	request.RedactsRefusals = prepared.Rendered.HasSecrets

	result, err := p.apply(ctx, engine, request)
	result.Notices = append(result.Notices, delivery.Notices...)
	p.release = prepared.Status()
	p.reportExpiry(&result)
	return result, err
}

func (p *pass) hookOptions() release.HookOptions {
	options := release.HookOptions{MayDeleteData: p.clusterAddon.Spec.DeleteData}
	if source := p.contest.Find(p.clusterAddon.Spec.Addon); source != nil {
		annotations := source.Object.GetAnnotations()
		options.Attempt = annotations[v1alpha1.RefreshAnnotation] + " " + annotations[v1alpha1.RetryAnnotation]
	}
	return options
}

// reportExpiry warns once of a certificate that is near its end. With one that has expired, the add-on no longer works.
func (p *pass) reportExpiry(result *outcome) {
	if p.release == nil || p.release.CertificateWarning == "" {
		return
	}
	warning := p.release.CertificateWarning
	reported := p.clusterAddon.Status.Release
	if reported == nil || reported.CertificateWarning != warning {
		notice := apply.Notice{Reason: v1alpha1.CertificateExpiringReason, Message: warning, Warning: true, Object: corev1.ObjectReference{Kind: "Secret"}}
		result.Notices = append(result.Notices, notice)
	}

	hasExpired := p.reconciler.Clock.Now().After(p.release.CertificatesExpireAt.Time)
	switch {
	case result.Phase != condition.Ready:
	case hasExpired:
		result.State = condition.Stalled.Because(v1alpha1.CertificateExpiredReason, "%s", warning)
	default:
		result.State = condition.Ready.Because(result.Reason, "%s. %s", result.Message, warning)
	}
}

// removalHooks returns nil unless a chart's objects are to be deleted.
func (p *pass) removalHooks(ctx context.Context, engine *apply.Cluster) (apply.Hooks, error) {
	spec := &p.clusterAddon.Spec
	if spec.Addon.Kind != helm.KindName || spec.Removal.Policy != v1alpha1.RemovalDelete {
		return nil, nil
	}
	// A removal gets no new revision, so a person's wish to skip a hook is read from the add-on itself.
	var skipped []string
	if source := p.contest.Find(spec.Addon); source != nil {
		settings, _ := source.Object.GetSettings().(*v1alpha1.HelmAddonSettings)
		skipped = settings.Hooks.Skip
	}
	return release.NewRemoval(ctx, engine, spec.Slot, skipped, p.hookOptions())
}
