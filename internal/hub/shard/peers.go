package shard

import (
	"time"
)

// peers tells which replicas are alive. It goes by how long this process has seen a Lease
// unchanged, and never by the times in it, so clocks need not agree.
type peers struct {
	expiry time.Duration
	seen   map[string]sighting
}

// sighting is a replica's last renewal, and when this process first saw it.
type sighting struct {
	resourceVersion string
	at              time.Time
}

// observe takes note of the replicas' Leases. now must not be earlier than the snapshot.
func (p *peers) observe(leases *snapshot, now time.Time) {
	for name, lease := range leases.replicas {
		if p.seen[name].resourceVersion != lease.ResourceVersion {
			p.seen[name] = sighting{resourceVersion: lease.ResourceVersion, at: now}
		}
	}
	for name := range p.seen {
		if leases.replicas[name] == nil && p.hasExpired(name, now) {
			delete(p.seen, name)
		}
	}
}

func (p *peers) hasExpired(name string, now time.Time) bool {
	return now.Sub(p.seen[name].at) >= p.expiry
}

// nextLook returns the time that is planned, or the earlier time at which a Lease runs out.
func (p *peers) nextLook(lastLook, planned time.Time) time.Time {
	for name, last := range p.seen {
		runsOutAt := last.at.Add(p.expiry)
		if !p.hasExpired(name, lastLook) && runsOutAt.Before(planned) {
			planned = runsOutAt
		}
	}
	return planned
}

// mayBeWorking is true of a replica until its Lease is gone. If this process has seen that Lease, it
// stays true for the rest of its time, since a replica does not know at once that a person has deleted it.
func (p *peers) mayBeWorking(name string) bool {
	_, isKnown := p.seen[name]
	return isKnown
}

// alive returns the replicas that renew their Leases.
func (p *peers) alive(leases *snapshot, now time.Time) []string {
	var names []string
	for name := range leases.replicas {
		if !p.hasExpired(name, now) {
			names = append(names, name)
		}
	}
	return names
}
