package state

// This file finds the health checks that only Cluster API's controller can act on.

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

const (
	// A right that is missing is asked for again soon, and one that is there only at a later pass.
	recheckMissingRight, recheckRight = 15 * time.Second, 2 * time.Minute
	rememberedRights                  = 4096
)

type rightsKey struct {
	namespace string
	template  schema.GroupVersionKind
}

// rightsAnswer says whether the manager may make requests from a kind of template.
type rightsAnswer struct {
	// missing is the right that it lacks, or is empty.
	missing string
	// unserved is true if the hub has no such kind, which Cluster API could not use either.
	unserved  bool
	expiresAt time.Time
}

// rightsCache remembers the API server's answers. The zero value is ready to use.
type rightsCache struct {
	once    sync.Once
	answers *lru.Cache
}

// CheckRights fills in a Charge's Barred, and RightsRecheckAt.
func (h *Hub) CheckRights(ctx context.Context, c *ClusterPolicy) error {
	for _, check := range c.Checks {
		template := check.Spec.Remediation.TemplateRef
		if !c.Enforcing() || !template.IsDefined() {
			continue
		}
		answer, err := h.rightsTo(ctx, rightsKey{check.Namespace, schema.FromAPIVersionAndKind(template.APIVersion, template.Kind)})
		if err != nil {
			return errors.Wrapf(err, "checking the manager's rights to the templateRef of MachineHealthCheck %s", check.Name)
		}
		if answer.missing != "" || answer.unserved {
			c.RightsRecheckAt = mhc.Earliest(c.RightsRecheckAt, answer.expiresAt)
		}
		if answer.missing != "" {
			if c.Barred == nil {
				c.Barred = map[string]string{}
			}
			c.Barred[check.Name] = answer.missing
		}
	}
	return nil
}

func (h *Hub) rightsTo(ctx context.Context, key rightsKey) (rightsAnswer, error) {
	h.rights.once.Do(func() { h.rights.answers = lru.New(rememberedRights) })
	remembered, isKnown := h.rights.answers.Get(key)
	last, _ := remembered.(rightsAnswer)
	now := h.Clock.Now()
	if now.Before(last.expiresAt) {
		return last, nil
	}
	answer, err := h.askForRights(ctx, key)
	if err != nil && !isKnown {
		return answer, err
	}
	if err != nil {
		answer = last // A review that fails must neither claim nor release a health check.
	}
	answer.expiresAt = now.Add(recheckRight)
	if answer.missing != "" || answer.unserved {
		answer.expiresAt = now.Add(recheckMissingRight)
	}
	h.rights.answers.Add(key, answer)
	return answer, nil
}

func (h *Hub) askForRights(ctx context.Context, key rightsKey) (rightsAnswer, error) {
	template := key.template
	if !diagnosis.IsRemediationTemplate(v1alpha1.TemplateReference{APIVersion: template.GroupVersion().String(), Kind: template.Kind}) {
		return rightsAnswer{missing: fmt.Sprintf("use %s, which is no kind of remediation template", template.Kind)}, nil
	}
	request := strings.TrimSuffix(template.Kind, clusterv1.TemplateSuffix)
	for _, needed := range []struct{ verb, kind string }{{"create", request}, {"get", request}, {"delete", request}, {"get", template.Kind}} {
		mapping, err := h.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: template.Group, Kind: needed.kind}, template.Version)
		if meta.IsNoMatchError(err) {
			return rightsAnswer{unserved: true}, nil
		}
		if err != nil {
			return rightsAnswer{}, errors.WithStack(err)
		}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: key.namespace, Verb: needed.verb, Group: template.Group, Resource: mapping.Resource.Resource},
		}}
		if err := h.Client.Create(ctx, review); err != nil {
			return rightsAnswer{}, errors.WithStack(err)
		}
		if !review.Status.Allowed {
			return rightsAnswer{missing: needed.verb + " " + mapping.Resource.GroupResource().String()}, nil
		}
	}
	return rightsAnswer{}, nil
}
