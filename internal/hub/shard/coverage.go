package shard

// This file tells the leader which clusters are not seen: those whose holder says so in their
// bucket's Lease, and those without a holder.

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// ReportAnnotation is on a bucket's Lease from when its holder begins to work. Its JSON maps
	// the namespace/name of each cluster that the holder cannot see to a Blindness.
	ReportAnnotation = "fleetwright.dev/unseen-clusters"

	// Only so many clusters of a bucket have a message in the report, which keeps it small in a mass outage.
	maxMessages      = 20
	maxMessageLength = 512
)

// Blindness is why a cluster's Nodes are not seen. It is zero if they are.
type Blindness struct {
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// coverage is what the Leases say about one bucket.
type coverage struct {
	report string
	blind  map[string]Blindness
	// idleSince is since when no replica has been seen to work on the bucket, or zero.
	idleSince time.Time
	// isUnserved is true once that has lasted longer than a handover takes.
	isUnserved bool
}

// Report records whether this replica sees one of its clusters.
func (s *Shards) Report(cluster client.ObjectKey, blindness Blindness) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.openTerm(BucketOf(cluster))
	switch {
	case t == nil:
	case blindness.Reason == "":
		delete(t.blind, cluster.String())
	default:
		t.blind[cluster.String()] = blindness
	}
}

// Blindness returns why no replica sees a cluster, as far as the Leases say.
func (s *Shards) Blindness(cluster client.ObjectKey) Blindness {
	if s == nil {
		return Blindness{}
	}
	bucket := BucketOf(cluster)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.coverage[bucket].isUnserved {
		return Blindness{
			Reason:  v1alpha1.NoReplicaReason,
			Message: fmt.Sprintf("No replica of the manager works on this cluster: read the replicas' logs, and the Lease %s", bucket.LeaseName()),
		}
	}
	return s.coverage[bucket].blind[cluster.String()]
}

// publish writes a term's report into its bucket's Lease, if it has changed.
func (s *Shards) publish(ctx context.Context, lease *coordinationv1.Lease, t *term) error {
	s.mu.RLock()
	isOpen := t.isOpen
	report := encodeReport(t.blind)
	s.mu.RUnlock()
	if !isOpen || lease.Annotations[ReportAnnotation] == report {
		return nil
	}

	updated := lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&updated.ObjectMeta, ReportAnnotation, report)
	_, err := s.options.Leases.Update(ctx, updated, metav1.UpdateOptions{})
	return errors.Wrapf(ignoreLostRace(err), "updating Lease %s", lease.Name)
}

func encodeReport(blind map[string]Blindness) string {
	report := map[string]Blindness{}
	for i, cluster := range slices.Sorted(maps.Keys(blind)) {
		entry := Blindness{Reason: blind[cluster].Reason}
		if i < maxMessages {
			entry.Message = fmt.Sprintf("%.*s", maxMessageLength, blind[cluster].Message)
		}
		report[cluster] = entry
	}
	encoded, _ := json.Marshal(report) // It holds only strings.
	return string(encoded)
}

func (s *Shards) updateCoverage(leases *snapshot, alive []string, now time.Time) {
	var changed Set
	s.mu.Lock()
	s.replicas = len(alive)
	for bucket := range Bucket(Buckets) {
		report := ""
		lease := leases.buckets[bucket]
		if slices.Contains(alive, holderOf(lease)) {
			report = lease.Annotations[ReportAnnotation]
		}
		before := s.coverage[bucket]
		after := before.next(report, now, s.options.Timing.Grace)
		if leases.hasUnshardedLeader() {
			after = coverage{} // That leader works on every cluster.
		}
		s.coverage[bucket] = after
		if before.isUnserved != after.isUnserved || !maps.Equal(before.blind, after.blind) {
			changed.insert(bucket)
		}
	}
	s.mu.Unlock()
	if changed != 0 {
		go s.coverageChanged.notify(changed)
	}
}

// next returns the coverage after a look at the Leases. report is empty if no replica works on the bucket.
func (c coverage) next(report string, now time.Time, grace time.Duration) coverage {
	if report == "" {
		if c.idleSince.IsZero() {
			c.idleSince = now
		}
		c.isUnserved = now.Sub(c.idleSince) > grace
		return c
	}
	if report == c.report {
		return coverage{report: report, blind: c.blind}
	}
	next := coverage{report: report}
	_ = json.Unmarshal([]byte(report), &next.blind) // The holder replaces a report that somebody has spoilt.
	return next
}
