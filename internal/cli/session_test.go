package cli

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// newTestSession returns a session in the namespace team of a hub that has only these objects. The user types input.
func newTestSession(input string, objects ...client.Object) *session {
	hub := fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithObjects(objects...).Build()
	output := &bytes.Buffer{}
	return &session{
		program: Program{In: strings.NewReader(input), Out: output, Err: output},
		out:     &printer{stdout: output, stderr: output},
		hub:     hub,
		source:  status.Source{Reader: hub, Namespace: "team", ManagerNamespace: v1alpha1.DefaultManagerNamespace},
	}
}

func inTeam(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "team", Name: name} }

// stored returns an object as the hub has it now.
func stored[T client.Object](t *testing.T, s *session, object T) T {
	t.Helper()
	object.SetAnnotations(nil)
	NewWithT(t).Expect(s.hub.Get(t.Context(), client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object
}

func TestOnlyYesConfirms(t *testing.T) {
	tests := []struct {
		name  string
		input string
		want  bool
	}{
		{name: "y", input: "y\n", want: true},
		{name: "yes in capitals, without a line break", input: " YES", want: true},
		{name: "an empty line", input: "\n"},
		{name: "the end of the input", input: ""},
		{name: "another word", input: "yesterday\n"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			err := newTestSession(tt.input).confirm(t.Context(), "Go on?")
			NewWithT(t).Expect(err == nil).To(Equal(tt.want))
		})
	}
}

func TestTheWaysToNameACluster(t *testing.T) {
	g := NewWithT(t)
	s := newTestSession("")
	g.Expect(s.objectKey("prod").String()).To(Equal("team/prod"))
	g.Expect(s.objectKey("cluster/prod").String()).To(Equal("team/prod"))
	g.Expect(s.objectKey("other/prod").String()).To(Equal("other/prod"))
}

func TestOnlyAKindIsDroppedFromTheNameOfAnIncident(t *testing.T) {
	g := NewWithT(t)
	g.Expect(withoutKind("machine.cluster.x-k8s.io/worker")).To(Equal("worker"))
	g.Expect(withoutKind("Nodes/worker")).To(Equal("worker"))
	g.Expect(withoutKind("metal3://site/host-1")).To(Equal("metal3://site/host-1"))
}

func TestFreezeLeavesTheOtherScopeAsItIs(t *testing.T) {
	tests := []struct {
		name   string
		before string
		freeze bool
		scope  string
		want   string
	}{
		{name: "freeze one scope", freeze: true, scope: "repair", want: "repair"},
		{name: "freeze the second scope", before: "delivery", freeze: true, scope: "repair", want: "all"},
		{name: "freeze a frozen scope", before: "repair", freeze: true, scope: "repair", want: "repair"},
		{name: "unfreeze one scope", before: "all", scope: "repair", want: "delivery"},
		{name: "unfreeze everything", before: "delivery", scope: "all", want: ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := &clusterv1.Cluster{ObjectMeta: inTeam("prod")}
			if tt.before != "" {
				cluster.Annotations = map[string]string{v1alpha1.FreezeAnnotation: tt.before}
			}
			s := newTestSession("", cluster)

			options := freezeOptions{freeze: tt.freeze, scope: tt.scope}
			g.Expect(options.run(t.Context(), s, []string{"prod"})).To(Succeed())
			g.Expect(stored(t, s, cluster).Annotations[v1alpha1.FreezeAnnotation]).To(Equal(tt.want))
		})
	}
}
