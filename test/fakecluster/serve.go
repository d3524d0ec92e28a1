package fakecluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

var protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// wantsProtobuf is true only for Nodes, which are what costs a client.
func wantsProtobuf(r *http.Request, t target) bool {
	return t.resource == nodes && strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf)
}

func reply(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
	_, _ = w.Write(body)
}

func statusOf(err error) *metav1.Status {
	status := apierrors.NewInternalError(err).ErrStatus
	var known apierrors.APIStatus
	if errors.As(err, &known) {
		status = known.Status()
	}
	status.APIVersion = "v1"
	status.Kind = "Status"
	return &status
}

func fail(w http.ResponseWriter, err error) {
	text, _ := json.Marshal(statusOf(err)) // It is an API type.
	reply(w, int(statusOf(err).Code), text)
}

func (c *Cluster) serveResource(w http.ResponseWriter, r *http.Request) {
	var err error
	t, found := parsePath(r.URL.Path)
	switch {
	case !found:
		err = apierrors.NewNotFound(schema.GroupResource{}, r.URL.Path)
	case r.Method != http.MethodGet:
		err = c.serveWrite(w, r, t)
	case t.name == "":
		err = c.serveCollection(w, r, t)
	default:
		err = c.serveObject(w, t)
	}
	if err != nil {
		fail(w, err)
	}
}

func (c *Cluster) serveObject(w http.ResponseWriter, t target) error {
	c.mu.Lock()
	found := c.get(t)
	c.mu.Unlock()

	if found == nil {
		return apierrors.NewNotFound(t.groupResource(), t.name)
	}
	reply(w, http.StatusOK, found.json())
	return nil
}

// serveCollection ignores a limit, as a list from an API server's cache may.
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
	c.mu.Lock()
	found := c.list(wanted)
	version := c.version
	c.mu.Unlock()
	if wantsProtobuf(r, t) {
		list := &corev1.NodeList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"},
			ListMeta: metav1.ListMeta{ResourceVersion: strconv.FormatInt(version, 10)},
		}
		for _, o := range found {
			list.Items = append(list.Items, *o.node)
		}
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobufCodec.Encode(list, w) // An error means that the client has gone.
		return nil
	}
	items := make([][]byte, len(found))
	for i, o := range found {
		items[i] = o.json()
	}
	reply(w, http.StatusOK, fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d"},"items":[%s]}`,
		t.groupKind().GroupVersion(), t.kind, version, bytes.Join(items, []byte(","))))
	return nil
}

func readJSON(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Header.Get("Content-Type") != runtime.ContentTypeProtobuf || len(body) == 0 {
		return body, errors.WithStack(err)
	}
	typed, kind, err := protobufCodec.Decode(body, nil, nil)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	typed.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(typed)
}

func (c *Cluster) serveWrite(w http.ResponseWriter, r *http.Request, t target) error {
	body, err := readJSON(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	if query.Has("dryRun") {
		return apierrors.NewBadRequest("dry runs are not simulated")
	}
	program := programOf(r)
	ch := change{
		target:  t,
		method:  r.Method,
		manager: cmp.Or(query.Get("fieldManager"), program),
		force:   query.Get("force") == "true",
		body:    body,
	}

	var after *object
	var created bool
	switch r.Method {
	case http.MethodDelete:
		after, err = c.delete(t, body)
	case http.MethodPost:
		var named metav1.PartialObjectMetadata
		_ = json.Unmarshal(body, &named) // The write reports it.
		ch.name = named.Name
		after, created, err = c.write(ch)
	case http.MethodPatch:
		ch.patchType = types.PatchType(r.Header.Get("Content-Type"))
		after, created, err = c.write(ch)
	default:
		after, created, err = c.write(ch)
	}
	if c.options.OnWrite != nil {
		c.options.OnWrite(c, Write{
			Program:   program,
			Method:    r.Method,
			Resource:  t.plural,
			Namespace: t.namespace,
			Name:      ch.name,
			Created:   created,
		})
	}
	if err != nil {
		return err
	}

	code := http.StatusOK
	if created {
		code = http.StatusCreated
	}
	reply(w, code, after.json())
	return nil
}

func (c *Cluster) delete(t target, body []byte) (*object, error) {
	var options metav1.DeleteOptions
	_ = json.Unmarshal(body, &options) // The options may be absent.
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.get(t)
	switch {
	case o == nil:
		return nil, apierrors.NewNotFound(t.groupResource(), t.name)
	case options.Preconditions != nil && options.Preconditions.UID != nil && *options.Preconditions.UID != o.uid:
		return nil, apierrors.NewConflict(t.groupResource(), t.name, errors.New("the UID in the precondition does not match"))
	default:
		c.remove(o)
		return o, nil
	}
}

func programOf(r *http.Request) string {
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	return program
}
