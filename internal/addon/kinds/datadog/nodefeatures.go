package datadog

// This file has the features that the node agent provides by itself.

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

const (
	socketDirectory = "/var/run/datadog"
	tracePort       = 8126
)

// sockets is where applications find the agent without the network.
func sockets() mount {
	return fromHost("sockets", socketDirectory, socketDirectory).created().writable()
}

func logs(b *build) {
	agent := b.node.main()
	agent.env.enable("DD_LOGS_ENABLED", "DD_LOGS_CONFIG_K8S_CONTAINER_USE_FILE")
	if b.features.Logs.ContainerCollectAll {
		agent.env.enable("DD_LOGS_CONFIG_CONTAINER_COLLECT_ALL")
	}
	agent.mount(
		fromHost("pod-logs", "/var/log/pods", "/var/log/pods"),
		fromHost("container-logs", "/var/log/containers", "/var/log/containers"),
		fromHost("docker-logs", "/var/lib/docker/containers", "/var/lib/docker/containers"),
		// How far each log has been read must outlive the pod.
		fromHost(runFiles().volume.Name, "/var/lib/datadog-agent/logs", runFiles().path).created().writable())
}

func apm(b *build) {
	b.node.env.enable("DD_APM_ENABLED")
	tracer := b.addSidecar(traceContainer, "--config="+configDirectory+"/datadog.yaml")
	tracer.env.enable("DD_APM_NON_LOCAL_TRAFFIC")
	tracer.env.set("DD_APM_RECEIVER_SOCKET", socketDirectory+"/apm.socket")
	tracer.mount(sockets(), runtimeSockets())
	tracer.listen("traces", tracePort, corev1.ProtocolTCP, ptr.Deref(b.features.APM.HostPort, false))
	tracer.LivenessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(tracePort)}},
		InitialDelaySeconds: 15, PeriodSeconds: 15, TimeoutSeconds: 5,
	}
}

// addSidecar adds a program of the agent's image beside the agent.
func (b *build) addSidecar(program string, arguments ...string) *container {
	sidecar := b.node.addContainer(program, append([]string{program}, arguments...)...)
	sidecar.mount(configFiles(), ownFiles()[0], ownFiles()[1], scratch("tmp", "/tmp"))
	sidecar.mount(hostProcesses()...)
	return sidecar
}

func dogStatsD(b *build) {
	settings, agent := b.features.DogStatsD, b.node.main()
	// The trace agent sends its own metrics there too.
	b.node.env.set("DD_DOGSTATSD_SOCKET", socketDirectory+"/dsd.socket")
	agent.env.enable("DD_DOGSTATSD_NON_LOCAL_TRAFFIC")
	agent.mount(sockets())
	agent.listen("dogstatsd", 8125, corev1.ProtocolUDP, ptr.Deref(settings.HostPort, false))
	if settings.OriginDetection {
		agent.env.enable("DD_DOGSTATSD_ORIGIN_DETECTION")
		b.node.pod.HostPID = true
	}
}

const processesInAgent = "DD_PROCESS_CONFIG_RUN_IN_CORE_AGENT_ENABLED"

func liveContainers(b *build) {
	b.node.main().env.enable("DD_PROCESS_CONFIG_CONTAINER_COLLECTION_ENABLED", processesInAgent)
}

func liveProcesses(b *build) {
	agent := b.node.main()
	agent.env.enable("DD_PROCESS_CONFIG_PROCESS_COLLECTION_ENABLED", processesInAgent)
	agent.mount(fromHost("users", "/etc/passwd", "/etc/passwd"))
}

func otlp(b *build) {
	onHost := ptr.Deref(b.features.OTLP.HostPort, true)
	b.node.env.set("DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT", "0.0.0.0:4317")
	b.node.env.set("DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT", "0.0.0.0:4318")
	b.node.main().listen("otlp-grpc", 4317, corev1.ProtocolTCP, onHost)
	b.node.main().listen("otlp-http", 4318, corev1.ProtocolTCP, onHost)
}

func prometheusScrape(b *build) {
	settings := b.features.PrometheusScrape
	scrapers := []*container{b.node.main()}
	if settings.ServiceEndpoints {
		scrapers = append(scrapers, b.cluster.main())
	}
	for _, scraper := range scrapers {
		scraper.env.enable("DD_PROMETHEUS_SCRAPE_ENABLED")
		scraper.env.set("DD_PROMETHEUS_SCRAPE_VERSION", "2")
		if settings.ServiceEndpoints {
			scraper.env.enable("DD_PROMETHEUS_SCRAPE_SERVICE_ENDPOINTS")
		}
		if _, checks, err := manifest.ParseConfig(settings.Checks); err == nil {
			scraper.env.set("DD_PROMETHEUS_SCRAPE_CHECKS", string(checks))
		}
	}
}
