package drain

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Rules are the MachineDrainRules that apply to one Machine. The first that matches a pod decides.
type Rules []rule

type rule struct {
	treatment treatment
	pods      terms
}

// term selects objects by their own labels and by their parent's: a Machine's Cluster, or a pod's namespace.
type term struct{ own, parent labels.Selector }

// terms select what any one of them selects. An empty list selects everything.
type terms []term

func (t terms) match(own, parent labels.Set) bool {
	return len(t) == 0 || slices.ContainsFunc(t, func(term term) bool { return term.own.Matches(own) && term.parent.Matches(parent) })
}

// RulesFor picks a Machine's rules from all in its namespace. As in Cluster API,
// an invalid selector is an error even in a rule that seems meant for other Machines.
func RulesFor(all []clusterv1.MachineDrainRule, machine, cluster labels.Set) (Rules, error) {
	byName := slices.SortedFunc(slices.Values(all), func(a, b clusterv1.MachineDrainRule) int { return cmp.Compare(a.Name, b.Name) })
	var rules Rules
	for _, object := range byName {
		source := "MachineDrainRule " + object.Name
		machines, pods, err := termsOf(object.Spec)
		if err != nil {
			return nil, fmt.Errorf("%s has an invalid selector in %w", source, err)
		}
		if machines.match(machine, cluster) {
			asked := treatment{behavior: object.Spec.Drain.Behavior, order: ptr.Deref(object.Spec.Drain.Order, 0), source: source}
			rules = append(rules, rule{treatment: asked, pods: pods})
		}
	}
	return rules, nil
}

// SelectNamespaces reports whether the labels of a namespace matter to any rule.
func (r Rules) SelectNamespaces() bool {
	return slices.ContainsFunc(r, func(rule rule) bool {
		return slices.ContainsFunc(rule.pods, func(term term) bool { return !term.parent.Empty() })
	})
}

func termsOf(spec clusterv1.MachineDrainRuleSpec) (machines, pods terms, _ error) {
	for i, entry := range spec.Machines {
		compiled, err := newTerm(entry.Selector, entry.ClusterSelector)
		if err != nil {
			return nil, nil, fmt.Errorf("spec.machines[%d]: %w", i, err)
		}
		machines = append(machines, compiled)
	}
	for i, entry := range spec.Pods {
		compiled, err := newTerm(entry.Selector, entry.NamespaceSelector)
		if err != nil {
			return nil, nil, fmt.Errorf("spec.pods[%d]: %w", i, err)
		}
		pods = append(pods, compiled)
	}
	return machines, pods, nil
}

// newTerm takes a missing selector to select everything.
func newTerm(own, parent *metav1.LabelSelector) (term, error) {
	everything := &metav1.LabelSelector{}
	ownSelector, err := metav1.LabelSelectorAsSelector(cmp.Or(own, everything))
	if err != nil {
		return term{}, err
	}
	parentSelector, err := metav1.LabelSelectorAsSelector(cmp.Or(parent, everything))
	return term{own: ownSelector, parent: parentSelector}, err
}
