// Package poll follows the Git, OCI and HTTP sources of add-ons. Downloads run in the background,
// so a slow server holds no worker. It keeps nothing that a restart could lose: what a source last
// gave is in the add-on's revision.
package poll

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/pkg/errors"
	"k8s.io/utils/clock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/common/bytecache"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

const (
	// maxDownloads bounds the child processes, and downloadsPerNamespace one tenant's share of them.
	// An add-on has one at a time, so that its dead server leaves a turn for the others.
	maxDownloads          = 8
	downloadsPerNamespace = 2
	// cacheBytes bounds the content that waits to become a revision.
	cacheBytes = 128 << 20
)

// Poller follows the sources of all add-ons. Calls for one add-on must not overlap.
type Poller struct {
	Options
	// lifetime ends every download.
	lifetime context.Context

	addonTurns, namespaceTurns *fair.Limiter
	downloads                  chan struct{}
	content                    *bytecache.Cache[contentKey, *fetch.Content]

	mutex   sync.Mutex
	watches map[v1alpha1.AddonReference]map[v1alpha1.SourceReference]*watch
}

// Options are a Poller's surroundings.
type Options struct {
	Runner fetch.Runner
	Hub    inputs.Getter
	Clock  clock.PassiveClock
	// Notify is called after each download.
	Notify func(v1alpha1.AddonReference)
}

type contentKey struct {
	addon    v1alpha1.AddonReference
	source   v1alpha1.SourceReference
	checksum string
}

// Subject is an add-on with remote sources.
type Subject struct {
	Addon   v1alpha1.AddonReference
	Sources []v1alpha1.Source
	// Current is the add-on's revision, or nil.
	Current *revision.Snapshot
	// Refresh has every source asked at once when it changes.
	Refresh string
	// Reported is what the add-on's status says.
	Reported []v1alpha1.SourceStatus
}

// reportedProblem returns the problem that the status has for a source, or nil.
func (s Subject) reportedProblem(reference v1alpha1.SourceReference) *fetch.Failure {
	for _, status := range s.Reported {
		if status.Source == reference.String() && status.Reason != "" {
			return &fetch.Failure{Reason: status.Reason, Message: status.Message}
		}
	}
	return nil
}

// New returns a Poller whose downloads end with lifetime.
func New(lifetime context.Context, options Options) *Poller {
	return &Poller{
		Options:        options,
		lifetime:       lifetime,
		addonTurns:     fair.NewLimiter(1),
		namespaceTurns: fair.NewLimiter(downloadsPerNamespace),
		downloads:      make(chan struct{}, maxDownloads),
		content:        bytecache.New[contentKey](cacheBytes, func(content *fetch.Content) int64 { return int64(content.Size()) }),
		watches:        map[v1alpha1.AddonReference]map[v1alpha1.SourceReference]*watch{},
	}
}

// Poll starts the downloads that are due, and says what is known so far. It does not wait.
func (p *Poller) Poll(ctx context.Context, subject Subject) (Report, error) {
	wanted, err := p.prepare(ctx, subject)
	if err != nil {
		return Report{}, err
	}

	p.mutex.Lock()
	defer p.mutex.Unlock()
	watches := p.replaceWatches(subject.Addon, wanted)
	report := newReport()
	for _, spec := range subject.Sources {
		reference := spec.Reference()
		w := watches[reference]
		if w != nil && w.isDue(p.Clock.Now()) {
			p.start(subject.Addon, w)
		}
		report.add(reference, w, subject.Current.Source(reference))
	}
	return report, nil
}

// prepare returns a new watch for each source that must be asked.
func (p *Poller) prepare(ctx context.Context, subject Subject) (map[v1alpha1.SourceReference]*watch, error) {
	wanted := map[v1alpha1.SourceReference]*watch{}
	for _, spec := range subject.Sources {
		stored := subject.Current.Source(spec.Reference())
		if stored != nil && spec.IsPinned() {
			continue
		}

		w := &watch{}
		if stored != nil {
			w.reported = subject.reportedProblem(spec.Reference())
		}
		var err error
		w.request, err = source.NewRequest(ctx, p.Hub, subject.Addon.Namespace, spec, subject.Current)
		if err != nil && !errors.As(err, &w.blocker) {
			return nil, err
		}
		settings, err := json.Marshal([]any{spec, w.request.Credentials, w.request.PublicKeys, w.blocker, subject.Refresh})
		if err != nil {
			return nil, errors.WithStack(err)
		}
		w.settings = fmt.Sprintf("%x", sha256.Sum256(settings))
		wanted[spec.Reference()] = w
	}
	return wanted, nil
}

// replaceWatches keeps the watches that can go on, and stops the others.
func (p *Poller) replaceWatches(addon v1alpha1.AddonReference, wanted map[v1alpha1.SourceReference]*watch) map[v1alpha1.SourceReference]*watch {
	for reference, old := range p.watches[addon] {
		fresh := wanted[reference]
		if fresh == nil || !old.canGoOnAs(fresh) {
			old.stop()
			continue
		}
		old.request = fresh.request
		wanted[reference] = old
	}

	p.watches[addon] = wanted
	if len(wanted) == 0 {
		delete(p.watches, addon)
	}
	return wanted
}

// start begins a download. The caller holds the mutex.
func (p *Poller) start(addon v1alpha1.AddonReference, w *watch) {
	ctx, cancel := context.WithCancel(p.lifetime)
	w.cancel = cancel
	request := w.nextRequest()
	go func() {
		defer cancel()
		result, failure := p.download(ctx, addon, request)
		if ctx.Err() != nil {
			return
		}
		p.mutex.Lock()
		w.record(result, failure, p.Clock.Now())
		p.mutex.Unlock()
		p.Notify(addon)
	}()
}

// download waits for a turn, and caches what it gets. Its results mean nothing once ctx has ended.
func (p *Poller) download(ctx context.Context, addon v1alpha1.AddonReference, request fetch.Request) (fetch.Result, *fetch.Failure) {
	releaseAddon, err := p.addonTurns.Acquire(ctx, addon.String(), 1)
	if err != nil {
		return fetch.Result{}, nil
	}
	defer releaseAddon()
	releaseNamespace, err := p.namespaceTurns.Acquire(ctx, addon.Namespace, 1)
	if err != nil {
		return fetch.Result{}, nil
	}
	defer releaseNamespace()
	select {
	case p.downloads <- struct{}{}:
		defer func() { <-p.downloads }()
	case <-ctx.Done():
		return fetch.Result{}, nil
	}

	result, failure := p.Runner.Fetch(ctx, request)
	if result.Content != nil {
		reference := request.Source.Reference()
		p.content.ForgetFunc(func(key contentKey) bool { return key.addon == addon && key.source == reference })
		p.content.Put(contentKey{addon, reference, result.Origin.Checksum}, result.Content)
	}
	return result, failure
}

// Content returns what a new revision is to hold of each source. It returns false if some content
// has left the cache. The next Poll then has it downloaded again.
func (p *Poller) Content(subject Subject) (render.FetchedSources, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	all := render.FetchedSources{}
	for _, spec := range subject.Sources {
		reference := spec.Reference()
		stored := subject.Current.Source(reference)
		w := p.watches[subject.Addon][reference]
		if w == nil || w.latest == nil {
			if stored == nil {
				return nil, false
			}
			all[reference] = render.Fetched{Source: *stored}
			continue
		}

		content, _ := p.content.Peek(contentKey{subject.Addon, reference, w.latest.Checksum})
		fetched, isAtHand := source.Choose(reference, fetch.Result{Origin: *w.latest, Content: content}, stored)
		if !isAtHand {
			w.forgetLatest(p.Clock.Now())
			return nil, false
		}
		all[reference] = fetched
	}
	return all, true
}

// Forget stops following an add-on's sources.
func (p *Poller) Forget(addon v1alpha1.AddonReference) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.replaceWatches(addon, nil)
	p.content.ForgetFunc(func(key contentKey) bool { return key.addon == addon })
}
