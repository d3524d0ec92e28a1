package gpufault

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// memoryFormat is the version of the stored form. Every release reads all earlier ones.
	memoryFormat = 1
	maxFaults    = 16
)

// dcgmFatalXIDs are the codes that fail DCGM 4.6's own health watch ALL.
func dcgmFatalXIDs() []int32 { return []int32{48, 64, 74, 79, 95, 119, 120, 140} }

// Watches returns the names of DCGM's health watches.
func Watches() []string {
	return strings.Fields("PCIE NVLINK PMU MCU MEM SM INFOROM THERMAL POWER DRIVER NVSWITCH_NONFATAL NVSWITCH_FATAL ALL")
}

// DefaultRules fills in the rules' defaults.
func DefaultRules(rules *v1alpha1.GPUFaultRules) {
	if len(rules.FatalXIDs) == 0 {
		rules.FatalXIDs = dcgmFatalXIDs()
	}
	rules.Interval = cmp.Or(rules.Interval, new(v1alpha1.Interval("15s")))
	rules.Samples = cmp.Or(rules.Samples, 3)
	rules.BootGrace = cmp.Or(rules.BootGrace, &metav1.Duration{Duration: 2 * time.Minute})
}

// Memory is what is known of a node's GPUs in one boot. It is stored on the Node,
// so that no restart of a collector or of an exporter forgets a fault.
type Memory struct {
	Format   int       `json:"format"`
	BootID   string    `json:"bootID"`
	BootedAt time.Time `json:"bootedAt"`
	// GPUs are those that have been seen, by UUID.
	GPUs   map[string]KnownGPU `json:"gpus,omitempty"`
	Faults []Fault             `json:"faults,omitempty"`
	// Rebooted is true if this boot was seen to begin. Expected is then how many GPUs
	// there were, if the last boot ended with a fault.
	Rebooted bool `json:"rebooted,omitempty"`
	Expected int  `json:"expected,omitempty"`
	// Judged is true once enough samples in a row have been clean.
	Judged bool `json:"judged,omitempty"`
}

// KnownGPU is a GPU as it was first seen in this boot.
type KnownGPU struct {
	Name string `json:"name"`
	// DoubleBitErrors are each counter's lowest value. Only errors beyond it are new.
	DoubleBitErrors map[string]float64 `json:"doubleBitErrors,omitempty"`
}

// Fault is one thing that is wrong with one GPU.
type Fault struct {
	Cause v1alpha1.GPUFaultCause `json:"cause"`
	GPU   string                 `json:"gpu"`
	// Detail is the XID's code or the health watch's name.
	Detail string `json:"detail,omitempty"`
	Code   string `json:"code,omitempty"`
}

func (f Fault) String() string {
	switch f.Cause {
	case v1alpha1.FatalXID:
		return f.GPU + " reported XID " + f.Detail
	case v1alpha1.DoubleBitECC:
		return f.GPU + " had a double-bit ECC error"
	case v1alpha1.RowRemapFailure:
		return f.GPU + " failed to remap a row of its memory"
	case v1alpha1.HealthWatchFailed:
		return strings.TrimSpace(f.GPU + " failed the health watch " + f.Detail + " " + f.Code)
	default:
		return f.GPU + " has vanished"
	}
}

// Judge follows one node's samples.
type Judge struct {
	rules  v1alpha1.GPUFaultRules
	memory Memory
	// streaks count the samples in a row that showed each fault, and clean those that showed none.
	streaks map[Fault]int32
	clean   int32
}

// NewJudge resumes from a stored memory, which may be empty. The rules must have their defaults.
func NewJudge(rules v1alpha1.GPUFaultRules, memory Memory) *Judge {
	if memory.Format != memoryFormat {
		memory = Memory{}
	}
	j := &Judge{rules: rules, memory: memory}
	// The rules may have changed since.
	j.memory.Faults = slices.DeleteFunc(slices.Clone(memory.Faults), func(f Fault) bool { return !j.counts(f) })
	return j
}

// Memory returns what is to be stored. It is shared until the next call to the Judge.
func (j *Judge) Memory() Memory { return j.memory }

// Boot tells which boot the node is in. Nodes do not say when they booted, so for
// the first that is seen there is only an estimate.
func (j *Judge) Boot(id string, estimate, now time.Time) {
	if j.memory.Format == 0 {
		now = estimate
	} else if id == j.memory.BootID || id == "" {
		return
	}
	next := Memory{Format: memoryFormat, BootID: id, BootedAt: now.UTC().Truncate(time.Second), Rebooted: j.memory.BootID != ""}
	// A GPU that fell off the bus often stays away, and the rest look clean.
	if len(j.memory.Faults) > 0 || !j.memory.Judged {
		next.Expected = max(len(j.memory.GPUs), j.memory.Expected)
	}
	j.memory, j.streaks, j.clean = next, nil, 0
}

func (j *Judge) isBooting(now time.Time) bool {
	return j.rules.BootGrace.Duration > 0 && now.Before(j.memory.BootedAt.Add(j.rules.BootGrace.Duration))
}

// Observe takes a sample, or nil for a scrape that failed.
func (j *Judge) Observe(sample Sample, now time.Time) {
	if sample == nil || j.isBooting(now) {
		j.streaks, j.clean = nil, 0
		return
	}
	streaks := map[Fault]int32{}
	for _, fault := range j.faultsIn(sample) {
		streaks[fault] = j.streaks[fault] + 1
		if streaks[fault] >= j.rules.Samples && !slices.Contains(j.memory.Faults, fault) && len(j.memory.Faults) < maxFaults {
			j.memory.Faults = append(j.memory.Faults, fault)
		}
	}
	if j.streaks, j.clean = streaks, min(j.clean+1, j.rules.Samples); len(streaks) > 0 {
		j.clean = 0
	}
	j.memory.Judged = j.memory.Judged || j.clean >= j.rules.Samples
}

func (j *Judge) faultsIn(sample Sample) (faults []Fault) {
	if j.memory.GPUs == nil {
		j.memory.GPUs = map[string]KnownGPU{}
	}
	for _, id := range slices.Sorted(maps.Keys(sample)) {
		if _, seen := j.memory.GPUs[id]; !seen && len(j.memory.GPUs) < maxGPUs {
			known := KnownGPU{Name: sample[id].Name}
			if j.memory.Rebooted {
				known.DoubleBitErrors = map[string]float64{volatileErrors: 0}
			}
			j.memory.GPUs[id] = known
		}
	}
	if short := (Fault{Cause: v1alpha1.GPUMissing, GPU: fmt.Sprintf("One of the %d GPUs of the last boot", j.memory.Expected)}); len(j.memory.GPUs) < j.memory.Expected && j.counts(short) {
		faults = append(faults, short)
	}
	for _, id := range slices.Sorted(maps.Keys(j.memory.GPUs)) {
		known, gpu := j.memory.GPUs[id], sample[id]
		add := func(cause v1alpha1.GPUFaultCause, detail, code string) {
			if fault := (Fault{cause, known.Name, detail, code}); j.counts(fault) && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
		if gpu == nil {
			add(v1alpha1.GPUMissing, "", "")
			continue
		}
		for _, xid := range slices.Sorted(slices.Values(gpu.XIDs)) {
			add(v1alpha1.FatalXID, strconv.Itoa(int(xid)), "")
		}
		if known.hasNewErrors(gpu) {
			add(v1alpha1.DoubleBitECC, "", "")
		}
		if gpu.RemapFailed {
			add(v1alpha1.RowRemapFailure, "", "")
		}
		for _, watch := range gpu.FailedWatches {
			add(v1alpha1.HealthWatchFailed, watch.Name, watch.Code)
		}
		j.memory.GPUs[id] = known
	}
	return faults
}

// hasNewErrors also follows a counter down, as when the driver is loaded again.
func (k *KnownGPU) hasNewErrors(gpu *GPU) (grown bool) {
	for counter, value := range gpu.DoubleBitErrors {
		if lowest, seen := k.DoubleBitErrors[counter]; seen && value >= lowest {
			grown = grown || value > lowest
			continue
		}
		if k.DoubleBitErrors == nil {
			k.DoubleBitErrors = map[string]float64{}
		}
		k.DoubleBitErrors[counter] = value
	}
	return grown
}

func (j *Judge) counts(fault Fault) bool {
	switch {
	case slices.Contains(j.rules.IgnoreCauses, fault.Cause):
		return false
	case fault.Cause == v1alpha1.FatalXID:
		return slices.ContainsFunc(j.rules.FatalXIDs, func(xid int32) bool { return strconv.Itoa(int(xid)) == fault.Detail })
	// This watch would bring back the XIDs that the user has left out.
	case fault.Cause == v1alpha1.HealthWatchFailed && fault.Detail == "ALL" && slices.ContainsFunc(dcgmFatalXIDs(), func(xid int32) bool {
		return !j.counts(Fault{Cause: v1alpha1.FatalXID, Detail: strconv.Itoa(int(xid))})
	}):
		return false
	case fault.Cause == v1alpha1.HealthWatchFailed:
		return !slices.ContainsFunc(j.rules.IgnoreHealthWatches, func(watch string) bool { return strings.EqualFold(watch, fault.Detail) })
	}
	return true
}

// Verdict returns the Node's condition. Blindness says why there is no fresh sample, or is empty.
func (j *Judge) Verdict(blindness string, now time.Time) corev1.NodeCondition {
	verdict := func(status corev1.ConditionStatus, reason, format string, args ...any) corev1.NodeCondition {
		return corev1.NodeCondition{Type: v1alpha1.GPUFaultCondition, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	switch faults := j.memory.Faults; {
	case len(faults) > 0:
		told := make([]string, len(faults))
		for i, fault := range faults {
			told[i] = fault.String()
		}
		return verdict(corev1.ConditionTrue, string(faults[0].Cause), "%s. This holds until the node is rebooted", strings.Join(told, "; "))
	case j.isBooting(now):
		return verdict(corev1.ConditionUnknown, v1alpha1.BootingReason, "The node has just booted, and its GPUs are not judged for %s", j.rules.BootGrace.Duration)
	case blindness != "":
		return verdict(corev1.ConditionUnknown, v1alpha1.NoDataReason, "The DCGM exporter cannot be read: %s", blindness)
	case !j.memory.Judged:
		return verdict(corev1.ConditionUnknown, v1alpha1.SamplingReason, "Waiting for %d samples in a row to agree", j.rules.Samples)
	}
	return verdict(corev1.ConditionFalse, v1alpha1.NoFaultReason, "No GPU shows a hardware fault")
}
