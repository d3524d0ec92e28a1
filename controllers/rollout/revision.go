package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// capture is what came of one version of an add-on, its sources and its profiles. It is kept
// because every cluster's progress causes a pass, and parsing is not cheap.
type capture struct {
	specVersion string
	// spec is nil if it is invalid.
	spec   *render.Spec
	inputs []inputs.Source

	sourceVersions string
	// encoded loses its Data once the hub has the revision.
	encoded     revision.Encoded
	badInput    *condition.State
	badProfiles map[string]string
}

// makeRevision stores the add-on's present content and makes it the current
// revision. Bad input leaves the current one in place.
func (p *pass) makeRevision(ctx context.Context) error {
	if p.suspension != "" || p.awaitsMove() {
		return nil
	}
	if wanted := p.wantedRevision(); wanted != "" {
		p.goBackTo(wanted)
		return nil
	}
	c := p.checkSpec()
	p.inputs.Track(p.ref, c.inputs...)
	p.checkStored(ctx, c)
	if c.spec != nil {
		if err := p.readSources(ctx, c); err != nil {
			return err
		}
	}
	p.badInput, p.badProfiles = c.badInput, c.badProfiles
	if p.badInput != nil {
		return nil
	}
	if waits, err := p.awaitsArrival(ctx, c.encoded.ID); err != nil || waits {
		return err
	}
	if err := p.Revisions.Save(ctx, p.ref, p.owner(), c.encoded); err != nil {
		return err
	}
	p.activate(c.encoded.ID)
	return nil
}

// checkStored frees a capture's data once the hub has the revision, and has it made again if the hub has lost it.
func (p *pass) checkStored(ctx context.Context, c *capture) {
	switch {
	case c.encoded.ID == "":
	case p.Revisions.Has(ctx, p.ref, c.encoded.ID):
		c.encoded.Data = nil
	case c.encoded.Data == nil:
		c.sourceVersions, c.encoded = "", revision.Encoded{}
	}
}

// wantedRevision is the one that a person has asked for in place of the spec, if any.
func (p *pass) wantedRevision() string {
	return strings.TrimSpace(p.addon.GetAnnotations()[v1alpha1.UseRevisionAnnotation])
}

func (p *pass) goBackTo(wanted string) {
	if p.historyIndex(wanted) >= 0 {
		p.activate(wanted)
		return
	}
	p.badInput = new(condition.Stalled.Because(v1alpha1.RevisionMissingReason, "The annotation %s names %.64q, which is not in the history of AddonRollout %s: correct or remove it",
		v1alpha1.UseRevisionAnnotation, wanted, p.record.Name))
}

func (p *pass) lastCapture() *capture {
	stored, _ := p.captures.Load(p.ref)
	c, _ := stored.(*capture)
	return c
}

func (p *pass) checkSpec() *capture {
	version := fmt.Sprint(p.addon.GetUID(), "/", p.addon.GetGeneration())
	if c := p.lastCapture(); c != nil && c.specVersion == version {
		return c
	}
	c := &capture{specVersion: version}
	p.captures.Store(p.ref, c)
	spec, errs := render.Check(p.kind, p.addon, p.Directory.ManagerNamespace)
	if len(errs) > 0 {
		c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidSpecReason, "%s", errs.ToAggregate()))
		return c
	}
	c.spec = spec
	for _, source := range spec.Sources {
		c.inputs = append(c.inputs, p.input(source.Kind, source.Name))
	}
	for _, secret := range spec.Secrets {
		c.inputs = append(c.inputs, p.input(v1alpha1.SourceSecret, secret))
	}
	return c
}

func (p *pass) input(kind v1alpha1.SourceKind, name string) inputs.Source {
	return inputs.Source{Kind: kind, ObjectKey: client.ObjectKey{Namespace: p.ref.Namespace, Name: name}}
}

// sourceFailed turns a source that does not exist into bad input, and returns any other error.
func (p *pass) sourceFailed(c *capture, source v1alpha1.SourceReference, err error) error {
	if !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "reading %s", source)
	}
	c.sourceVersions = ""
	c.badInput = new(condition.Stalled.Because(v1alpha1.SourceMissingReason, "%s does not exist: create it in namespace %s", source, p.ref.Namespace))
	return nil
}

// readSources captures the add-on again if a source or a profile has changed.
func (p *pass) readSources(ctx context.Context, c *capture) error {
	parts := []string{"sources"}
	for _, source := range c.spec.Sources {
		meta, err := p.Data.Metadata(ctx, source.Kind, p.input(source.Kind, source.Name).ObjectKey)
		if err != nil {
			return p.sourceFailed(c, source, err)
		}
		parts = append(parts, meta.ResourceVersion)
	}
	for _, profile := range p.profiles {
		parts = append(parts, fmt.Sprint(profile.UID, ":", profile.Generation))
	}
	versions := strings.Join(parts, "/")
	if versions == c.sourceVersions {
		return nil
	}
	if len(c.spec.Sources) == 0 {
		return p.captureContent(ctx, c, versions, nil)
	}
	return p.parseSources(ctx, c, versions)
}

// parseSources reads and parses the sources within the namespace's share of the workers.
func (p *pass) parseSources(ctx context.Context, c *capture, versions string) error {
	release, err := p.takeTurn(ctx, smallWeight)
	if err != nil {
		return err
	}
	defer release()
	content := map[v1alpha1.SourceReference]render.SourceData{}
	size, zipped := 0, false
	for _, source := range c.spec.Sources {
		content[source], err = p.Data.Data(ctx, source.Kind, p.input(source.Kind, source.Name).ObjectKey)
		if err != nil {
			return p.sourceFailed(c, source, err)
		}
		for key, value := range content[source] {
			size += len(key) + len(value)
			zipped = zipped || manifest.IsZipped(value)
		}
		if size > manifest.MaxBytes {
			c.sourceVersions = versions
			c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidSourceReason, "%s: %s", source, manifest.ErrTooLarge))
			return nil
		}
	}
	mayBeLarge := zipped || size > largeBytes
	if mayBeLarge {
		release()
		releaseLarge, err := p.takeTurn(ctx, largeWeight)
		if err != nil {
			return err
		}
		defer releaseLarge()
	}
	return p.captureContent(ctx, c, versions, content)
}

func (p *pass) captureContent(ctx context.Context, c *capture, versions string, content map[v1alpha1.SourceReference]render.SourceData) error {
	current, err := p.snapshotOf(ctx, p.ref, p.record.Spec.CurrentRevision)
	if err != nil {
		return err
	}
	swept, err := p.profilesAreSweptAway(ctx, current)
	if err != nil || swept {
		c.sourceVersions, p.retryAfter = "", time.Minute
		c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidProfileReason, "Its profiles are going with their CRD or their namespace: restore them to go on"))
		return err
	}
	c.sourceVersions, c.badInput = versions, nil
	profiles := p.admitProfiles(c, current)
	if c.badInput != nil {
		return nil
	}
	snapshot, err := c.spec.Capture(content, profiles, current)
	if err == nil {
		c.encoded, err = snapshot.Encode()
	}
	if err != nil {
		c.badInput = new(condition.Stalled.Because(v1alpha1.InvalidSourceReason, "%s", err))
	}
	return nil
}

// snapshotOf returns a stored revision, or nil if there is none to be had.
func (p *pass) snapshotOf(ctx context.Context, addon v1alpha1.AddonReference, id string) (*revision.Snapshot, error) {
	if id == "" {
		return nil, nil
	}
	snapshot, err := p.Revisions.Load(ctx, addon, id)
	if errors.As(err, &store.UnusableError{}) {
		return nil, nil
	}
	return snapshot, err
}

// labelInputsForMove has clusterctl move carry what the add-on refers to.
func (p *pass) labelInputsForMove(ctx context.Context) error {
	c := p.lastCapture()
	if c == nil {
		return nil
	}
	var errs []error
	inputs := c.inputs
	if c.spec != nil && c.spec.LabelledSecrets {
		secrets := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
		unmoved, _ := labels.Parse(v1alpha1.SensorCredentialsLabel + "=true,!" + reconcile.MoveLabel) // It is constant.
		errs = append(errs, errors.Wrap(p.Client.List(ctx, secrets, client.InNamespace(p.ref.Namespace), client.MatchingLabelsSelector{Selector: unmoved}), "listing Secrets"))
		for _, secret := range secrets.Items {
			inputs = append(slices.Clip(inputs), p.input(v1alpha1.SourceSecret, secret.Name))
		}
	}
	for _, input := range inputs {
		meta, err := p.Data.Metadata(ctx, input.Kind, input.ObjectKey)
		if err == nil {
			err = reconcile.LabelForMove(ctx, p.Client, meta)
		}
		errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "labelling %s %s for clusterctl move", input.Kind, input.Name))
	}
	return kerrors.NewAggregate(errs)
}
