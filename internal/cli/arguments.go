package cli

// This file parses the ways in which commands name objects.

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// splitKind parses KIND NAME, KIND/NAME or NAME. It returns the kind in lower case and without its API group, or "".
func splitKind(args ...string) (kind, name string) {
	joined := strings.Join(args, "/")
	kind, name, hasKind := strings.Cut(joined, "/")
	if !hasKind {
		return "", joined
	}
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	return kind, name
}

// isKind reports whether a word in lower case names a kind, in the singular or the plural.
func isKind(word, kind string) bool {
	return strings.TrimSuffix(word, "s") == strings.ToLower(kind)
}

// objectKey parses NAME, cluster/NAME or NAMESPACE/NAME, which is how statuses name a Cluster.
// cluster/NAMESPACE/NAME also reaches a namespace that is itself named cluster or clusters.
func (s *session) objectKey(arg string) client.ObjectKey {
	prefix, name, hasPrefix := strings.Cut(arg, "/")
	namespace, nameInNamespace, hasNamespace := strings.Cut(name, "/")
	switch {
	case !hasPrefix:
		return client.ObjectKey{Namespace: s.source.Namespace, Name: arg}
	case isKind(prefix, clusterv1.ClusterKind) && hasNamespace:
		return client.ObjectKey{Namespace: namespace, Name: nameInNamespace}
	case isKind(prefix, clusterv1.ClusterKind):
		return client.ObjectKey{Namespace: s.source.Namespace, Name: name}
	}
	return client.ObjectKey{Namespace: prefix, Name: name}
}

// displayName returns an object's name, with its namespace unless that is the command's namespace.
func (s *session) displayName(namespace, name string) string {
	if namespace == s.source.Namespace {
		return name
	}
	return namespace + "/" + name
}

// clusterFlags select Clusters in place of their names.
type clusterFlags struct {
	selector string
	all      bool
}

func (f *clusterFlags) addTo(command *cobra.Command, s *session) {
	command.Flags().StringVarP(&f.selector, "selector", "l", "", "Select the Clusters with these labels")
	command.Flags().BoolVar(&f.all, "all", false, "Select every Cluster in the namespace")
	s.addAllNamespacesFlag(command)
	command.ValidArgsFunction = s.completeClusters()
}

func (f *clusterFlags) areSet(s *session) bool { return f.all || f.selector != "" || s.allNamespaces }

// selectClusters returns the Clusters that the names or the flags select. There is at least one.
func (f *clusterFlags) selectClusters(ctx context.Context, s *session, names []string) ([]*clusterv1.Cluster, error) {
	// As with kubectl, the kind may come before the names.
	if len(names) > 1 && isKind(names[0], clusterv1.ClusterKind) {
		names = names[1:]
	}

	hasNames := len(names) > 0
	switch {
	case hasNames && !f.areSet(s):
		return s.getClusters(ctx, names)
	case !hasNames && f.areSet(s):
		return s.listClusters(ctx, f.selector)
	}
	return nil, errors.New("name some Clusters, or else pass --selector, --all or -A")
}

func (s *session) getClusters(ctx context.Context, names []string) ([]*clusterv1.Cluster, error) {
	var clusters []*clusterv1.Cluster
	for _, name := range names {
		cluster := &clusterv1.Cluster{}
		if err := s.hub.Get(ctx, s.objectKey(name), cluster); err != nil {
			return nil, errors.WithStack(err)
		}
		clusters = append(clusters, cluster)
	}
	return clusters, nil
}

func (s *session) listClusters(ctx context.Context, selector string) ([]*clusterv1.Cluster, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, errors.Wrap(err, "--selector")
	}

	var list clusterv1.ClusterList
	err = s.hub.List(ctx, &list, client.InNamespace(s.source.Namespace), client.MatchingLabelsSelector{Selector: parsed})
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if len(list.Items) == 0 {
		return nil, errors.New("no Cluster is selected")
	}
	return state.Pointers(list.Items), nil
}
