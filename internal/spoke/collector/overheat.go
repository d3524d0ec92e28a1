package collector

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// defaultHysteresisCelsius keeps a reading that hovers at the limit from flipping the condition.
const defaultHysteresisCelsius = 2

// inletMemory is stored on the Node, so that the hysteresis survives a time without
// readings, and a restart of the collector.
type inletMemory struct {
	Format int  `json:"format"`
	Hot    bool `json:"hot,omitempty"`
}

// updateOverheat sets InletOverheat on a Node if its config asks for that, and otherwise
// removes the condition. The config may be nil.
func (r *sensorReconciler) updateOverheat(ctx context.Context, node *corev1.Node, config *v1alpha1.NodeMetricsConfig, now time.Time) error {
	if config == nil {
		return r.marker.clear(ctx, node)
	}
	source := config.Spec.InletTemp
	if source.OverheatCelsius == nil || source.Type == v1alpha1.SensorFake {
		return r.marker.clear(ctx, node)
	}

	// While a new poller has no reading, the written condition stands for as long as a reading would stay fresh.
	state := r.pollers.get(sensorKey{node: node.Name, quantity: inletTemp})
	awaitsFirstReading := state.reading.at.IsZero() && isFresh(state.startedAt, state.interval, now)
	hasCondition := conditionOf(node, v1alpha1.InletOverheatCondition).Status != ""
	if awaitsFirstReading && hasCondition {
		r.marker.queue.AddAfter(node.Name, state.interval)
		return nil
	}

	memory := inletMemory{Format: 1}
	r.marker.readMemory(node, &memory)
	condition := overheatCondition(source, state, &memory, now)
	return r.marker.set(ctx, node, condition, memory)
}

// overheatCondition returns InletOverheat, and updates the memory. Its messages leave
// out the reading, which would change them at every poll.
func overheatCondition(source *v1alpha1.InletSource, state pollState, memory *inletMemory, now time.Time) corev1.NodeCondition {
	condition := corev1.NodeCondition{Type: v1alpha1.InletOverheatCondition}
	if !state.isFresh(state.reading, now) {
		condition.Status = corev1.ConditionUnknown
		condition.Reason = v1alpha1.NoDataReason
		condition.Message = "The inlet temperature is not known: " + cmp.Or(state.status.LastError, "it has yet to be read")
		return condition
	}

	limit := *source.OverheatCelsius
	recovery := min(ptr.Deref(source.RecoverCelsius, limit-defaultHysteresisCelsius), limit)
	celsius := state.reading.value
	stillHot := memory.Hot && celsius > recovery
	memory.Hot = celsius >= limit || stillHot

	if memory.Hot {
		condition.Status = corev1.ConditionTrue
		condition.Reason = v1alpha1.InletHotReason
		condition.Message = fmt.Sprintf("The inlet has reached %g °C, and has yet to cool to %g °C", limit, recovery)
	} else {
		condition.Status = corev1.ConditionFalse
		condition.Reason = v1alpha1.InletCoolReason
		condition.Message = fmt.Sprintf("The inlet is below %g °C", limit)
	}
	return condition
}
