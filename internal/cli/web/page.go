package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/internal/cli/action"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// The sections of the navigation.
const (
	fleetSection   = "fleet"
	addonsSection  = "addons"
	repairsSection = "repairs"
)

// content is the data of one page.
type content interface {
	// templateName names the page's file in templates.
	templateName() string
}

// page is the answer to a request.
type page struct {
	Title   string
	Section string
	Content content
	// IsStatic is true if the content reads the hub itself, and so is not kept current.
	IsStatic bool
	// code is the HTTP status, or 0 for OK.
	code int
}

// frame is a page with what surrounds every page.
type frame struct {
	page
	HubName string
	// Namespace is "" if the view covers all namespaces.
	Namespace string
	// HubError is why the data is not current, or "".
	HubError  string
	CurrentAt *metav1.Time

	Manager          status.Manager
	ManagerNamespace string
	// HubFreeze words what is frozen on the whole hub, or is "".
	HubFreeze     string
	Unfreeze      []button
	Needs         int
	OpenIncidents int
}

// serve returns the handler of a page.
func (s *Server) serve(build func(*snapshot, *http.Request) page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current, health, err := s.snapshots.current(r.Context())
		framed := frame{HubName: s.options.HubName, Namespace: s.options.Hub.Source.Namespace, CurrentAt: new(metav1.NewTime(health.CurrentAt))}
		if failure := cmp.Or(health.Err, err); failure != nil {
			framed.HubError = failure.Error()
		}

		if err != nil {
			framed.page = problem(http.StatusBadGateway, "The fleet cannot be read", "This page comes back by itself once the hub answers.")
		} else {
			framed.page = build(current, r)
			framed.describeFleet(current)
		}
		s.write(w, &framed)
	})
}

func (f *frame) describeFleet(s *snapshot) {
	f.Manager = s.report.Manager
	f.ManagerNamespace = s.fleet.ManagerNamespace
	f.Needs = len(s.needs)
	for _, cluster := range s.fleet.Clusters {
		f.OpenIncidents += len(cluster.OpenIncidents)
	}
	if len(s.report.Frozen) > 0 {
		f.HubFreeze = action.DescribeScopes(s.report.Frozen)
		f.Unfreeze = unfreezeButtons(s.fleet.Hub)
	}
}

func (s *Server) write(w http.ResponseWriter, framed *frame) {
	var html bytes.Buffer
	if err := s.templates[framed.Content.templateName()].Execute(&html, framed); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(framed.code, http.StatusOK))
	_, _ = html.WriteTo(w) // The browser has gone.
}

// problemContent says why there is nothing to show.
type problemContent struct {
	Message string
}

func (problemContent) templateName() string { return "problem" }

func problem(code int, title, message string) page {
	return page{Title: title, Content: problemContent{Message: message}, code: code}
}

func notFound(kind, namespace, name string) page {
	return problem(http.StatusNotFound, "Not found",
		fmt.Sprintf("This view has no %s %s/%s. It may have been deleted, or be in a namespace that the view does not cover.", kind, namespace, name))
}

func unknownPage(*snapshot, *http.Request) page {
	return problem(http.StatusNotFound, "Not found", "No page has this address.")
}

// pulsePage is only the frame. A static page takes the state of the hub from it.
func pulsePage(*snapshot, *http.Request) page { return problem(http.StatusOK, "", "") }
