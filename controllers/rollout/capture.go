package rollout

import (
	"context"
	"fmt"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/addon/source/poll"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// capture is what came of one version of an add-on, its sources and its attachments. It is kept
// because every cluster's progress causes a pass, and parsing is not cheap.
type capture struct {
	specVersion string
	// spec is nil if it is invalid.
	spec *render.Spec
	// inputs are the sources and credentials that the spec names.
	inputs []inputs.Source

	// contentVersion is the version of the sources and attachments from which the fields
	// below were made. It is empty if they must be made again.
	contentVersion string
	// encoded loses its Data once the hub has the revision.
	encoded            revision.Encoded
	badInput           *condition.State
	refusedAttachments map[string]string
}

// await says what input is lacking, and has the next pass try again.
func (c *capture) await(state *condition.State) {
	c.contentVersion = ""
	c.badInput = state
}

// capture returns the add-on's capture, and brings it up to date first.
func (p *pass) capture(ctx context.Context) (*capture, error) {
	c := p.checkSpec()
	p.inputs.Track(p.ref, c.inputs...)
	if c.spec == nil {
		return c, nil
	}
	p.checkStored(ctx, c)

	err := p.refresh(ctx, c)
	if errors.As(err, &source.MissingError{}) {
		c.await(new(condition.Stalled.Because(v1alpha1.SourceMissingReason, "%s", err)))
		return c, nil
	}
	return c, err
}

// lastCapture returns nil if the add-on has not been captured.
func (p *pass) lastCapture() *capture {
	stored, _ := p.captures.Load(p.ref)
	c, _ := stored.(*capture)
	return c
}

// checkSpec starts a new capture if the spec has changed.
func (p *pass) checkSpec() *capture {
	version := fmt.Sprint(p.addon.GetUID(), "/", p.addon.GetGeneration())
	if last := p.lastCapture(); last != nil && last.specVersion == version {
		return last
	}
	c := &capture{specVersion: version}
	p.captures.Store(p.ref, c)

	spec, errs := render.Check(p.kind, p.addon, p.Directory.ManagerNamespace)
	if len(errs) > 0 {
		c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidSpecReason, "%s", errs.ToAggregate()))
		return c
	}
	c.spec = spec
	c.inputs = source.Inputs(spec, p.ref.Namespace)
	for _, name := range gate.Secrets(&p.settings.Rollout) {
		c.inputs = append(c.inputs, inputs.Secret(p.ref.Namespace, name))
	}
	return c
}

// checkStored frees a capture's data once the hub has the revision. If the hub loses the
// revision later, the capture is made again.
func (p *pass) checkStored(ctx context.Context, c *capture) {
	switch {
	case c.encoded.ID == "":
	case p.Revisions.Has(ctx, p.ref, c.encoded.ID):
		c.encoded.Data = nil
	case c.encoded.Data == nil:
		c.contentVersion = ""
		c.encoded = revision.Encoded{}
	}
}

// refresh captures the content again if a source or an attachment has changed.
func (p *pass) refresh(ctx context.Context, c *capture) error {
	subject, err := p.pollRemoteSources(ctx, c.spec)
	if err != nil {
		return err
	}
	if p.remote.Missing != nil {
		c.await(p.remote.Missing)
		return nil
	}

	reader := source.Reader{Hub: p.Data, Namespace: p.ref.Namespace, Spec: c.spec}
	sourcesVersion, err := reader.Version(ctx)
	if err != nil {
		return err
	}
	version := sourcesVersion + "+" + p.remote.Fingerprint + "+" + p.attachments.Version()
	if version == c.contentVersion {
		return nil
	}

	fetched, isAtHand := p.poller.Content(subject)
	if !isAtHand {
		c.await(poll.Fetching("a source"))
		p.wake(p.Clock.Now().Add(poll.FirstRetry))
		return nil
	}
	err = p.withContent(ctx, reader, fetched, func(content source.Content) error {
		return p.captureContent(ctx, c, version, content)
	})
	if errors.As(err, &source.InvalidError{}) {
		c.contentVersion = version
		c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidSourceReason, "%s", err))
		return nil
	}
	return err
}

func (p *pass) captureContent(ctx context.Context, c *capture, version string, content source.Content) error {
	current, err := p.Revisions.LoadIfUsable(ctx, p.ref, p.record.Spec.CurrentRevision)
	if err != nil {
		return err
	}
	profiles, incomplete, err := p.attachments.Admit(ctx, c.spec, current)
	if err != nil {
		return err
	}
	if incomplete != nil {
		c.await(&incomplete.State)
		p.wake(incomplete.Until)
		return nil
	}

	c.contentVersion = version
	c.refusedAttachments = profiles.Refused
	c.badInput = profiles.Problem
	if c.badInput != nil {
		return nil
	}
	_, c.encoded, err = content.Capture(profiles.Admitted, current)
	return err
}
