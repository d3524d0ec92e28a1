package collector

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strconv"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

// maxScrapeBytes is many times what eight GPUs in MIG mode report.
const maxScrapeBytes = 8 << 20

type scraper struct {
	scheme, port string
	client       *http.Client
}

func newScraper(exporters v1alpha1.ExistingExporter) (_ *scraper, err error) {
	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
	s := &scraper{scheme: "http", port: strconv.Itoa(int(cmp.Or(exporters.Port, gpufault.ExporterPort))), client: &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if exporters.TLS != nil {
		s.scheme = "https"
		transport.TLSClientConfig, err = device.TLSConfig(*exporters.TLS)
	}
	return s, errors.Wrap(err, "exporters.tls")
}

func (s *scraper) scrape(ctx context.Context, address string, isOtherNode func(string) bool) (gpufault.Sample, error) {
	host := net.JoinHostPort(address, s.port)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.scheme+"://"+host+"/metrics", nil)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, device.Explain(host, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.Errorf("%s answered %d", host, response.StatusCode)
	}
	// A reply that is cut short is an error, and never GPUs that have vanished.
	sample, err := gpufault.Parse(http.MaxBytesReader(nil, response.Body, maxScrapeBytes), isOtherNode)
	if err != nil {
		return nil, device.Explain(host, err)
	}
	return sample, nil
}
