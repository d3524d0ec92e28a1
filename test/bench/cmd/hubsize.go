package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// measureHub returns the memory of the hub's API server and etcd, and etcd's size.
func (b *bench) measureHub(ctx context.Context, f *simulatedFleet) ([]figure, error) {
	server, err := f.sandbox.Hub.Usage()
	if err != nil {
		return nil, err
	}
	etcd, err := f.sandbox.Etcd.Usage()
	if err != nil {
		return nil, err
	}
	serverGOGC := sandboxGOGC
	if b.isFrugal {
		serverGOGC = frugalGOGC
	}
	figures := []figure{
		mebibytes(fmt.Sprintf("The hub's API server, with GOGC=%d: resident memory", serverGOGC), server.ResidentMiB),
		mebibytes(fmt.Sprintf("The hub's API server, with GOGC=%d: peak memory", serverGOGC), server.PeakMiB),
		mebibytes(fmt.Sprintf("etcd, with GOGC=%d: peak memory", sandboxGOGC), etcd.PeakMiB),
	}

	metrics, err := testenv.Get(ctx, f.sandbox.EtcdConfig, "/metrics")
	if err != nil {
		return figures, err
	}
	for _, size := range []struct{ name, metric string }{
		{"etcd's file, which its quota limits", "etcd_mvcc_db_total_size_in_bytes"},
		{"In use of that file, with the history since the last compaction", "etcd_mvcc_db_total_size_in_use_in_bytes"},
	} {
		_, value, _ := strings.Cut(metrics, "\n"+size.metric+" ")
		var bytes float64
		if _, err := fmt.Sscan(value, &bytes); err != nil {
			return figures, errors.Wrap(err, size.metric)
		}
		figures = append(figures, mebibytes(size.name, bytes/(1<<20)))
	}
	return figures, nil
}
