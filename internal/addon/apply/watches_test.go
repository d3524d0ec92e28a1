package apply

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
)

func TestASlotThatJoinsAWatchAfterItsListGetsOneMorePass(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			<-r.Context().Done()
			return
		}
		out.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(out, `{"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "1"}, "items": []}`)
	}))
	t.Cleanup(server.Close)

	told := make(chan string, 10)
	cluster, err := NewCluster(t.Context(), &rest.Config{Host: server.URL}, server.Client(), time.Hour, func(slot string) { told <- slot })
	g.Expect(err).NotTo(HaveOccurred())
	configMaps := sets.New(topic{resource: corev1.SchemeGroupVersion.WithResource("configmaps")})

	cluster.watches.subscribeAfterReading(subscriber{"first", forObjects}, configMaps)
	g.Eventually(told, time.Minute).Should(Receive(Equal("first")))

	cluster.watches.subscribeAfterReading(subscriber{"second", forObjects}, configMaps)
	g.Expect(told).To(Receive(Equal("second")))
	cluster.watches.subscribeAfterReading(subscriber{"second", forObjects}, configMaps)
	g.Expect(told).NotTo(Receive(), "each pass would bring the next")
}
