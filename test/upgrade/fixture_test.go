package upgrade

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestAFixtureIsReadAsIfItHadJustBeenRecorded(t *testing.T) {
	g := NewWithT(t)
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Any", "spec": map[string]any{
		"notBefore": "2020-01-01T01:00:00Z", "precise": "2019-12-31T23:59:59.250000Z", "never": "0001-01-01T00:00:00Z", "count": int64(3),
	}}}
	recorded := &Fixture{RecordedAt: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), Servers: map[string]Objects{Hub: {"any": object}}}
	path := filepath.Join(t.TempDir(), "fixture.json.gz")
	g.Expect(recorded.Write(path)).To(Succeed())

	read, err := Read(path, time.Date(2050, 6, 1, 12, 0, 0, 0, time.UTC))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read.Servers[Hub]["any"].Object["spec"]).To(Equal(map[string]any{
		"notBefore": "2050-06-01T13:00:00Z", "precise": "2050-06-01T11:59:59.250000Z", "never": "0001-01-01T00:00:00Z", "count": int64(3),
	}))
}
