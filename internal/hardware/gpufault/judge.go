package gpufault

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// maxFaults bounds what is stored on a Node.
const maxFaults = 16

// Judge decides from one node's samples whether its GPUs have a fault.
type Judge struct {
	rules  v1alpha1.GPUFaultRules
	memory Memory
	// faultStreaks counts, for each fault, the consecutive samples that showed it.
	faultStreaks map[Fault]int32
	// cleanStreak counts the consecutive samples that showed no fault.
	cleanStreak int32
}

// NewJudge resumes from a stored memory, which may be empty. The rules must have their defaults.
func NewJudge(rules v1alpha1.GPUFaultRules, memory Memory) *Judge {
	if memory.Format != memoryFormat {
		memory = Memory{}
	}
	j := &Judge{rules: rules, memory: memory}
	// The rules may have changed since the faults were stored.
	j.memory.Faults = slices.DeleteFunc(slices.Clone(memory.Faults), j.isIgnored)
	return j
}

// Memory returns what is to be stored. The Judge's next call may change its maps and slices.
func (j *Judge) Memory() Memory {
	return j.memory
}

// SetBoot tells the Judge the node's boot ID. A new ID clears the faults. Nodes do not
// report when they booted, so the first boot that is seen is dated by the estimate.
func (j *Judge) SetBoot(id string, estimate, now time.Time) {
	isFirst := j.memory.Format == 0
	rebooted := id != "" && id != j.memory.BootID
	if !isFirst && !rebooted {
		return
	}

	bootedAt := now
	if isFirst {
		bootedAt = estimate
	}
	next := Memory{
		Format:   memoryFormat,
		BootID:   id,
		BootedAt: bootedAt.UTC().Truncate(time.Second),
		Rebooted: j.memory.BootID != "",
	}
	// A GPU that fell off the bus often stays away after a reboot, and the rest look clean.
	wasHealthy := j.memory.Judged && len(j.memory.Faults) == 0
	if !wasHealthy {
		next.Expected = max(len(j.memory.GPUs), j.memory.Expected)
	}
	j.memory = next
	j.resetStreaks()
}

func (j *Judge) resetStreaks() {
	j.faultStreaks = nil
	j.cleanStreak = 0
}

func (j *Judge) isBooting(now time.Time) bool {
	grace := j.rules.BootGrace.Duration
	return grace > 0 && now.Before(j.memory.BootedAt.Add(grace))
}

// Observe takes a sample, or nil for a scrape that failed. A fault is recorded once
// enough consecutive samples show it.
func (j *Judge) Observe(sample Sample, now time.Time) {
	if sample == nil || j.isBooting(now) {
		j.resetStreaks()
		return
	}

	j.rememberGPUs(sample)
	streaks := map[Fault]int32{}
	for _, fault := range j.faultsIn(sample) {
		streaks[fault] = j.faultStreaks[fault] + 1
		confirmed := streaks[fault] >= j.rules.Samples
		isNew := !slices.Contains(j.memory.Faults, fault)
		if confirmed && isNew && len(j.memory.Faults) < maxFaults {
			j.memory.Faults = append(j.memory.Faults, fault)
		}
	}
	j.faultStreaks = streaks

	if len(streaks) > 0 {
		j.cleanStreak = 0
	} else {
		j.cleanStreak = min(j.cleanStreak+1, j.rules.Samples)
	}
	if j.cleanStreak >= j.rules.Samples {
		j.memory.Judged = true
	}
}

// rememberGPUs adds the GPUs that this boot has not shown before.
func (j *Judge) rememberGPUs(sample Sample) {
	if j.memory.GPUs == nil {
		j.memory.GPUs = map[string]KnownGPU{}
	}
	for _, id := range slices.Sorted(maps.Keys(sample)) {
		_, seen := j.memory.GPUs[id]
		if seen || len(j.memory.GPUs) >= maxGPUs {
			continue
		}
		known := KnownGPU{Name: sample[id].Name}
		if j.memory.Rebooted {
			known.DoubleBitErrors = map[string]float64{volatileErrorsMetric: 0}
		}
		j.memory.GPUs[id] = known
	}
}

// faultsIn returns the faults that a sample shows and the rules do not ignore, in a fixed order.
func (j *Judge) faultsIn(sample Sample) []Fault {
	var faults []Fault
	if len(j.memory.GPUs) < j.memory.Expected {
		name := fmt.Sprintf("One of the %d GPUs of the last boot", j.memory.Expected)
		faults = append(faults, Fault{Cause: v1alpha1.GPUMissing, GPU: name})
	}
	for _, id := range slices.Sorted(maps.Keys(j.memory.GPUs)) {
		known := j.memory.GPUs[id]
		faults = append(faults, faultsOf(&known, sample[id])...)
		j.memory.GPUs[id] = known
	}
	return slices.DeleteFunc(faults, j.isIgnored)
}

// faultsOf returns the faults of one GPU, and updates its known error counters.
// The gpu is nil if the sample lacks it.
func faultsOf(known *KnownGPU, gpu *GPU) []Fault {
	if gpu == nil {
		return []Fault{{Cause: v1alpha1.GPUMissing, GPU: known.Name}}
	}

	var faults []Fault
	for _, xid := range slices.Sorted(slices.Values(gpu.XIDs)) {
		faults = append(faults, Fault{Cause: v1alpha1.FatalXID, GPU: known.Name, Detail: formatXID(xid)})
	}
	hasNewErrors := known.updateErrorCounters(gpu)
	if hasNewErrors {
		faults = append(faults, Fault{Cause: v1alpha1.DoubleBitECC, GPU: known.Name})
	}
	if gpu.RemapFailed {
		faults = append(faults, Fault{Cause: v1alpha1.RowRemapFailure, GPU: known.Name})
	}
	for _, watch := range gpu.FailedWatches {
		faults = append(faults, Fault{Cause: v1alpha1.HealthWatchFailed, GPU: known.Name, Detail: watch.Name, Code: watch.Code})
	}
	return faults
}

func formatXID(xid int32) string {
	return strconv.Itoa(int(xid))
}

// isIgnored reports whether the rules say that a fault does not count.
func (j *Judge) isIgnored(fault Fault) bool {
	if slices.Contains(j.rules.IgnoreCauses, fault.Cause) {
		return true
	}

	switch fault.Cause {
	case v1alpha1.FatalXID:
		return !slices.ContainsFunc(j.rules.FatalXIDs, func(xid int32) bool {
			return formatXID(xid) == fault.Detail
		})
	case v1alpha1.HealthWatchFailed:
		// The watch ALL would bring back the XIDs that the user has left out.
		if fault.Detail == "ALL" && j.ignoresAnyDCGMFatalXID() {
			return true
		}
		return slices.ContainsFunc(j.rules.IgnoreHealthWatches, func(watch string) bool {
			return strings.EqualFold(watch, fault.Detail)
		})
	default:
		return false
	}
}

func (j *Judge) ignoresAnyDCGMFatalXID() bool {
	return slices.ContainsFunc(dcgmFatalXIDs(), func(xid int32) bool {
		return j.isIgnored(Fault{Cause: v1alpha1.FatalXID, Detail: formatXID(xid)})
	})
}

// Verdict returns the Node's GPUFault condition. The staleReason says why there is no
// fresh sample, and is empty if there is a fresh sample.
func (j *Judge) Verdict(staleReason string, now time.Time) corev1.NodeCondition {
	condition := corev1.NodeCondition{Type: v1alpha1.GPUFaultCondition, Status: corev1.ConditionUnknown}
	switch {
	case len(j.memory.Faults) > 0:
		var descriptions []string
		for _, fault := range j.memory.Faults {
			descriptions = append(descriptions, fault.String())
		}
		condition.Status = corev1.ConditionTrue
		condition.Reason = string(j.memory.Faults[0].Cause)
		condition.Message = strings.Join(descriptions, "; ") + ". This holds until the node is rebooted"
	case j.isBooting(now):
		condition.Reason = v1alpha1.BootingReason
		condition.Message = fmt.Sprintf("The node has just booted, and its GPUs are not judged for %s", j.rules.BootGrace.Duration)
	case staleReason != "":
		condition.Reason = v1alpha1.NoDataReason
		condition.Message = "The DCGM exporter cannot be read: " + staleReason
	case !j.memory.Judged:
		condition.Reason = v1alpha1.SamplingReason
		condition.Message = fmt.Sprintf("Waiting for %d samples in a row to agree", j.rules.Samples)
	default:
		condition.Status = corev1.ConditionFalse
		condition.Reason = v1alpha1.NoFaultReason
		condition.Message = "No GPU shows a hardware fault"
	}
	return condition
}
