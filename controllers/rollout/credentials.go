package rollout

// Credentials go through the waves on their own, so that a revision that waits for an approval,
// or has failed, does not keep a new key out. The planner is the same, and so are the places in
// maxConcurrent and the gates.

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
)

// advanceCredentials runs the planner for the credentials, and puts its progress into the record.
// It also serves the clusters that wait for another add-on, since that can take days.
func (p *pass) advanceCredentials(ctx context.Context, contest *slots.Contest, won []target, members []*waves.Member) error {
	record := &p.record.Spec
	progress := cmp.Or(record.CredentialsProgress, &v1alpha1.RolloutProgress{Revision: waves.CredentialsTarget, Complete: true})
	isAtRest := progress.Complete && len(progress.Updating) == 0
	hasWork := slices.ContainsFunc(won, p.hasCredentialsWork) || slices.ContainsFunc(p.fleet.yielding, p.hasCredentialsWork)
	if isAtRest && !hasWork {
		return nil
	}

	var holders []*waves.Member
	for i, t := range won {
		holders = append(holders, p.newCredentialsMember(t, members[i]))
	}
	for _, t := range p.fleet.yielding {
		member, err := p.newMember(ctx, contest, t)
		if err != nil {
			return err
		}
		holders = append(holders, p.newCredentialsMember(t, member))
	}
	p.fleet.credentials = waves.Plan(waves.Input{
		Settings: p.settings.ForCredentials(),
		Now:      p.Clock.Now(),
		Target:   waves.CredentialsTarget,
		LastGood: waves.CredentialsTarget,
		Progress: progress,
		Members:  holders,
		Answers:  p.record.Status.Answers,
		Occupied: placesOf(record.Progress),
	})
	if p.fleet.credentials.Progress.Round != "" {
		record.CredentialsProgress = p.fleet.credentials.Progress
	}
	p.wake(p.fleet.credentials.WakeAt)

	for i, t := range p.fleet.yielding {
		order := orders{content: &waves.Order{}, credentials: p.fleet.credentials.Orders[t.name]}
		spec := *t.current.Spec.DeepCopy()
		spec.Change = contentChange(&spec)
		p.addCredentialsOrder(&spec, t, holders[len(won)+i], order.credentials)
		p.addChecks(&spec, order)
		p.planWrite(t, spec)
	}
	return nil
}

// hasFailedIn reports whether a cluster still runs content that has failed there.
func (p *pass) hasFailedIn(member *waves.Member) bool {
	progress := p.record.Spec.Progress
	if progress == nil || progress.Failure == nil || member.Revision != progress.Revision || member.InputsRolledBack {
		return false
	}
	isUnderWatch := progress.Failure.Cluster == member.Name && member.Change != nil
	return isUnderWatch || p.indexOf(progress).passedOver.Has(member.Name)
}

func (p *pass) hasCredentialsWork(t target) bool {
	return t.isGiven(p.ref) && (t.current.Status.PendingInputs.Credentials || hasCredentialsOnTrial(t.current))
}

func hasCredentialsOnTrial(clusterAddon *v1alpha1.ClusterAddon) bool {
	return clusterAddon != nil && clusterAddon.Spec.Change != nil && clusterAddon.Spec.Change.Credentials
}

// newCredentialsMember describes a cluster to the planner as if credentials were all that it gets.
func (p *pass) newCredentialsMember(t target, member *waves.Member) *waves.Member {
	holder := &waves.Member{
		Name:        member.Name,
		Wave:        member.Wave,
		Revision:    waves.CredentialsTarget,
		Paused:      member.Paused,
		Unreachable: member.Unreachable,
	}
	switch {
	case member.FirstInstall:
		// It gets the hub's credentials anyway.
		return holder
	case member.Revision == "":
		// A trial that has lost its ClusterAddon starts again.
		holder.Pending = t.active() == nil && p.hasPlace(p.record.Spec.CredentialsProgress, t)
		return holder
	}

	spec := &t.current.Spec
	holder.Report = member.Report
	holder.WaitingFor = member.WaitingFor
	holder.Applied = member.Applied
	holder.IsRecovering = member.IsRecovering
	holder.Pending = member.Report.Phase != 0 && t.current.Status.PendingInputs.Credentials
	holder.MayBePending = true
	holder.WasBroken = p.hasFailedIn(member)
	holder.InputsCheckedAt = member.InputsCheckedAt
	if member.Pin != nil {
		holder.Pin = new(waves.CredentialsTarget)
	}
	if hasCredentialsOnTrial(t.current) {
		change := *spec.Change
		change.StartedAt = metav1.NewTime(spec.CredentialsAt.Time)
		holder.Change = &change
		holder.Gates = p.judge(t.current)
	}
	return holder
}

// addCredentialsOrder adds the order for the credentials to a spec whose change is only that of
// its content. One change watches both.
func (p *pass) addCredentialsOrder(spec *v1alpha1.ClusterAddonSpec, t target, member *waves.Member, order *waves.Order) {
	current := t.active()
	starts := order.Move == waves.Start
	isOnTrial := starts || (hasCredentialsOnTrial(current) && !order.EndChange && spec.Addon == current.Spec.Addon)
	if !isOnTrial {
		if spec.Change != nil {
			spec.Change.Credentials = false
		}
		return
	}

	switch {
	case spec.Change != nil:
	case starts:
		spec.Change = p.newWatch(t, member)
		spec.Change.OnlyCredentials = true
	default:
		spec.Change = current.Spec.Change.DeepCopy()
		spec.Change.OnlyCredentials = true
		spec.Change.From = nil
	}
	spec.Change.Credentials = true
	spec.Change.Trial = v1alpha1.TrialUpdate
	if starts {
		spec.CredentialsAt = new(metav1.NewMicroTime(p.Clock.Now().Truncate(time.Microsecond)))
		spec.Change.DueAt = p.newWatch(t, member).DueAt
	}
}

// contentChange returns a ClusterAddon's change, unless that is only about credentials.
func contentChange(spec *v1alpha1.ClusterAddonSpec) *v1alpha1.Change {
	if spec.Change == nil || spec.Change.OnlyCredentials {
		return nil
	}
	return spec.Change
}
