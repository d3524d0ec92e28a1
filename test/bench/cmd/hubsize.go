package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// measureHub returns the memory of the hub's API server and etcd, and etcd's size.
func (f *fleet) measureHub(ctx context.Context) ([]figure, error) {
	server, err := f.sandbox.Hub.Usage()
	if err != nil {
		return nil, err
	}
	etcd, err := f.sandbox.Etcd.Usage()
	if err != nil {
		return nil, err
	}
	figures := []figure{
		mebibytes("The hub's API server, with GOGC=200: resident memory", server.ResidentMiB),
		mebibytes("The hub's API server, with GOGC=200: peak memory", server.PeakMiB),
		mebibytes("etcd, with GOGC=200: peak memory", etcd.PeakMiB),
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
