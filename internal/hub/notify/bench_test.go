package notify

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// BenchmarkTrack has one incident in each cluster. Half of them need a person, and a breaker holds the rest.
func BenchmarkTrack(b *testing.B) {
	for _, clusters := range []int{1000, 10000} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			in := Input{Now: time.Unix(1e9, 0), Spec: &v1alpha1.NotifierSpec{}}
			reasons := []string{v1alpha1.OutOfStepsReason, v1alpha1.BreakerOpenReason}
			for i := range clusters {
				incident := v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("tenant-", i/10), Name: fmt.Sprint("machine-", i)}}
				incident.Spec.ClusterName = fmt.Sprint("cluster-", i)
				incident.Spec.Mode = v1alpha1.ModeEnforce
				incident.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: reasons[i%2]}}
				in.Incidents = append(in.Incidents, incident)
			}
			var record v1alpha1.NotifierRecordSpec
			b.ReportAllocs()
			for b.Loop() {
				Track(&record, in)
			}
		})
	}
}
