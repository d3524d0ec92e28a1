package cli

import (
	"context"
	stderrors "errors"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
)

const (
	// leaderSilence is how long a leader goes on after its last renewal, and a little more.
	leaderSilence   = 12 * time.Second
	managerPatience = 90 * time.Second
)

func (p Program) uninstall() *cobra.Command {
	var f handbackFlags
	var deleteCRDs bool
	command := &cobra.Command{
		Use: "uninstall", Short: "Take Fleetwright off the hub, and leave all that it delivered running", Args: cobra.NoArgs,
		Long: "Delete the manager, its webhooks and its roles, hand every MachineHealthCheck back, and clear Fleetwright's finalizers.\n" +
			"Nothing is removed from any workload cluster. It says what Cluster API would do next, and asks first. It needs no manager, and can be run again if it is cut short.",
	}
	s := p.session(command, func(ctx context.Context, s *session, _ []string) error {
		s.Namespace = ""
		if installed := s.installedIn(ctx); installed != "" && installed != s.ManagerNamespace {
			return errors.Errorf("--manager-namespace is %s, but Fleetwright is installed in %s", s.ManagerNamespace, installed)
		}
		plans, err := s.planUninstall(ctx, f)
		if err != nil {
			return err
		}
		fate := "The CRDs, your objects and that namespace stay."
		if deleteCRDs {
			fate = "The CRDs go too, and with them every add-on, policy and record on the hub."
		}
		err = s.emit(plans, func() {
			s.printPlans(plans)
			s.line("The manager in namespace %s, its webhooks and its roles are deleted. Add-ons keep running, and their drift is no longer repaired.\n%s", s.ManagerNamespace, fate)
		})
		if err != nil || f.dryRun {
			return err
		}
		if err := s.ask(ctx, "Uninstall Fleetwright?"); err != nil {
			return err
		}
		return errors.Wrap(s.carryOutUninstall(ctx, f, deleteCRDs), "the uninstall is not finished, and health checks may still be claimed; run it again")
	})
	f.addTo(command, s)
	command.Flags().BoolVar(&deleteCRDs, "delete-crds", false, "Delete the CRDs too, and so every object of Fleetwright's")
	return command
}

func (s *session) planUninstall(ctx context.Context, f handbackFlags) ([]*handback.Plan, error) {
	var list clusterv1.ClusterList
	if err := s.hub.List(ctx, &list); err != nil || len(list.Items) == 0 {
		return []*handback.Plan{}, errors.WithStack(err)
	}
	var clusters []*clusterv1.Cluster
	for i := range list.Items {
		clusters = append(clusters, &list.Items[i])
	}
	return s.planHandback(ctx, clusters, f)
}

func (s *session) carryOutUninstall(ctx context.Context, f handbackFlags, deleteCRDs bool) error {
	all, err := install.Objects(install.Options{Namespace: s.ManagerNamespace})
	if err != nil {
		return err
	}
	// This is clusterctl's record of the provider, which would refuse a new install.
	provider := &unstructured.Unstructured{}
	provider.SetAPIVersion("clusterctl.cluster.x-k8s.io/v1alpha3")
	provider.SetKind("Provider")
	provider.SetNamespace(s.ManagerNamespace)
	provider.SetName("addon-fleetwright")
	remove := func(wanted func(*unstructured.Unstructured) bool) (errs []error) {
		for _, object := range append(all, provider) {
			if !wanted(object) {
				continue
			}
			if err := s.hub.Delete(ctx, object); !meta.IsNoMatchError(err) {
				errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "deleting %s %s", object.GetKind(), object.GetName()))
			}
		}
		return errs
	}
	// A manager that still ran would claim the health checks again, and put the finalizers back.
	if err := stderrors.Join(remove(func(object *unstructured.Unstructured) bool { return object.GetKind() == "Deployment" })...); err != nil {
		return err
	}
	if err := s.awaitNoManager(ctx); err != nil {
		return err
	}
	plans, err := s.planUninstall(ctx, f)
	errs := []error{err}
	for _, plan := range plans {
		errs = append(errs, plan.CarryOut(ctx, s.hub))
	}
	if err := stderrors.Join(append(errs, s.releaseStrays(ctx), s.clearFinalizers(ctx))...); err != nil {
		return err
	}
	// The freeze stops nothing now, and would stop a new install.
	if hub, err := reconcile.GetNamespace(ctx, s.hub, s.ManagerNamespace); err == nil {
		if err := s.annotate(ctx, hub, v1alpha1.FreezeAnnotation, nil, false); err != nil {
			return err
		}
	}
	// Kubernetes applies an aggregated role anew when one of its parts goes, which would bring it back.
	if err := stderrors.Join(remove(func(object *unstructured.Unstructured) bool { return object.Object["aggregationRule"] != nil })...); err != nil {
		return err
	}
	err = stderrors.Join(remove(func(object *unstructured.Unstructured) bool {
		return object.GetKind() != "Namespace" && (deleteCRDs || object.GetKind() != "CustomResourceDefinition")
	})...)
	if err == nil && s.format == "" {
		s.line("Fleetwright is uninstalled.")
	}
	return err
}

// awaitNoManager does not trust this machine's clock: it waits until the Lease is given up, or stands still.
func (s *session) awaitNoManager(ctx context.Context) error {
	var last status.Manager
	for started, changed := time.Now(), time.Now(); ; {
		manager, err := s.Source.Manager(ctx)
		if !manager.LastSeen.Equal(last.LastSeen) {
			changed = time.Now()
		}
		switch {
		case err != nil:
			return err
		case manager.State == status.Unknown:
			return errors.New("you may not read the manager's Lease")
		case manager.Leader == "" || time.Since(changed) > leaderSilence:
			return nil
		case time.Since(started) > managerPatience:
			return errors.Errorf("the manager %s is still running: stop it, and whatever starts it again", manager.Leader)
		case last.State == "":
			s.warn("Waiting for the manager %s to stop", manager.Leader)
		}
		last = manager
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// releaseStrays covers health checks whose Cluster is gone.
func (s *session) releaseStrays(ctx context.Context) error {
	var checks clusterv1.MachineHealthCheckList
	errs := []error{s.hub.List(ctx, &checks)}
	for i := range checks.Items {
		check := &checks.Items[i]
		if err := s.hub.Get(ctx, client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.ClusterName}, &clusterv1.Cluster{}); err != nil && client.IgnoreNotFound(err) == nil {
			_, err := handback.Release(ctx, s.hub, check)
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return stderrors.Join(errs...)
}

func (s *session) clearFinalizers(ctx context.Context) error {
	fleet, err := s.Load(ctx)
	if err != nil {
		return err
	}
	var objects []client.Object
	for _, addon := range fleet.Addons {
		objects = append(objects, addon.Addon)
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
		errs = append(errs, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := s.hub.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return client.IgnoreNotFound(err)
			}
			return reconcile.SetFinalizer(ctx, s.hub, object, false)
		}))
	}
	return stderrors.Join(errs...)
}
