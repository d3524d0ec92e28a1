package state

// This file finds the health checks whose external remediation requests the manager may not make.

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
	// deniedRightTTL is short, so that a right that is granted later is soon noticed.
	deniedRightTTL  = 15 * time.Second
	grantedRightTTL = 2 * time.Minute
	rightsCacheSize = 4096
)

type rightsKey struct {
	namespace string
	template  schema.GroupVersionKind
}

// rightsAnswer says whether the manager may make requests from a kind of template.
type rightsAnswer struct {
	// missing is the right that the manager lacks, or is empty.
	missing string
	// unserved is true if the hub has no such kind, which Cluster API could not use either.
	unserved  bool
	expiresAt time.Time
}

func (a rightsAnswer) isGranted() bool {
	return a.missing == "" && !a.unserved
}

// rightsCache remembers the API server's answers. The zero value is ready to use.
type rightsCache struct {
	once    sync.Once
	answers *lru.Cache
}

// CheckRights fills in MissingRights and RightsRecheckAt.
func (h *Hub) CheckRights(ctx context.Context, c *ClusterPolicy) error {
	if !c.Enforcing() {
		return nil
	}
	for _, check := range c.Checks {
		template := check.Spec.Remediation.TemplateRef
		if !template.IsDefined() {
			continue
		}
		key := rightsKey{namespace: check.Namespace, template: schema.FromAPIVersionAndKind(template.APIVersion, template.Kind)}
		answer, err := h.cachedRights(ctx, key)
		if err != nil {
			return errors.Wrapf(err, "checking the manager's rights to the templateRef of MachineHealthCheck %s", check.Name)
		}

		if !answer.isGranted() {
			c.RightsRecheckAt = mhc.Earliest(c.RightsRecheckAt, answer.expiresAt)
		}
		if answer.missing != "" {
			if c.MissingRights == nil {
				c.MissingRights = map[string]string{}
			}
			c.MissingRights[check.Name] = answer.missing
		}
	}
	return nil
}

func (h *Hub) cachedRights(ctx context.Context, key rightsKey) (rightsAnswer, error) {
	h.rights.once.Do(func() { h.rights.answers = lru.New(rightsCacheSize) })
	cached, isCached := h.rights.answers.Get(key)
	previous, _ := cached.(rightsAnswer)
	now := h.Clock.Now()
	if now.Before(previous.expiresAt) {
		return previous, nil
	}

	answer, err := h.reviewRights(ctx, key)
	if err != nil {
		if !isCached {
			return rightsAnswer{}, err
		}
		// A review that fails must neither claim nor release a health check.
		answer = previous
	}

	answer.expiresAt = now.Add(deniedRightTTL)
	if answer.isGranted() {
		answer.expiresAt = now.Add(grantedRightTTL)
	}
	h.rights.answers.Add(key, answer)
	return answer, nil
}

// reviewRights asks the API server about each right that a request needs.
func (h *Hub) reviewRights(ctx context.Context, key rightsKey) (rightsAnswer, error) {
	template := key.template
	reference := v1alpha1.TemplateReference{APIVersion: template.GroupVersion().String(), Kind: template.Kind}
	if !diagnosis.IsRemediationTemplate(reference) {
		return rightsAnswer{missing: fmt.Sprintf("use %s, which is no kind of remediation template", template.Kind)}, nil
	}

	requestKind := strings.TrimSuffix(template.Kind, clusterv1.TemplateSuffix)
	neededRights := []struct{ verb, kind string }{
		{"create", requestKind},
		{"get", requestKind},
		{"delete", requestKind},
		{"get", template.Kind},
	}
	for _, needed := range neededRights {
		groupKind := schema.GroupKind{Group: template.Group, Kind: needed.kind}
		mapping, err := h.Client.RESTMapper().RESTMapping(groupKind, template.Version)
		if meta.IsNoMatchError(err) {
			return rightsAnswer{unserved: true}, nil
		}
		if err != nil {
			return rightsAnswer{}, errors.WithStack(err)
		}

		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: key.namespace,
			Verb:      needed.verb,
			Group:     template.Group,
			Resource:  mapping.Resource.Resource,
		}
		if err := h.Client.Create(ctx, review); err != nil {
			return rightsAnswer{}, errors.WithStack(err)
		}
		if !review.Status.Allowed {
			return rightsAnswer{missing: needed.verb + " " + mapping.Resource.GroupResource().String()}, nil
		}
	}
	return rightsAnswer{}, nil
}
