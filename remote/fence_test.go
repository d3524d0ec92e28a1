package remote

import (
	"errors"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/internal/common/fence"
)

func TestNoWriteReachesAClusterPastAClosedFence(t *testing.T) {
	f := newFixture(t)
	link := f.link()
	connection := f.connect(f.cluster(link.Config))
	errFenced := errors.New("fenced")
	ctx := fence.With(t.Context(), func() error { return errFenced })

	err := connection.core.Pods(metav1.NamespaceDefault).Delete(ctx, "any", metav1.DeleteOptions{})
	f.Expect(err).To(MatchError(errFenced))
	f.Expect(link.Requests()).To(HaveEach(HaveField("Method", http.MethodGet)))
}
