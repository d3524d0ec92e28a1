// Package gpufault decides, from what a DCGM exporter reports, whether a node's
// GPUs have a hardware fault. It does no I/O of its own.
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

// Counters are the lines that an exporter's counters file needs, so that faults can be seen.
const Counters = `DCGM_FI_DEV_GPU_TEMP,gauge,Temperature of the GPU in degrees Celsius
DCGM_FI_DEV_XID_ERRORS,gauge,Code of the most recent XID error
DCGM_EXP_XID_ERRORS_COUNT,gauge,XID errors of each code in the recent window
DCGM_FI_DEV_ECC_DBE_VOL_TOTAL,counter,Double-bit ECC errors since the driver was loaded
DCGM_FI_DEV_ROW_REMAP_FAILURE,gauge,Whether remapping a row of memory has failed
DCGM_EXP_GPU_HEALTH_STATUS,gauge,Result of each of DCGM's health watches
`

const (
	// lowestBlankValue is the lowest of the values by which DCGM says "no value".
	lowestBlankValue = 0x7ffffff0
	// watchFailedValue is the value of a health watch that has failed.
	watchFailedValue = 20
	// volatileErrorsMetric counts double-bit errors, and starts from zero at each boot.
	volatileErrorsMetric = "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL"
)

// These limits bound what an exporter can make the collector keep, or write to a Node.
const (
	maxGPUs          = 128
	maxXIDs          = 256
	maxFailedWatches = 32
	maxLabelBytes    = 64
)

// Sample is the result of one scrape, by each GPU's UUID.
type Sample map[string]*GPU

// GPU is what one scrape says about one GPU.
type GPU struct {
	// Name has the GPU's index and its UUID.
	Name string
	XIDs []int32
	// DoubleBitErrors has the value of each counter of double-bit ECC errors.
	DoubleBitErrors map[string]float64
	RemapFailed     bool
	FailedWatches   []Watch
}

// Watch is a DCGM health watch that has failed.
type Watch struct {
	Name string
	Code string
}

// Parse reads an exporter's metrics. It drops every series whose host label satisfies
// isOtherNode, so that no node's exporter can report a fault for another node.
func Parse(metrics io.Reader, isOtherNode func(host string) bool) (Sample, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(metrics)
	if errors.As(err, new(expfmt.ParseError)) {
		return nil, errors.New("its reply is not in Prometheus's text format")
	}
	if err != nil {
		return nil, err
	}

	sample := Sample{}
	for metric, family := range families {
		if !strings.HasPrefix(metric, "DCGM_") {
			continue
		}
		for _, series := range family.GetMetric() {
			id := cmp.Or(shortLabel(series, "UUID"), shortLabel(series, "uuid"), shortLabel(series, "gpu"))
			host := cmp.Or(label(series, "Hostname"), label(series, "hostname"))
			if id == "" || isOtherNode(host) {
				continue
			}
			if sample[id] == nil {
				if len(sample) == maxGPUs {
					return nil, errors.New("it reports more GPUs than a node can have")
				}
				sample[id] = newGPU(shortLabel(series, "gpu"), id)
			}
			sample[id].add(metric, series)
		}
	}
	if len(sample) == 0 {
		return nil, errors.New("it reports no GPU of this node")
	}
	return sample, nil
}

func label(series *dto.Metric, name string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}

// shortLabel returns a label's value, shortened because it may be written to a Node.
func shortLabel(series *dto.Metric, name string) string {
	value := label(series, name)
	value = value[:min(len(value), maxLabelBytes)]
	return strings.ToValidUTF8(value, "")
}

func newGPU(index, id string) *GPU {
	return &GPU{
		Name:            strings.TrimSpace("GPU "+index) + " (" + id + ")",
		DoubleBitErrors: map[string]float64{},
	}
}

// add records what one series says about the GPU.
func (g *GPU) add(metric string, series *dto.Metric) {
	// A counters file may give a field any type. The getters of the other types return 0.
	value := series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetUntyped().GetValue()
	if math.IsNaN(value) || value < 0 || value >= lowestBlankValue {
		return
	}

	// DCGM 4.6 renamed some fields, and a series has whichever name the counters file uses.
	switch metric {
	case "DCGM_FI_DEV_XID_ERRORS", "DCGM_FI_DEV_XID_ERROR":
		g.addXID(int32(value))
	case "DCGM_EXP_XID_ERRORS_COUNT", "DCGM_EXP_XID_ERRORS_TOTAL":
		// The gauge above holds only the last code, which is often a symptom of an earlier error.
		xid, err := strconv.ParseInt(shortLabel(series, "xid"), 10, 32)
		if err == nil && value > 0 {
			g.addXID(int32(xid))
		}
	case volatileErrorsMetric, "DCGM_FI_DEV_ECC_DBE_AGG_TOTAL":
		g.DoubleBitErrors[metric] = max(g.DoubleBitErrors[metric], value)
	case "DCGM_FI_DEV_ROW_REMAP_FAILURE", "DCGM_FI_DEV_ROW_REMAP_FAILED":
		if value > 0 {
			g.RemapFailed = true
		}
	case "DCGM_EXP_GPU_HEALTH_STATUS":
		if value == watchFailedValue {
			g.addFailedWatch(Watch{Name: shortLabel(series, "health_watch"), Code: shortLabel(series, "health_error_code")})
		}
	}
}

func (g *GPU) addXID(xid int32) {
	if xid > 0 && len(g.XIDs) < maxXIDs && !slices.Contains(g.XIDs, xid) {
		g.XIDs = append(g.XIDs, xid)
	}
}

func (g *GPU) addFailedWatch(watch Watch) {
	// DCGM 4.5 fails a watch for a contained error, which harms only the application.
	if watch.Code == "DCGM_FR_CONTAINED_ERROR" {
		return
	}
	if len(g.FailedWatches) < maxFailedWatches && !slices.Contains(g.FailedWatches, watch) {
		g.FailedWatches = append(g.FailedWatches, watch)
	}
}
