package job

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
)

// Record is what the hub keeps of a gate's last Job. It is stored as JSON in an annotation of the
// ClusterAddon, because a move drops the status.
type Record struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// DueAt is the Job's deadline, by the hub's clock.
	DueAt time.Time `json:"dueAt"`
	// Problem is what was last wrong with a pod. Kubernetes deletes the pods at the deadline.
	Problem string `json:"problem,omitempty"`
	// Verdict and Evidence are set once the Job has finished.
	Verdict  v1alpha1.Verdict `json:"verdict,omitempty"`
	Evidence string           `json:"evidence,omitempty"`
}

// ReadRecord returns the record of the Job of this name, or nil if a gate has none.
func ReadRecord(clusterAddon metav1.Object, gate, name string) *Record {
	var record Record
	text := clusterAddon.GetAnnotations()[v1alpha1.GateJobAnnotationPrefix+gate]
	err := json.Unmarshal([]byte(text), &record)
	if err != nil || record.Name != name {
		return nil
	}
	return &record
}

// Encode returns the value of the annotation.
func (r Record) Encode() string {
	text, _ := json.Marshal(r) // It holds only strings and a time.
	return string(text)
}

// Outcome returns the finding of a Job that has finished. The record may be nil.
func (r *Record) Outcome() (found finding.Finding, isFinished bool) {
	if r == nil || r.Verdict == "" {
		return finding.Finding{}, false
	}
	return finding.Finding{Verdict: r.Verdict, Evidence: r.Evidence}, true
}

func (r Record) jobName() string { return "Job " + r.Namespace + "/" + r.Name }
