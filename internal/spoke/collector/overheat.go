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

// defaultHysteresis keeps a reading that hovers at the limit from flipping the condition.
const defaultHysteresis = 2

// inletMemory outlasts a spell of Unknown, and the collector.
type inletMemory struct {
	Format int  `json:"format"`
	Hot    bool `json:"hot,omitempty"`
}

// judgeInlet keeps InletOverheat on a Node whose config, which may be nil, asks for it.
func (r *sensorReconciler) judgeInlet(ctx context.Context, node *corev1.Node, config *v1alpha1.NodeMetricsConfig, now time.Time) error {
	if config == nil || config.Spec.InletTemp.OverheatCelsius == nil || config.Spec.InletTemp.Type == v1alpha1.SensorFake {
		return r.unmark(ctx, node)
	}
	known := r.pollers.get(sensorKey{node.Name, inletTemp})
	// A new poller gets as long as an old one's reading would have lasted.
	if known.main.at.IsZero() && known.isFresh(value{at: known.since}, now) && conditionOf(node, r.kind).Status != "" {
		r.queue.AddAfter(node.Name, known.interval)
		return nil
	}
	memory := inletMemory{Format: 1}
	r.recall(node, &memory)
	condition := overheat(config.Spec.InletTemp, known, &memory, now)
	return r.mark(ctx, node, condition, memory)
}

// overheat's messages hold no reading, which would change them at every poll.
func overheat(source *v1alpha1.InletSource, known readings, memory *inletMemory, now time.Time) corev1.NodeCondition {
	limit := *source.OverheatCelsius
	recovery := min(ptr.Deref(source.RecoverCelsius, limit-defaultHysteresis), limit)
	condition := corev1.NodeCondition{Type: v1alpha1.InletOverheatCondition, Status: corev1.ConditionUnknown, Reason: v1alpha1.NoDataReason}
	if !known.isFresh(known.main, now) {
		condition.Message = "The inlet temperature is not known: " + cmp.Or(known.status.LastError, "it has yet to be read")
		return condition
	}
	if memory.Hot = known.main.number >= limit || memory.Hot && known.main.number > recovery; memory.Hot {
		condition.Status, condition.Reason = corev1.ConditionTrue, v1alpha1.InletHotReason
		condition.Message = fmt.Sprintf("The inlet has reached %g °C, and has yet to cool to %g °C", limit, recovery)
	} else {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, v1alpha1.InletCoolReason, fmt.Sprintf("The inlet is below %g °C", limit)
	}
	return condition
}
