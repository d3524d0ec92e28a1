package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/common/version"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// session is one command's dealings with a hub.
type session struct {
	Program
	*printer
	status.Source
	hub client.Client

	rules         *clientcmd.ClientConfigLoadingRules
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
	yes           bool
}

// session gives a command kubectl's flags and -o, and has it run connected.
func (p Program) session(command *cobra.Command, run func(context.Context, *session, []string) error) *session {
	s := &session{Program: p, printer: p.printerFor(command), rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags, names := command.Flags(), clientcmd.RecommendedConfigOverrideFlags("")
	// These would clash with ours, or are long deprecated.
	names.ContextOverrideFlags.ClusterName.LongName, names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", "", ""
	names.ClusterOverrideFlags.APIServer.ShortName, names.Timeout.Default = "s", "1m"
	s.rules.MigrationRules = nil
	clientcmd.BindOverrideFlags(&s.overrides, flags, names)
	flags.StringVar(&s.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig of the management cluster")
	flags.StringVar(&s.ManagerNamespace, "manager-namespace", "", "Fleetwright's own namespace, if it cannot be told from the install")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := cmp.Or(s.checkFormat(), s.connect(command.Context())); err != nil {
			return err
		}
		return run(command.Context(), s, args)
	}
	s.completeFlags(command)
	return s
}

func (s *session) offerAllNamespaces(command *cobra.Command) {
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
}

func (s *session) config() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(s.rules, &s.overrides)
}

func (s *session) connect(ctx context.Context) error {
	config, err := s.config().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("there is no kubeconfig: name the management cluster's with --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return errors.WithStack(err)
	}
	config.UserAgent, config.QPS, config.WarningHandler = "fleetwright-cli/"+version.String(), -1, rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	if s.hub, err = client.New(config, client.Options{Scheme: inputs.NewScheme()}); err != nil {
		return errors.WithStack(err)
	}
	if s.Namespace, _, err = s.config().Namespace(); s.allNamespaces {
		s.Namespace = ""
	}
	s.Reader, s.Source.Kinds = s.hub, s.Program.Kinds("")
	s.ManagerNamespace = cmp.Or(s.ManagerNamespace, s.installedIn(ctx), v1alpha1.DefaultManagerNamespace)
	return errors.WithStack(err)
}

// installedIn returns the manager's namespace, or "" if it cannot be told. It goes by an object that no tenant can write.
func (s *session) installedIn(ctx context.Context) string {
	var binding rbacv1.ClusterRoleBinding
	if s.hub.Get(ctx, client.ObjectKey{Name: install.ManagerName}, &binding) != nil || len(binding.Subjects) == 0 {
		return ""
	}
	return binding.Subjects[0].Namespace
}

// annotate sets one annotation, or removes it for nil. It fails if the object has changed and lock is set.
func (s *session) annotate(ctx context.Context, object client.Object, key string, value *string, lock bool) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	if patch.Metadata.Annotations = map[string]*string{key: value}; lock {
		patch.Metadata.ResourceVersion = object.GetResourceVersion()
	}
	text, err := json.Marshal(patch)
	if err == nil {
		err = s.hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, text), client.FieldOwner("fleetwright-cli"))
	}
	return errors.WithStack(err)
}

// outcome is what a command that acts has done to one object.
type outcome struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Result    string `json:"result"`
}

func outcomeOf(kind string, object client.Object, format string, args ...any) outcome {
	return outcome{kind, object.GetNamespace(), object.GetName(), fmt.Sprintf(format, args...)}
}

func (s *session) report(outcomes ...outcome) error {
	return s.emit(outcomes, func() {
		for _, o := range outcomes {
			s.line("%s/%s %s", strings.ToLower(o.Kind), o.Name, o.Result)
		}
	})
}

// request annotates an object, for the manager to act on.
func (s *session) request(ctx context.Context, object client.Object, key string, value *string, result outcome) error {
	if err := s.annotate(ctx, object, key, value, false); err != nil {
		return err
	}
	if manager, _ := s.Source.Manager(ctx); manager.State == status.NotRunning {
		s.warn("No manager is running. This takes effect when one does")
	}
	return s.report(result)
}

func (s *session) offerYes(command *cobra.Command) {
	command.Flags().BoolVarP(&s.yes, "yes", "y", false, "Do not ask first")
}

// ask fails unless the answer is yes.
func (s *session) ask(ctx context.Context, question string) error {
	if s.yes {
		return nil
	}
	_, _ = fmt.Fprintf(s.Err, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(s.In).ReadString('\n') // The end of the input is a no.
		answers <- answer
	}()
	select {
	case answer := <-answers:
		if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return nil
		}
	case <-ctx.Done():
	}
	_, _ = fmt.Fprintln(s.Err)
	return errors.New("nothing was changed: answer yes, or pass --yes")
}

// splitName takes KIND NAME, KIND/NAME or NAME. The kind is in lower case, and may be empty.
func splitName(args []string) (kind, name string) {
	kind, name, found := strings.Cut(strings.Join(args, "/"), "/")
	if !found {
		return "", kind
	}
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	return kind, name
}

// isKind accepts the singular and the plural.
func isKind(word, kind string) bool {
	return strings.TrimSuffix(word, "s") == strings.ToLower(kind)
}

// keyOf takes NAME or NAMESPACE/NAME, as statuses print it.
func (s *session) keyOf(name string) client.ObjectKey {
	if namespace, name, found := strings.Cut(name, "/"); found && !isKind(namespace, "Cluster") {
		return client.ObjectKey{Namespace: namespace, Name: name}
	} else if found {
		return client.ObjectKey{Namespace: s.Namespace, Name: name}
	}
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}
