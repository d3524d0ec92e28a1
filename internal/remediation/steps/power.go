package steps

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

const (
	pollPower = 2 * time.Second
	// longestOff leaves Kubernetes the time to notice that the node is gone, which
	// it must before it deletes the pods.
	longestOff = 3 * time.Minute
)

// Fence is our out-of-service taint. Kubernetes takes it as a promise that nothing
// runs on the node, and starts its stateful pods elsewhere.
func Fence() corev1.Taint {
	return corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: v1alpha1.ClaimPauseValue, Effect: corev1.TaintEffectNoExecute}
}

// IsFence tells ours from somebody else's.
func IsFence(taint corev1.Taint) bool {
	return taint.Key == Fence().Key && taint.Value == Fence().Value
}

func (c *stepper) isMidCycle() bool { return c.spec.IsMidCycle() }

// isLeftOff reports whether the host is known to be off by our doing.
func (c *stepper) isLeftOff() bool { return c.isMidCycle() && c.spec.RunningStep().PoweredOffAt != nil }

// canGiveUpOnPower reports whether a remedy that needs nobody comes after a host that will not go on.
func (c *stepper) canGiveUpOnPower() bool {
	next := c.spec.Plan.Steps[1:]
	return len(next) > 0 && next[0].Action.Destroys() && !next[0].RequireApproval
}

// checkMetal3 refuses to cut the power of a host whose BareMetalHost forbids that, or is meant to stay off.
func (c *stepper) checkMetal3(ctx context.Context) error {
	host, err := c.world.BareMetalHost(ctx)
	switch {
	case err != nil || host == nil:
		return err
	case host.DisablePowerOff:
		return Failure{v1alpha1.StepFailingReason, "BareMetalHost " + host.Name + " has spec.disablePowerOff, so its power is not cut: take PowerCycle out of its rule"}
	case host.Offline:
		return Failure{v1alpha1.StepFailingReason, "BareMetalHost " + host.Name + " has spec.online set to false, so it is not power-cycled: set that to true"}
	}
	return nil
}

// checkPowerAhead keeps a node from being drained for a power cycle that cannot work, with no other remedy to follow.
func (c *stepper) checkPowerAhead(ctx context.Context) error {
	remedies := slices.DeleteFunc(slices.Clone(c.spec.Plan.Steps), func(step v1alpha1.RepairStep) bool { return !diagnosis.IsRemedy(step) })
	if c.observing() || c.spec.AwaitsAdmission || c.spec.Plan.Steps[0].Action != v1alpha1.ActionDrain || len(remedies) != 1 || remedies[0].Action != v1alpha1.ActionPowerCycle {
		return nil
	}
	if err := c.checkMetal3(ctx); err != nil {
		return err
	}
	_, err := c.world.IsOff(ctx, c.finding.OwnProviderID())
	return err
}

func (c *stepper) powerCycle(ctx context.Context) (Wait, error) {
	step := c.spec.RunningStep()
	if step.PoweredOnAt != nil {
		return waitFor(v1alpha1.WaitingForRecoveryReason, "The host has been power-cycled: waiting for the node to recover"), nil
	}
	if step.ActedAt == nil {
		if err := c.checkMetal3(ctx); err != nil {
			return Wait{}, err
		}
		step.ProviderID = c.finding.OwnProviderID()
	}
	off, err := c.world.IsOff(ctx, step.ProviderID)
	if err != nil {
		return Wait{}, err
	}
	switch {
	case step.ActedAt == nil:
		return c.powerOff(ctx, off)
	case step.PoweredOffAt == nil && !off && c.isPastTimeout() && c.spec.Plan.Steps[0].Holds():
		// The host never went off. The step goes on, but only to wait for a recovery.
		step.PoweredOnAt = c.now()
		return c.powerCycle(ctx)
	case step.PoweredOffAt == nil && !off && step.Message != "":
		return c.after(waitFor(v1alpha1.StepFailingReason, "The host is not off, and is not told twice: %s", step.Message), pollPods), nil
	case step.PoweredOffAt == nil && !off:
		return c.after(waitFor(v1alpha1.PowerCyclingReason, "Waiting for the BMC to confirm that the host is off"), pollPower), nil
	case step.PoweredOffAt == nil:
		step.PoweredOffAt = c.now()
		if err := c.world.Save(ctx); err != nil {
			return Wait{}, err
		}
	case !off:
		// Somebody else may have turned it on. A taint that cannot be taken off now is later.
		_ = c.world.Fence(ctx, false)
		step.PoweredOnAt = c.now()
		return c.powerCycle(ctx)
	}
	return c.whileOff(ctx)
}

func (c *stepper) isPastTimeout() bool {
	return c.Now.Sub(c.spec.RunningStep().StartedAt.Time) >= c.spec.Plan.Steps[0].Limit()
}

func (c *stepper) powerOff(ctx context.Context, isOff bool) (Wait, error) {
	// A BMC is slow, so whatever was read before it answered is old.
	c.confirmed = false
	if err := c.cordon(ctx); err != nil {
		return Wait{}, err
	}
	if err := c.commit(ctx); err != nil {
		return Wait{}, err
	}
	if !isOff {
		// Even a request that fails may have been carried out.
		var failure Failure
		if err := c.world.SetPower(ctx, c.spec.RunningStep().ProviderID, false); errors.As(err, &failure) {
			c.spec.RunningStep().Message = condition.Clip(failure.Error())
		} else if err != nil {
			return Wait{}, err
		}
	}
	return c.after(waitFor(v1alpha1.PowerCyclingReason, "Waiting for the BMC to confirm that the host is off"), pollPower/4), nil
}

// isStopped reports whether a person has stopped the repair of a node that exists.
func (c *stepper) isStopped() bool {
	return c.Hold != nil || c.finding.Exemption() != "" || c.isReleased()
}

// whileOff frees the node's pods, and turns the host on again. The taint goes first,
// since it would keep the network and the exporters off the node too.
func (c *stepper) whileOff(ctx context.Context) (Wait, error) {
	step := c.spec.RunningStep()
	// Half the timeout is left for the boot.
	freeing := c.Now.Sub(step.PoweredOffAt.Time) < min(longestOff, c.spec.Plan.Steps[0].Limit()/2) && !c.isPastTimeout()
	isSeen := c.Blind == nil && c.finding != nil && c.finding.Node != nil
	if freeing && step.PoweringOnAt == nil && isSeen && !c.isStopped() {
		if err := c.world.Fence(ctx, true); err != nil {
			return Wait{}, err
		}
		if vacated, err := c.world.IsVacated(ctx); err != nil || !vacated {
			return c.after(waitFor(v1alpha1.PowerCyclingReason, "The host is off: waiting for Kubernetes to free its pods and volumes"), pollPower), err
		}
	}
	if step.PoweringOnAt == nil {
		step.PoweringOnAt = c.now()
		if err := c.world.Save(ctx); err != nil {
			return Wait{}, err
		}
	}
	// A cluster that cannot be reached may need this very host.
	if err := c.world.Fence(ctx, false); err != nil && c.Blind == nil && !c.isPastTimeout() {
		return Wait{}, err
	}
	return c.after(waitFor(v1alpha1.PowerCyclingReason, "Waiting for the BMC to confirm that the host is on"), pollPower), c.world.SetPower(ctx, step.ProviderID, true)
}
