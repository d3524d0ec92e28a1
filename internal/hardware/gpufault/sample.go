// Package gpufault decides, from what a DCGM exporter reports, whether a node's
// GPUs have a hardware fault. It is pure.
package gpufault

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Counters are the lines that an exporter's counters need for faults to be seen.
const Counters = `DCGM_FI_DEV_GPU_TEMP,gauge,Temperature of the GPU in degrees Celsius
DCGM_FI_DEV_XID_ERRORS,gauge,Code of the most recent XID error
DCGM_EXP_XID_ERRORS_COUNT,gauge,XID errors of each code in the recent window
DCGM_FI_DEV_ECC_DBE_VOL_TOTAL,counter,Double-bit ECC errors since the driver was loaded
DCGM_FI_DEV_ROW_REMAP_FAILURE,gauge,Whether remapping a row of memory has failed
DCGM_EXP_GPU_HEALTH_STATUS,gauge,Result of each of DCGM's health watches
`

const (
	// firstBlank is the lowest of the values by which DCGM says "none".
	firstBlank  = 0x7ffffff0
	watchFailed = 20
	maxGPUs     = 128
	// volatileErrors starts from zero at each boot.
	volatileErrors = "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL"
)

// Sample is one scrape, by each GPU's UUID.
type Sample map[string]*GPU

// GPU is what a scrape says of one.
type GPU struct {
	// Name is its index and its UUID.
	Name string
	XIDs []int32
	// DoubleBitErrors has the value of each such counter.
	DoubleBitErrors map[string]float64
	RemapFailed     bool
	FailedWatches   []Watch
}

// Watch is a health watch of DCGM's that has failed.
type Watch struct{ Name, Code string }

// Parse reads an exporter's metrics. It drops the series whose host label
// isOtherNode accepts: no node's exporter speaks for another.
func Parse(metrics io.Reader, isOtherNode func(host string) bool) (Sample, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(metrics)
	var syntax expfmt.ParseError
	if errors.As(err, &syntax) {
		return nil, errors.New("its reply is not in Prometheus's text format")
	} else if err != nil {
		return nil, err
	}
	sample := Sample{}
	for name, family := range families {
		for _, series := range family.GetMetric() {
			id := cmp.Or(label(series, "UUID"), label(series, "uuid"), label(series, "gpu"))
			if !strings.HasPrefix(name, "DCGM_") || id == "" || isOtherNode(cmp.Or(label(series, "Hostname"), label(series, "hostname"))) {
				continue
			}
			if sample[id] == nil {
				if len(sample) == maxGPUs {
					return nil, errors.New("it reports more GPUs than a node can have")
				}
				sample[id] = &GPU{Name: strings.TrimSpace("GPU "+label(series, "gpu")) + " (" + id + ")", DoubleBitErrors: map[string]float64{}}
			}
			sample[id].add(name, series)
		}
	}
	if len(sample) == 0 {
		return nil, errors.New("it reports no GPU of this node")
	}
	return sample, nil
}

// label bounds the value, which may end up in a Node.
func label(series *dto.Metric, name string) string {
	const longest = 64
	for _, pair := range series.GetLabel() {
		if value := pair.GetValue(); pair.GetName() == name {
			if name == "Hostname" || name == "hostname" {
				return value
			}
			return strings.ToValidUTF8(value[:min(len(value), longest)], "")
		}
	}
	return ""
}

func (g *GPU) add(name string, series *dto.Metric) {
	// A counters file may give a field any type.
	value := series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetUntyped().GetValue()
	if math.IsNaN(value) || value < 0 || value >= firstBlank {
		return
	}
	addXID := func(code int64) {
		if xid := int32(code); xid > 0 && !slices.Contains(g.XIDs, xid) && len(g.XIDs) < 256 { //nolint:gosec // Both callers bound it.
			g.XIDs = append(g.XIDs, xid)
		}
	}
	// DCGM 4.6 renamed some fields, and a series has the name in the counters file.
	switch name {
	case "DCGM_FI_DEV_XID_ERRORS", "DCGM_FI_DEV_XID_ERROR":
		addXID(int64(value))
	case "DCGM_EXP_XID_ERRORS_COUNT", "DCGM_EXP_XID_ERRORS_TOTAL":
		// The gauge holds only the last code, which is often a symptom of the one before.
		if code, err := strconv.ParseInt(label(series, "xid"), 10, 32); err == nil && value > 0 {
			addXID(code)
		}
	case volatileErrors, "DCGM_FI_DEV_ECC_DBE_AGG_TOTAL":
		g.DoubleBitErrors[name] = max(g.DoubleBitErrors[name], value)
	case "DCGM_FI_DEV_ROW_REMAP_FAILURE", "DCGM_FI_DEV_ROW_REMAP_FAILED":
		g.RemapFailed = g.RemapFailed || value > 0
	case "DCGM_EXP_GPU_HEALTH_STATUS":
		// DCGM 4.5 fails a contained error, which harms only the application.
		if code := label(series, "health_error_code"); value == watchFailed && code != "DCGM_FR_CONTAINED_ERROR" && len(g.FailedWatches) < 32 {
			g.FailedWatches = append(g.FailedWatches, Watch{label(series, "health_watch"), code})
		}
	}
}
