package readiness

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	storagev1client "k8s.io/client-go/kubernetes/typed/storage/v1"
)

// Checker answers what takes other objects in one cluster to tell. It is safe for concurrent use.
type Checker struct {
	core    corev1client.CoreV1Interface
	classes storagev1client.StorageClassInterface

	mu sync.Mutex
	// waits has each slot's wait for pods. It has nil for a slot that waits for none.
	waits map[string]*podWait
}

// NewChecker returns a Checker that reads through these clients.
func NewChecker(core corev1client.CoreV1Interface, classes storagev1client.StorageClassInterface) *Checker {
	return &Checker{core: core, classes: classes, waits: map[string]*podWait{}}
}

// Object is a delivered object that exists in the cluster.
type Object struct {
	// Name is what messages call the object, such as "DaemonSet monitoring/agent".
	Name    string
	Desired *unstructured.Unstructured
	UID     types.UID
	Status  Status
}

// Verdict is the last word on one object.
type Verdict struct {
	State State
	// ExcusedNodes are the nodes that are down and whose pods a ready workload lacks.
	ExcusedNodes []string
	// Retry is true if the verdict can change without a change of the object.
	Retry bool
}

// Check judges an object. Two cases are ready though their own status says otherwise:
// a workload that lacks only pods on downNodes, and a claim that waits for its first pod.
func (c *Checker) Check(ctx context.Context, object Object, downNodes sets.Set[string]) (Verdict, error) {
	status := object.Status
	if status.State == Ready {
		return Verdict{State: Ready}, nil
	}

	verdict := Verdict{State: status.State}
	var isReady bool
	var err error
	switch {
	case status.State == Terminating || status.check != nil:
	case status.Workload != nil:
		verdict.ExcusedNodes, isReady, err = c.lacksOnlyPodsOn(ctx, object, downNodes)
	case status.unboundClass != "":
		isReady, err = c.waitsForFirstConsumer(ctx, status.unboundClass)
		if apierrors.IsNotFound(err) {
			// No watch reports that the class has been created.
			verdict.Retry = true
			return verdict, nil
		}
	}
	if isReady && status.State != Failed {
		return Verdict{State: Ready, ExcusedNodes: verdict.ExcusedNodes}, nil
	}
	return verdict, err
}

// Describe says why an object is not ready. For Kubernetes' workloads that is only
// counts, which are never confidential.
func (o Object) Describe(downNodes sets.Set[string], redactor Redactor) string {
	if o.Status.check != nil {
		return describeCheck(*o.Status.check, redactor)
	}
	message := o.Status.Message
	workload := o.Status.Workload
	if workload == nil {
		return redactor.Quote(message)
	}
	isUpdating := workload.isDaemonSet() && workload.Pods.UpToDate < workload.Pods.Desired
	if isUpdating && len(downNodes) > 0 {
		return message + ". Pods on nodes that are down, such as " + sets.List(downNodes)[0] + ", count against its maxUnavailable"
	}
	return message
}

// waitsForFirstConsumer reports whether claims of a StorageClass stay pending until a pod uses them.
func (c *Checker) waitsForFirstConsumer(ctx context.Context, className string) (bool, error) {
	class, err := c.classes.Get(ctx, className, metav1.GetOptions{})
	if err != nil {
		return false, errors.Wrap(err, "reading a claim's StorageClass")
	}
	mode := class.VolumeBindingMode
	return mode != nil && *mode == storagev1.VolumeBindingWaitForFirstConsumer, nil
}
