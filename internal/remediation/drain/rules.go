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

// Rules are the MachineDrainRules that apply to one Machine. The first rule that matches a pod decides.
type Rules []rule

type rule struct {
	treatment treatment
	pods      terms
}

// term selects objects by their own labels and by their parent's labels.
// The parent of a Machine is its Cluster, and the parent of a pod is its namespace.
type term struct {
	own    labels.Selector
	parent labels.Selector
}

// terms select an object if any term selects it. An empty list selects everything.
type terms []term

func (t terms) match(own, parent labels.Set) bool {
	if len(t) == 0 {
		return true
	}
	return slices.ContainsFunc(t, func(term term) bool {
		return term.own.Matches(own) && term.parent.Matches(parent)
	})
}

// RulesFor picks a Machine's rules from all the rules in its namespace, and sorts them by name. As in
// Cluster API, an invalid selector is an error even in a rule that seems meant for other Machines.
func RulesFor(all []clusterv1.MachineDrainRule, machine, cluster labels.Set) (Rules, error) {
	byName := slices.SortedFunc(slices.Values(all), func(a, b clusterv1.MachineDrainRule) int {
		return cmp.Compare(a.Name, b.Name)
	})

	var rules Rules
	for _, object := range byName {
		source := "MachineDrainRule " + object.Name
		machines, machinesErr := machineTerms(object.Spec)
		pods, podsErr := podTerms(object.Spec)
		if err := cmp.Or(machinesErr, podsErr); err != nil {
			return nil, fmt.Errorf("%s has an invalid selector in %w", source, err)
		}
		if !machines.match(machine, cluster) {
			continue
		}

		asked := treatment{
			behavior: object.Spec.Drain.Behavior,
			order:    ptr.Deref(object.Spec.Drain.Order, 0),
			source:   source,
		}
		rules = append(rules, rule{treatment: asked, pods: pods})
	}
	return rules, nil
}

// SelectNamespaces reports whether the labels of a namespace matter to any rule.
func (r Rules) SelectNamespaces() bool {
	for _, rule := range r {
		for _, term := range rule.pods {
			if !term.parent.Empty() {
				return true
			}
		}
	}
	return false
}

func machineTerms(spec clusterv1.MachineDrainRuleSpec) (terms, error) {
	var all terms
	for i, entry := range spec.Machines {
		compiled, err := newTerm(entry.Selector, entry.ClusterSelector)
		if err != nil {
			return nil, fmt.Errorf("spec.machines[%d]: %w", i, err)
		}
		all = append(all, compiled)
	}
	return all, nil
}

func podTerms(spec clusterv1.MachineDrainRuleSpec) (terms, error) {
	var all terms
	for i, entry := range spec.Pods {
		compiled, err := newTerm(entry.Selector, entry.NamespaceSelector)
		if err != nil {
			return nil, fmt.Errorf("spec.pods[%d]: %w", i, err)
		}
		all = append(all, compiled)
	}
	return all, nil
}

// newTerm compiles two selectors. A missing selector selects everything.
func newTerm(own, parent *metav1.LabelSelector) (term, error) {
	everything := &metav1.LabelSelector{}
	ownSelector, err := metav1.LabelSelectorAsSelector(cmp.Or(own, everything))
	if err != nil {
		return term{}, err
	}
	parentSelector, err := metav1.LabelSelectorAsSelector(cmp.Or(parent, everything))
	return term{own: ownSelector, parent: parentSelector}, err
}
