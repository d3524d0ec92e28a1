package cli

// This file has shell completion.

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// completeFlag registers the completion of a flag, which the command must have.
func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = command.RegisterFlagCompletionFunc(flag, complete) // It fails only for a flag that does not exist.
}

// completeWords completes a fixed list of words.
func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeFromHub completes the names that find reads from the hub. It offers nothing if the hub cannot be read.
func (s *session) completeFromHub(find func(context.Context) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		s.overrides.Timeout = "5s"
		if err := s.connect(command.Context()); err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}

		var matches []string
		for _, name := range find(command.Context()) {
			if strings.HasPrefix(name, prefix) {
				matches = append(matches, name)
			}
		}
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
}

// listNames returns the names of a kind's objects in the command's namespace, or nil after an error.
func (s *session) listNames(ctx context.Context, kind schema.GroupVersionKind) []string {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := s.hub.List(ctx, list, client.InNamespace(s.source.Namespace)); err != nil {
		return nil
	}

	var objectNames []string
	for _, item := range list.Items {
		objectNames = append(objectNames, item.Name)
	}
	return objectNames
}

func (s *session) completeKind(kind schema.GroupVersionKind) cobra.CompletionFunc {
	return s.completeFromHub(func(ctx context.Context) []string {
		return s.listNames(ctx, kind)
	})
}

func (s *session) completeClusters() cobra.CompletionFunc {
	return s.completeKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
}

func (s *session) completeAddons() cobra.CompletionFunc {
	return s.completeFromHub(func(ctx context.Context) []string {
		var addons []string
		for _, kind := range s.source.Kinds {
			for _, name := range s.listNames(ctx, v1alpha1.GroupVersion.WithKind(kind.Name)) {
				addons = append(addons, strings.ToLower(kind.Name)+"/"+name)
			}
		}
		return addons
	})
}

func (s *session) completeOpenIncidents() cobra.CompletionFunc {
	return s.completeFromHub(func(ctx context.Context) []string {
		incidents, _ := s.openIncidents(ctx, "") // After an error there are none to offer.

		var incidentNames []string
		for _, incident := range incidents {
			incidentNames = append(incidentNames, incident.Name)
		}
		return incidentNames
	})
}

func (s *session) completeConnectionFlags(command *cobra.Command) {
	completeFlag(command, "namespace", s.completeKind(corev1.SchemeGroupVersion.WithKind("Namespace")))
	completeFlag(command, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := s.kubeconfig().RawConfig() // After an error there are no contexts to offer.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}
