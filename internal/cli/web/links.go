package web

// Paths in this package lack the token. The templates add it, with the function url.

import (
	"net/http"
	"net/url"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// link is a text that leads to a page. It is only a text if Path is "".
type link struct {
	Text      string
	Path      string
	IsCurrent bool
}

func addonPath(ref v1alpha1.AddonReference) string {
	return "/addons/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

func diffPath(ref v1alpha1.AddonReference, from, to string) string {
	return withQuery(addonPath(ref)+"/diff", url.Values{"from": {from}, "to": {to}})
}

func clusterPath(key client.ObjectKey) string { return "/clusters/" + key.String() }

func incidentPath(incident *v1alpha1.Remediation) string {
	return "/repairs/" + incident.Namespace + "/" + incident.Name
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// withParameter returns a request's path with one parameter changed, or removed for "".
func withParameter(r *http.Request, name, value string) string {
	query := r.URL.Query()
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return withQuery(r.URL.Path, query)
}

// pager says which part of a list is shown. Previous and Next are paths, or "".
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate returns the page of a list that a request's parameter asks for, or else the nearest page.
// The parameter is also the ID of the list's element, at which the other pages open.
func paginate[T any](items []T, r *http.Request, parameter string, size int) ([]T, pager) {
	pages := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(r.URL.Query().Get(parameter)) // Anything else is the first page.
	number = min(max(number, 1), pages)

	start := (number - 1) * size
	end := min(start+size, len(items))
	shown := pager{First: start + 1, Last: end, Total: len(items)}
	if number > 1 {
		shown.Previous = withParameter(r, parameter, strconv.Itoa(number-1)) + "#" + parameter
	}
	if number < pages {
		shown.Next = withParameter(r, parameter, strconv.Itoa(number+1)) + "#" + parameter
	}
	return items[start:end], shown
}

// firstOf returns at most limit items, and how many it has left out.
func firstOf[T any](items []T, limit int) ([]T, int) {
	shown := min(len(items), limit)
	return items[:shown], len(items) - shown
}
