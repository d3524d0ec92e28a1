package sandbox

import (
	"crypto/tls"
	"time"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

// SimulatorOptions returns the options for simulated clusters with no latency. A real API server
// sends bookmarks as often as they do, and a real kubelet sends its status a fifth as often.
func (s *Sandbox) SimulatorOptions() (fakecluster.Options, error) {
	certificate, err := tls.X509KeyPair(s.Authority.Serving.Cert, s.Authority.Serving.Key)
	if err != nil {
		return fakecluster.Options{}, err
	}
	return fakecluster.Options{
		Certificate: certificate,
		CA:          s.CA(),
		Heartbeat:   time.Minute,
		Bookmarks:   time.Minute,
		PodTime:     250 * time.Millisecond,
	}, nil
}

// Simulated lets a simulated cluster take the place of a real API server. The result has no
// processes and no audit log.
func (s *Sandbox) Simulated(cluster *fakecluster.Cluster) (*testenv.APIServer, error) {
	config := cluster.Config()
	config.Timeout = 3 * time.Second // A simulated cluster may be told to hang.
	return s.Connect(cluster.Name, config)
}
