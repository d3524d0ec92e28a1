package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyRequestsThatCanStoreSomethingCountAsWrites(t *testing.T) {
	const metrics = `# TYPE apiserver_request_total counter
apiserver_request_total{code="201",dry_run="",resource="clusteraddons",subresource="",verb="POST"} 10
apiserver_request_total{code="200",dry_run="",resource="clusteraddons",subresource="status",verb="APPLY"} 1e+03
apiserver_request_total{code="409",dry_run="",resource="clusteraddons",subresource="status",verb="PUT"} 2
apiserver_request_total{code="200",dry_run="",resource="clusteraddons",subresource="",verb="GET"} 7
apiserver_request_total{code="200",dry_run="All",resource="secrets",subresource="",verb="PATCH"} 7
apiserver_request_total{code="200",dry_run="",resource="leases",subresource="",verb="PUT"} 7
apiserver_request_total{code="201",dry_run="",resource="tokenreviews",subresource="",verb="POST"} 7
apiserver_request_terminations_total{code="504",resource="secrets",subresource="",verb="POST"} 7
`
	NewWithT(t).Expect(countWriteRequests(metrics)).To(Equal(map[string]float64{"clusteraddons": 10, "clusteraddons/status": 1002}))
}
