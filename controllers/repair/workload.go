package repair

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
	"github.com/fleetwright/fleetwright/remote"
)

// workloadAccess is a pass's access to its workload cluster. After one request has got no
// answer it makes no further request, since each would hold this worker just as long.
type workloadAccess struct {
	// connection is nil if the cluster is not connected.
	connection state.Workload
	// linkFailure is the failure of the request that got no answer, or nil.
	linkFailure error
}

func (w *workloadAccess) client() (client.Client, error) {
	if w.linkFailure != nil {
		return nil, w.linkFailure
	}
	if w.connection == nil {
		return nil, steps.Failure{Reason: v1alpha1.ClusterUnreachableReason, Message: "The cluster is not connected"}
	}
	return w.connection.Client()
}

// failure turns the error of a request into a failure that the incident shows. It returns nil for nil.
// action completes the sentence "Cannot ...".
func (w *workloadAccess) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	if apierrors.IsConflict(err) {
		return steps.ErrStale
	}
	failure := stepFailure(fmt.Sprintf("Cannot %s: %s", action, remote.Explain(err)))
	if remote.IsLinkError(err) {
		w.linkFailure = failure
	}
	return failure
}

// stepFailure returns an error that the incident shows while its step is tried again.
func stepFailure(message string) error {
	return steps.Failure{Reason: v1alpha1.StepFailingReason, Message: message}
}
