package manager

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"github.com/spf13/pflag"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Options are the settings of the process, as opposed to its controllers.
type Options struct {
	// Namespace is the namespace that the manager itself runs in.
	Namespace string

	kubeconfig     string
	watchNamespace string
	leaderElect    bool
	healthAddress  string
	pprofAddress   string
	metricsAddress string
	metricsCertDir string
	webhookAddress string
	webhookCertDir string
	logLevel       string
	logFormat      string
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.kubeconfig, "kubeconfig", "",
		"kubeconfig of the management cluster; without it, the pod's ServiceAccount is used")
	flags.StringVar(&o.Namespace, "manager-namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), v1alpha1.DefaultManagerNamespace),
		"Fleetwright's own namespace, whose add-ons and policies may reach others; defaults to $POD_NAMESPACE")
	flags.StringVar(&o.watchNamespace, "namespace", "",
		"the only namespace to look after, besides the manager's own; without it, all")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "share the clusters and elect a leader through Leases, so that several replicas can run")
	flags.StringVar(&o.healthAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flags.StringVar(&o.pprofAddress, "pprof-bind-address", "",
		"address of Go's profiles, which anybody who reaches it can read; without it, none are served")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8443",
		"address of /metrics, over HTTPS and for authorised users only; 0 turns it off")
	flags.StringVar(&o.metricsCertDir, "metrics-cert-dir", "",
		"directory with tls.crt and tls.key for /metrics; without it, a self-signed certificate is used")
	flags.StringVar(&o.webhookAddress, "webhook-bind-address", ":9443", "address of the webhooks")
	flags.StringVar(&o.webhookCertDir, "webhook-cert-dir", "/etc/fleetwright/webhook",
		"directory with tls.crt and tls.key for the webhooks")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, info or error")
	flags.StringVar(&o.logFormat, "log-format", "json", "json or text")
}

// logLevels stop at debug, far below the verbosity at which client-go logs request bodies.
var logLevels = map[string]slog.Level{
	"debug": slog.LevelDebug,
	"info":  slog.LevelInfo,
	"error": slog.LevelError,
}

func (o *Options) logger() (logr.Logger, error) {
	level, ok := logLevels[o.logLevel]
	if !ok {
		return logr.Logger{}, errors.Errorf("--log-level is %q: use debug, info or error", o.logLevel)
	}

	options := &slog.HandlerOptions{Level: level, ReplaceAttr: dropStackTrace}
	switch o.logFormat {
	case "json":
		return logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, options)), nil
	case "text":
		return logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, options)), nil
	}
	return logr.Logger{}, errors.Errorf("--log-format is %q: use json or text", o.logFormat)
}

// dropStackTrace logs an error by its message. The text handler would also print its stack trace.
func dropStackTrace(_ []string, attribute slog.Attr) slog.Attr {
	if err, ok := attribute.Value.Any().(error); ok {
		attribute.Value = slog.StringValue(err.Error())
	}
	return attribute
}
