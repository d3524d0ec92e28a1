package gate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/job"
)

// onConflict is for a status that other controllers write too. What a check has found cannot
// always be found again, so its write is repeated.
var onConflict = wait.Backoff{Steps: 8, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// updateStatus calls change on the newest version of an object, and stores the status unless change
// returns false. It reports whether it did. An object that is gone or replaced is not written.
func updateStatus[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r *Reconciler, known P, change func(P) bool) (bool, error) {
	var reader client.Reader = r.Client
	isWritten := false
	err := retry.RetryOnConflict(onConflict, func() error {
		var newest P = new(T)
		if err := reader.Get(ctx, client.ObjectKeyFromObject(known), newest); err != nil {
			return err
		}
		reader = r.Live
		if err := r.Client.CheckCurrent(ctx, newest); err != nil {
			return err
		}
		if newest.GetUID() != known.GetUID() || !change(newest) {
			return nil
		}
		err := r.Client.Status().Update(ctx, newest)
		isWritten = err == nil
		return err
	})
	return isWritten, errors.Wrap(client.IgnoreNotFound(err), "writing the status")
}

// writeTrial stores status.trial if it has changed.
func (p *trialPass) writeTrial(ctx context.Context) error {
	before := p.clusterAddon.Status.Trial
	if equality.Semantic.DeepEqual(before, p.trial) {
		return nil
	}
	isWritten, err := updateStatus(ctx, p.reconciler, p.clusterAddon, func(newest *v1alpha1.ClusterAddon) bool {
		// After a change of holder, the pass may have begun from an outdated trial.
		isUnchanged := equality.Semantic.DeepEqual(before, newest.Status.Trial)
		newest.Status.Trial = p.trial.DeepCopy()
		return isUnchanged
	})
	if !isWritten {
		return err
	}

	var earlierResults []v1alpha1.GateResult
	if before != nil && before.ID == p.trial.ID {
		earlierResults = before.Gates
	}
	p.reconciler.reportObservedFailures(p.clusterAddon, earlierResults, p.trial.Gates)
	return nil
}

// saveJobRecord stores a gate's record, and drops the records of gates that the add-on no longer has.
func (p *trialPass) saveJobRecord(ctx context.Context, gateName string, record job.Record) error {
	var patch struct {
		Metadata struct {
			UID types.UID `json:"uid"`
			// A nil value removes an annotation.
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.UID = p.clusterAddon.UID
	patch.Metadata.Annotations = map[string]*string{v1alpha1.GateJobAnnotationPrefix + gateName: new(record.Encode())}
	for key := range p.clusterAddon.Annotations {
		name, isRecord := strings.CutPrefix(key, v1alpha1.GateJobAnnotationPrefix)
		hasGate := slices.ContainsFunc(p.rollout.Gates, func(g v1alpha1.Gate) bool { return g.Name == name })
		if isRecord && !hasGate {
			patch.Metadata.Annotations[key] = nil
		}
	}

	body, _ := json.Marshal(patch) // It holds only strings.
	err := p.reconciler.Client.Patch(ctx, p.clusterAddon.DeepCopy(), client.RawPatch(types.MergePatchType, body))
	return errors.Wrapf(err, "recording the Job of gate %s", gateName)
}
