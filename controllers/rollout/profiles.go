package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=agentprofiles,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=agentprofiles/status,verbs=update

const agentIndex = "agent"

func agentOf(profile *v1alpha1.AgentProfile) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: agent.KindName, Namespace: profile.Namespace, Name: profile.Spec.Agent}
}

// readProfiles lists the add-on's profiles, oldest first, and stamps each with its age.
func (p *pass) readProfiles(ctx context.Context) error {
	if p.ref.Kind != agent.KindName {
		return nil
	}
	var list v1alpha1.AgentProfileList
	if err := p.Client.List(ctx, &list, client.InNamespace(p.ref.Namespace), client.MatchingFields{agentIndex: p.ref.Name}); err != nil {
		return errors.Wrap(err, "listing AgentProfiles")
	}
	for i := range list.Items {
		profile := &list.Items[i]
		if profile.DeletionTimestamp != nil {
			continue
		}
		if at, stamped := agent.CreatedAt(profile); !stamped && !reconcile.IsMoving(profile) {
			before := reconcile.OptimisticPatch(profile)
			metav1.SetMetaDataAnnotation(&profile.ObjectMeta, v1alpha1.CreatedAtAnnotation, at.UTC().Format(time.RFC3339))
			if err := p.Client.Patch(ctx, profile, before); client.IgnoreNotFound(err) != nil {
				return errors.Wrapf(err, "stamping the age of AgentProfile %s", profile.Name)
			}
		}
		p.profiles = append(p.profiles, profile)
	}
	slices.SortFunc(p.profiles, agent.OldestFirst)
	return nil
}

// admitProfiles returns the profiles for a new revision. A bad one that never
// ran is left out. One that runs holds the revision, since leaving it out would
// take its nodes' settings away.
func (p *pass) admitProfiles(c *capture, current *revision.Snapshot) (admitted []addon.Profile) {
	c.badProfiles = map[string]string{}
	for _, profile := range p.profiles {
		errs := agent.ValidateProfile(profile)
		if len(errs) == 0 {
			errs = c.spec.CheckProfile(profile)
		}
		if len(errs) == 0 && len(admitted) == v1alpha1.MaxProfiles {
			errs = append(errs, field.TooMany(field.NewPath("spec", "agent"), len(p.profiles), v1alpha1.MaxProfiles))
		}
		if len(errs) == 0 {
			admitted = append(admitted, addon.Profile{Name: profile.Name, ProfileSettings: profile.Spec.ProfileSettings})
			continue
		}
		c.badProfiles[profile.Name] = errs.ToAggregate().Error()
		if current != nil && slices.ContainsFunc(current.Profiles, func(running addon.Profile) bool { return running.Name == profile.Name }) {
			c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidProfileReason, "Correct or delete AgentProfile %s: %s", profile.Name, errs.ToAggregate()))
		}
	}
	return admitted
}
