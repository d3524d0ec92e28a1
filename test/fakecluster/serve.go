package fakecluster

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

var protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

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
		err = c.serveObject(w, r, t)
	}
	if err != nil {
		fail(w, err)
	}
}

func (c *Cluster) serveObject(w http.ResponseWriter, r *http.Request, t target) error {
	c.mu.Lock()
	found := c.get(t)
	c.mu.Unlock()

	if found == nil {
		return apierrors.NewNotFound(t.groupResource(), t.name)
	}
	reply(w, http.StatusOK, formatOf(r, t).json(found))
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
	var did effect
	switch r.Method {
	case http.MethodDelete:
		after, err = c.delete(t, body)
	case http.MethodPost:
		var named metav1.PartialObjectMetadata
		_ = json.Unmarshal(body, &named) // The write reports it.
		ch.name = named.Name
		after, did, err = c.write(ch)
	case http.MethodPatch:
		ch.patchType = types.PatchType(r.Header.Get("Content-Type"))
		after, did, err = c.write(ch)
	default:
		after, did, err = c.write(ch)
	}
	if c.options.OnWrite != nil {
		c.options.OnWrite(c, Write{
			Program:   program,
			Method:    r.Method,
			Resource:  t.plural,
			Namespace: t.namespace,
			Name:      ch.name,
			Created:   did == created,
			Changed:   did != unchanged,
		})
	}
	if err != nil {
		return err
	}

	code := http.StatusOK
	if did == created {
		code = http.StatusCreated
	}
	reply(w, code, formatOf(r, t).json(after))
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
