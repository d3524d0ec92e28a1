package cli

import (
	"context"
	stderrors "errors"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

type uninstallOptions struct {
	handback   handbackFlags
	deleteCRDs bool
}

func (p Program) uninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Fleetwright from the hub, and leave the delivered add-ons running",
		Long: "Delete the manager, its webhooks and its roles, hand every MachineHealthCheck back, and clear Fleetwright's finalizers.\n" +
			"Nothing is removed from any workload cluster. It shows what Cluster API's controller would do next, and asks first.\n" +
			"It needs no manager, and can be run again if it is interrupted.",
		Args: cobra.NoArgs,
	}

	var options uninstallOptions
	s := p.newSession(command, options.run)
	options.handback.addTo(command, s)
	command.Flags().BoolVar(&options.deleteCRDs, "delete-crds", false, "Delete the CRDs too, and with them all of Fleetwright's objects")
	return command
}

func (o *uninstallOptions) run(ctx context.Context, s *session, _ []string) error {
	s.source.Namespace = metav1.NamespaceAll
	installedIn := s.detectManagerNamespace(ctx)
	if installedIn != "" && installedIn != s.source.ManagerNamespace {
		return errors.Errorf("--manager-namespace is %s, but Fleetwright is installed in %s", s.source.ManagerNamespace, installedIn)
	}

	plans, err := o.plan(ctx, s)
	if err != nil {
		return err
	}
	if err := s.out.print(plans, func() { o.printPlan(s, plans) }); err != nil {
		return err
	}
	if o.handback.dryRun {
		return nil
	}

	if err := s.confirm(ctx, "Uninstall Fleetwright?"); err != nil {
		return err
	}
	if err := o.uninstall(ctx, s); err != nil {
		return errors.Wrap(err, "the uninstall is not finished, and health checks may still be claimed; run it again")
	}
	if s.out.format == formatText {
		s.out.line("Fleetwright is uninstalled.")
	}
	return nil
}

// plan returns the hand-back of every Cluster on the hub.
func (o *uninstallOptions) plan(ctx context.Context, s *session) ([]*handback.Plan, error) {
	var list clusterv1.ClusterList
	if err := s.hub.List(ctx, &list); err != nil {
		return nil, errors.WithStack(err)
	}
	if len(list.Items) == 0 {
		return []*handback.Plan{}, nil
	}
	return s.planHandback(ctx, state.Pointers(list.Items), o.handback)
}

func (o *uninstallOptions) printPlan(s *session, plans []*handback.Plan) {
	s.out.printPlans(plans)
	s.out.line("The manager in namespace %s, its webhooks and its roles are deleted. "+
		"Add-ons keep running, and their drift is no longer repaired.", s.source.ManagerNamespace)
	if o.deleteCRDs {
		s.out.line("The CRDs go too, and with them every add-on, policy and record on the hub.")
	} else {
		s.out.line("The CRDs, your objects and that namespace stay.")
	}
}

// uninstall stops the manager, undoes its marks on the hub, and deletes the install.
func (o *uninstallOptions) uninstall(ctx context.Context, s *session) error {
	installed, err := install.Objects(install.Options{Namespace: s.source.ManagerNamespace})
	if err != nil {
		return err
	}
	installed = append(installed, clusterctlProvider(s.source.ManagerNamespace))

	// A manager that still ran would claim the health checks again, and put the finalizers back.
	if err := s.deleteMatching(ctx, installed, isDeployment); err != nil {
		return err
	}
	if err := s.waitForManagerToStop(ctx); err != nil {
		return err
	}

	// Each of these is tried even if an earlier call fails.
	handbackErr := o.handBackAll(ctx, s)
	orphansErr := s.releaseOrphanedChecks(ctx)
	finalizersErr := s.clearFinalizers(ctx)
	leasesErr := s.deleteShardLeases(ctx)
	if err := stderrors.Join(handbackErr, orphansErr, finalizersErr, leasesErr); err != nil {
		return err
	}

	// A freeze of the hub stops nothing now, and would stop a new install.
	hub, err := s.hubNamespace(ctx)
	if err == nil {
		if err := s.actions().Annotate(ctx, hub, v1alpha1.FreezeAnnotation, nil); err != nil {
			return err
		}
	}

	// When a part of an aggregated role is deleted, Kubernetes applies the role again, which would bring it back.
	// So the aggregated roles go before their parts.
	if err := s.deleteMatching(ctx, installed, isAggregatedRole); err != nil {
		return err
	}
	return s.deleteMatching(ctx, installed, o.shouldDelete)
}

// clusterctlProvider returns clusterctl's record of the install. If it stayed, clusterctl would refuse a new install.
func clusterctlProvider(namespace string) *unstructured.Unstructured {
	provider := &unstructured.Unstructured{}
	provider.SetAPIVersion("clusterctl.cluster.x-k8s.io/v1alpha3")
	provider.SetKind("Provider")
	provider.SetNamespace(namespace)
	provider.SetName("addon-fleetwright")
	return provider
}

func isDeployment(object *unstructured.Unstructured) bool { return object.GetKind() == "Deployment" }

func isAggregatedRole(object *unstructured.Unstructured) bool {
	return object.Object["aggregationRule"] != nil
}

// shouldDelete reports whether an object of the install is deleted in the end.
func (o *uninstallOptions) shouldDelete(object *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Namespace":
		return false
	case "CustomResourceDefinition":
		return o.deleteCRDs
	}
	return true
}

// deleteMatching deletes the objects that match. It is no error if an object or its kind does not exist.
func (s *session) deleteMatching(ctx context.Context, objects []*unstructured.Unstructured, matches func(*unstructured.Unstructured) bool) error {
	var errs []error
	for _, object := range objects {
		if !matches(object) {
			continue
		}
		err := s.hub.Delete(ctx, object)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			errs = append(errs, errors.Wrapf(err, "deleting %s %s", object.GetKind(), object.GetName()))
		}
	}
	return stderrors.Join(errs...)
}

// handBackAll plans again, now that no manager runs, and hands every Cluster back.
func (o *uninstallOptions) handBackAll(ctx context.Context, s *session) error {
	plans, err := o.plan(ctx, s)
	if err != nil {
		return err
	}

	var errs []error
	for _, plan := range plans {
		errs = append(errs, plan.Apply(ctx, s.hub))
	}
	return stderrors.Join(errs...)
}

// releaseOrphanedChecks hands back the health checks whose Cluster is gone.
func (s *session) releaseOrphanedChecks(ctx context.Context) error {
	var checks clusterv1.MachineHealthCheckList
	if err := s.hub.List(ctx, &checks); err != nil {
		return errors.WithStack(err)
	}

	var errs []error
	for _, check := range state.Pointers(checks.Items) {
		cluster := client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.ClusterName}
		err := s.hub.Get(ctx, cluster, &clusterv1.Cluster{})
		if !apierrors.IsNotFound(err) {
			continue
		}
		_, err = handback.Release(ctx, s.hub, check)
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return stderrors.Join(errs...)
}

// clearFinalizers removes Fleetwright's finalizer from every add-on, policy and incident.
func (s *session) clearFinalizers(ctx context.Context) error {
	fleet, err := s.source.Load(ctx)
	if err != nil {
		return err
	}

	var objects []client.Object
	for _, loaded := range fleet.Addons {
		objects = append(objects, loaded.Addon)
	}
	for _, policy := range fleet.Policies {
		objects = append(objects, policy.Object)
	}
	for _, incident := range fleet.Incidents {
		if len(incident.Finalizers) > 0 {
			objects = append(objects, incident)
		}
	}

	var errs []error
	for _, object := range objects {
		errs = append(errs, s.clearFinalizer(ctx, object))
	}
	return stderrors.Join(errs...)
}

func (s *session) clearFinalizer(ctx context.Context, object client.Object) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return reconcile.SetFinalizer(ctx, s.hub, object, false)
	})
}
