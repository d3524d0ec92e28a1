package fakecluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// page is the answer to one request for a list.
type page struct {
	metav1.ListMeta
	objects []*object
}

func (c *Cluster) serveCollection(w http.ResponseWriter, r *http.Request, t target) error {
	query := r.URL.Query()
	byLabel, badLabels := labels.Parse(query.Get("labelSelector"))
	byField, badFields := fields.ParseSelector(query.Get("fieldSelector"))
	if err := cmp.Or(badLabels, badFields); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	wanted := filter{target: t, labels: byLabel, fields: byField}
	if query.Get("watch") == "true" {
		c.serveWatch(w, r, wanted)
		return nil
	}

	found, err := c.readPage(wanted, query)
	if err != nil {
		return err
	}
	found.send(w, t.resource, formatOf(r, t))
	return nil
}

// readPage keeps no snapshot: a later page has the first page's version, and the objects as they are now.
func (c *Cluster) readPage(wanted filter, query url.Values) (page, error) {
	var p page
	c.mu.Lock()
	p.objects = c.list(wanted)
	p.ResourceVersion = strconv.FormatInt(c.version, 10)
	c.mu.Unlock()

	if token := query.Get("continue"); token != "" {
		version, lastKey, isValid := strings.Cut(token, ":")
		if !isValid {
			return page{}, apierrors.NewBadRequest("the continue token is not valid")
		}
		p.ResourceVersion = version
		p.objects = slices.DeleteFunc(p.objects, func(o *object) bool { return o.key() <= lastKey })
	}

	limit, _ := strconv.Atoi(query.Get("limit"))
	// An API server ignores the limit if any version will do.
	isLimited := limit > 0 && query.Get("resourceVersion") != "0"
	if isLimited && len(p.objects) > limit {
		p.objects = p.objects[:limit]
		p.Continue = p.ResourceVersion + ":" + p.objects[limit-1].key()
	}
	return p, nil
}

func (p page) send(w http.ResponseWriter, of *resource, as format) {
	if as == asProtobuf {
		list := &corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, ListMeta: p.ListMeta}
		for _, o := range p.objects {
			list.Items = append(list.Items, *o.node)
		}
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobufCodec.Encode(list, w) // An error means that the client has gone.
		return
	}

	items := make([][]byte, len(p.objects))
	for i, o := range p.objects {
		items[i] = as.json(o)
	}
	kind := as.kindOf(of)
	metadata, _ := json.Marshal(p.ListMeta) // It is an API type.
	reply(w, http.StatusOK, fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":%s,"items":[%s]}`,
		kind.GroupVersion(), kind.Kind, metadata, bytes.Join(items, []byte(","))))
}
