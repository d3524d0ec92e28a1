package render

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"weak"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Plan is a revision with the overrides of one cluster applied.
type Plan struct {
	Settings v1alpha1.DeliverySettings
	// Needs lists the facts that Render must be given.
	Needs addon.Needs
	// Overrides lists the indexes of the overrides that matched.
	Overrides string

	renderer addon.Renderer
	snapshot *revision.Snapshot
	profiles []addon.Profile
}

// NewPlan applies the overrides that match a Cluster to a revision of an add-on in addonNamespace.
func NewPlan(kind addon.Kind, snapshot *revision.Snapshot, cluster metav1.Object, addonNamespace, managerNamespace string) (*Plan, error) {
	if snapshot.Kind != kind.Name || snapshot.RenderVersion > kind.RenderVersion {
		return nil, errors.Errorf("the revision is for version %d of the %s renderer, which this manager does not have", snapshot.RenderVersion, snapshot.Kind)
	}
	matching := matchingOverrides(snapshot.Overrides, cluster)
	renderer, err := newRenderer(kind, snapshot.Settings, pick(snapshot.Overrides, matching)...)
	if err == nil {
		err = validateOnce(renderer, settingsID{weak.Make(snapshot), joinIndexes(matching), managerNamespace})
	}
	if err != nil {
		return nil, errors.Wrap(err, "with this cluster's overrides")
	}
	if cluster.GetNamespace() != addonNamespace {
		err := refuseExposedSecret(kind, snapshot, matching)
		if err != nil {
			return nil, err
		}
	}

	plan := &Plan{
		Settings:  *renderer.GetDeliverySettings(),
		Needs:     needsOf(renderer),
		Overrides: joinIndexes(matching),
		renderer:  renderer,
		snapshot:  snapshot,
	}
	for _, profile := range snapshot.Profiles {
		if selection.Matches(&profile.ClusterSelector, cluster.GetLabels()) {
			plan.profiles = append(plan.profiles, profile)
		}
	}
	// Only profiles that can overlap have anything to remember.
	plan.Needs.Memo = len(plan.profiles) > 1
	return plan, nil
}

// settingsID is equal for settings that validate judges alike.
type settingsID struct {
	snapshot         weak.Pointer[revision.Snapshot]
	overrides        string
	managerNamespace string
}

// validSettings has the settingsIDs that were found valid. Validating can cost as much as rendering, and every pass makes a Plan.
var validSettings = lru.New(1024)

func validateOnce(renderer addon.Renderer, id settingsID) error {
	if _, isValid := validSettings.Get(id); isValid {
		return nil
	}
	err := validate(renderer, id.managerNamespace, field.NewPath("spec")).ToAggregate()
	if err == nil {
		validSettings.Add(id, struct{}{})
	}
	return err
}

// AcceleratedCompute returns a revision's setting acceleratedCompute for a Cluster. Rollout
// asks for every Cluster, and a whole Plan would cost too much.
func AcceleratedCompute(snapshot *revision.Snapshot, cluster metav1.Object) bool {
	var settings struct {
		AcceleratedCompute *bool `json:"acceleratedCompute"`
	}
	matching := pick(snapshot.Overrides, matchingOverrides(snapshot.Overrides, cluster))
	// Check has decoded all of these. A null unsets the pointer, as in a merge patch.
	_ = json.Unmarshal(snapshot.Settings, &settings)
	for _, override := range matching {
		_ = json.Unmarshal(override.Patch.Raw, &settings)
	}
	return settings.AcceleratedCompute != nil && *settings.AcceleratedCompute
}

// PlanID is equal for plans that give the same objects for the same facts.
type PlanID struct {
	snapshot  weak.Pointer[revision.Snapshot]
	overrides string
	profiles  string
}

// ID identifies the plan for as long as its revision stays loaded.
func (p *Plan) ID() PlanID {
	var profiles []string
	for _, profile := range p.profiles {
		profiles = append(profiles, profile.Name)
	}
	return PlanID{snapshot: weak.Make(p.snapshot), overrides: p.Overrides, profiles: strings.Join(profiles, ",")}
}

// HasSameSettings reports whether another plan of the same revision gives the same objects for the same facts.
func (p *Plan) HasSameSettings(other *Plan) bool {
	sameName := func(a, b addon.Profile) bool { return a.Name == b.Name }
	return slices.EqualFunc(p.profiles, other.profiles, sameName) && reflect.DeepEqual(p.renderer, other.renderer)
}

// Confidential reports whether any object may hold what came from a Secret,
// and not only the objects that are Secrets.
func (p *Plan) Confidential() bool {
	return slices.ContainsFunc(p.Needs.Sources, func(source v1alpha1.SourceReference) bool { return source.Kind == v1alpha1.SourceSecret })
}

// NodeSecrets names the Secrets that these facts call for.
func (p *Plan) NodeSecrets(facts addon.Facts) []addon.NodeSecret {
	namer, canName := p.renderer.(addon.NodeSecretNamer)
	needsAny := p.Needs.LabelledSecrets || p.Needs.Hosts
	if !canName || !needsAny {
		return nil
	}
	return namer.NodeSecrets(facts)
}

func (p *Plan) input(facts addon.Facts) addon.Input {
	return addon.Input{
		Facts:         facts,
		RenderVersion: p.snapshot.RenderVersion,
		Sources:       sourcesOf(p.snapshot),
		Packages:      packagesOf(p.snapshot),
		Profiles:      p.profiles,
	}
}

// Render returns the objects to deliver.
func (p *Plan) Render(facts addon.Facts) ([]*unstructured.Unstructured, addon.Extras, error) {
	out, err := p.renderer.Render(p.input(facts))
	if err != nil {
		return nil, addon.Extras{}, err
	}
	objects := make([]*unstructured.Unstructured, len(out.Objects))
	for i, object := range out.Objects {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, addon.Extras{}, errors.WithStack(err)
		}
		objects[i] = &unstructured.Unstructured{Object: content}
		if objects[i].GetAPIVersion() == "" || objects[i].GetKind() == "" {
			return nil, addon.Extras{}, errors.Errorf("the renderer returned a %T without apiVersion or kind", object)
		}
		normalize(objects[i])
	}
	return p.applyCommonSettings(objects, out.Extras, facts)
}

// applyCommonSettings patches first, so that checksums and mirrors cover what a patch has added.
func (p *Plan) applyCommonSettings(objects []*unstructured.Unstructured, extras addon.Extras, facts addon.Facts) ([]*unstructured.Unstructured, addon.Extras, error) {
	objects, problems, err := p.applyPatches(p.addPrivilegedNamespaces(objects), facts)
	if err != nil {
		return nil, addon.Extras{}, err
	}
	extras.Problems = append(extras.Problems, problems...)

	objects, err = p.addConfigChecksums(objects, facts)
	if err != nil {
		return nil, addon.Extras{}, err
	}
	objects, err = p.applyImages(objects, facts)
	return objects, extras, err
}

// normalize drops what the API server or a controller writes, so that the
// output of kubectl get can be delivered, and nothing is fought over.
func normalize(object *unstructured.Unstructured) {
	delete(object.Object, "status")
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"managedFields", "selfLink", "ownerReferences",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	switch object.GroupVersionKind().GroupKind().String() {
	case "ClusterRole.rbac.authorization.k8s.io":
		if object.Object["aggregationRule"] != nil {
			delete(object.Object, "rules")
		}
	case "Secret":
		// The server moves stringData into data, where Fleetwright would own no field.
		plain, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
		delete(object.Object, "stringData")
		if object.Object["data"] == nil {
			delete(object.Object, "data")
		}
		for key, value := range plain {
			// Parsing has made sure that data is a map.
			_ = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
		}
	}
}
