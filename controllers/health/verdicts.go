package health

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/remote"
)

func (p *pass) isPaused() bool { return p.Held != nil && p.Held.Reason == v1alpha1.ClusterPausedReason }

// evaluate records what has been found. There is nothing while the cluster cannot be seen.
func (p *pass) evaluate(ctx context.Context) error {
	if p.Policy == nil || p.Blind != nil {
		return nil
	}
	var errs []error
	for _, f := range p.findings {
		err := p.record(ctx, f)
		errs = append(errs, errors.Wrap(err, f.Key()))
		if remote.IsLinkError(err) {
			break // Each further Machine would hold this worker for another timeout.
		}
	}
	for check, result := range p.Report.Results {
		if p.Enforcing() && capi.ClaimStateOf(check) == capi.Claimed {
			errs = append(errs, p.writeCheckStatus(ctx, check, result))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) record(ctx context.Context, f *diagnosis.Finding) error {
	// A label that lost to a newer Machine is written in a moment. One that is refused must not stop the repair.
	if p.Contest(f) != "" || apierrors.IsConflict(p.labelErrors[f.Key()]) {
		return nil
	}
	incident, fails := p.incidents.open[f.Key()], f.Has(v1alpha1.HealthCheckCause)
	// An ordinary scale-down is no incident, though its Node goes too. One that stock
	// got to before an observer could look is.
	opens := incident == nil && len(f.Causes) > 0 &&
		(!f.IsDeleting() || fails && !p.Enforcing() && conditions.Has(f.Machine, clusterv1.MachineOwnerRemediatedCondition))
	if opens || fails && p.Enforcing() && !conditions.IsFalse(f.Machine, clusterv1.MachineHealthCheckSucceededCondition) {
		live, err := p.OnLiveNode(ctx, f.Subject)
		if err != nil {
			return err
		} else if !slices.Equal(live.Keys(), f.Keys()) {
			p.Wake(p.Now.Add(5 * time.Second))
			return nil
		}
	}
	// The verdict goes first, or it would cross with the request for a repair.
	if err := p.writeVerdict(ctx, f, incident); err != nil || !opens {
		return err
	}
	return p.open(ctx, f)
}

func (p *pass) writeVerdict(ctx context.Context, f *diagnosis.Finding, incident *v1alpha1.Remediation) error {
	switch {
	case !p.Enforcing() || f.Check == nil || f.Verdict.Outcome == mhc.Undecided:
		return nil
	case f.Verdict.Outcome == mhc.Unhealthy:
		return p.mark(ctx, f, capi.MarkUnhealthy(f.Verdict))
	// A passing health check must not cancel what was asked for because of a signal.
	case incident != nil && incident.Spec.IsAsking() && !incident.Spec.Plan.IsForHealthCheck():
		return nil
	}
	// These include a request that stock made before the claim.
	for _, check := range f.Checks {
		if template := check.Spec.Remediation.TemplateRef; template.IsDefined() && conditions.Has(f.Machine, clusterv1.MachineExternallyRemediatedCondition) {
			request := capi.ExternalRequest{ObjectKey: client.ObjectKeyFromObject(f.Machine), Template: v1alpha1.TemplateReference{APIVersion: template.APIVersion, Kind: template.Kind}}
			if err := request.Delete(ctx, p.Client, p.Live); err != nil {
				return err
			}
		}
	}
	return p.mark(ctx, f, capi.MarkHealthy)
}

func (p *pass) mark(ctx context.Context, f *diagnosis.Finding, mark capi.MachineChange) (err error) {
	f.Machine, err = capi.PatchMachine(ctx, p.Client, f.Machine, mark)
	return err
}

// withdrawRequests takes back what owners have not yet acted on, during a hold and
// from Machines that are now to be skipped, whoever made the request. It needs no
// workload cluster, so a person can stop a repair in one that is cut off.
func (p *pass) withdrawRequests(ctx context.Context) error {
	// Owners stop for spec.paused, but not for the annotation.
	if ptr.Deref(p.Cluster.Spec.Paused, false) {
		return nil
	}
	var errs []error
	for _, f := range p.findings {
		incident := p.incidents.open[f.Key()]
		inCharge := p.Enforcing() && p.Claimant() != "" && !p.IsLeftToClusterAPI(f) || incident != nil && incident.Spec.Mode == v1alpha1.ModeEnforce
		if f.Machine != nil && inCharge && !f.IsDeleting() && (p.Stopped() != nil || metav1.HasAnnotation(f.Machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation)) {
			errs = append(errs, p.mark(ctx, f, capi.ClearOwnerRemediation))
		}
	}
	return kerrors.NewAggregate(errs)
}
