package gate_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// raiseCondition sets a condition that is named after the test, so that other tests' gates ignore it.
func (f *trial) raiseCondition(node string) {
	f.T.Helper()
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True"}]}}`, f.ID)
	f.Must(f.Workload.Status().Patch(f.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, client.RawPatch(types.StrategicMergePatchType, patch)))
}

func TestNodeConditionsFailAboveMaxSickenedNodes(t *testing.T) {
	f := newTrial(t, configMap)
	f.addNode(f.ID + "-b")
	f.update("settle: 1h, maxSickenedNodes: 1, gates: [{name: kernel, nodeConditions: [$ID]}]")
	f.Eventually(f.result("kernel")).Should(haveVerdict(v1alpha1.VerdictPass))

	f.raiseCondition(f.ID)
	f.Consistently(f.result("kernel")).Should(haveVerdict(v1alpha1.VerdictPass))
	f.raiseCondition(f.ID + "-b")
	f.Eventually(f.result("kernel")).Should(haveVerdict(v1alpha1.VerdictFail, f.ID+"-b got "+f.ID+"=True"))
	f.AwaitReason(f.bundle, v1alpha1.HaltedReason, "gate kernel")
}
