// Package sources has the servers from which tests fetch manifests. They listen on loopback, with TLS.
package sources

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

// Server is an HTTPS server whose answers a test can spoil.
type Server struct {
	*httptest.Server

	mutex    sync.Mutex
	fault    Fault
	requests []string
}

// Fault answers a request in place of the working handler, which it may call.
type Fault func(w http.ResponseWriter, r *http.Request, working http.Handler)

// NewServer starts a server that stops with the test.
func NewServer(t *testing.T, working http.Handler) *Server {
	t.Helper()
	s := &Server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := s.note(r); fault != nil {
			fault(w, r, working)
			return
		}
		working.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *Server) note(r *http.Request) Fault {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	return s.fault
}

// CABundle returns the server's certificate, in PEM.
func (s *Server) CABundle() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

// SetFault spoils the answers from now on. nil ends that.
func (s *Server) SetFault(fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = fault
}

// TakeRequests returns the method and the path of each request since the last call.
func (s *Server) TakeRequests() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Refuse answers with a status code, and with Retry-After unless retryAfter is empty.
func Refuse(code int, retryAfter string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		http.Error(w, "words of the server", code)
	}
}

// Hang begins an answer, and never ends it.
func Hang(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

// RequireLogin asks for basic authentication.
func RequireLogin(username, password string) Fault {
	return func(w http.ResponseWriter, r *http.Request, working http.Handler) {
		givenUsername, givenPassword, _ := r.BasicAuth()
		if givenUsername != username || givenPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		working.ServeHTTP(w, r)
	}
}

// Truncate breaks the connection halfway through the answers to the requests that match.
func Truncate(matches func(*http.Request) bool) Fault {
	return Rewrite(matches, func(body []byte) []byte { return body[:len(body)/2] })
}

// Rewrite changes the body of the answers to the requests that match. They still announce their true length.
func Rewrite(matches func(*http.Request) bool, change func(body []byte) []byte) Fault {
	return func(w http.ResponseWriter, r *http.Request, working http.Handler) {
		if !matches(r) {
			working.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		working.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(change(answer.Body.Bytes()))
	}
}

// File is a server of one file.
type File struct {
	*Server
	contentMutex sync.Mutex
	content      []byte
}

// NewFile serves a text at every path.
func NewFile(t *testing.T, content string) *File {
	t.Helper()
	file := &File{content: []byte(content)}
	file.Server = NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		file.contentMutex.Lock()
		defer file.contentMutex.Unlock()
		_, _ = w.Write(file.content)
	}))
	return file
}

// Set replaces the file.
func (f *File) Set(content string) {
	f.contentMutex.Lock()
	defer f.contentMutex.Unlock()
	f.content = []byte(content)
}
