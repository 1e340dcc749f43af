package faketg

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Download is the method name under which a file's download is recorded and can be made to fail.
const Download = "download"

// Call is one request by a bot.
type Call struct {
	Method      string
	Params      map[string]string // nested values as JSON
	Files       map[string]*File  // uploads, by field
	At          time.Time
	Status      int    // 0 until it is answered, and for ever if it is cut off first
	Description string // why it was refused
}

// Int returns a numeric parameter, or 0.
func (c Call) Int(name string) int64 {
	n, _ := strconv.ParseInt(c.Params[name], 10, 64)
	return n
}

func (c Call) flag(name string) bool { return c.Params[name] == "true" || c.Params[name] == "1" }

// decode reads a JSON parameter, if it is there.
func (c Call) decode(name string, into any) error {
	if text := c.Params[name]; text != "" && json.Unmarshal([]byte(text), into) != nil {
		return badRequest("can't parse " + name + " JSON object")
	}
	return nil
}

type object = map[string]any

// refusal is an error as the API words it.
type refusal struct {
	status      int
	description string
	parameters  object
}

func (r *refusal) Error() string { return r.description }

func badRequest(cause string) error {
	return &refusal{status: http.StatusBadRequest, description: "Bad Request: " + cause}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b, call, err := s.route(r)
	if err != nil {
		respond(w, nil, err)
		return
	}
	fault := b.faultFor(call)
	s.travel(call)
	result, err := b.handle(r.Context(), call, fault)
	s.travel(call)
	switch {
	case errors.Is(err, http.ErrAbortHandler), fault.cutAfter:
		panic(http.ErrAbortHandler)
	case fault.html:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(fault.refusal.status)
		_, _ = io.WriteString(w, "<html><body><h1>502 Bad Gateway</h1><p>"+r.URL.EscapedPath()+"</p></body></html>")
	default:
		respond(w, result, err)
	}
}

// handle records a call and carries it out in one step, so that whoever sees the call also sees what it did.
// Only a fault's wait and a long poll let go of the lock.
func (b *Bot) handle(ctx context.Context, call *Call, fault activeFault) (result any, err error) {
	defer b.lock()()
	call.At = b.now()
	b.calls = append(b.calls, call)
	defer b.changed.fire()
	if fault.delay > 0 {
		err = b.pause(ctx, fault.cleared, fault.delay)
	}
	switch {
	case err != nil, fault.cutBefore:
		return nil, http.ErrAbortHandler
	case fault.refusal != nil:
		err = fault.refusal
	default:
		if err = b.admit(call); err == nil {
			result, err = b.dispatch(ctx, *call)
		}
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		call.Status, call.Description = refused.status, refused.description
	} else if err == nil {
		call.Status = http.StatusOK
	}
	return result, err
}

// pause lets go of the lock until woken or for d. It fails if the client or the server goes first.
func (b *Bot) pause(ctx context.Context, wake <-chan struct{}, d time.Duration) error {
	b.changed.fire()
	b.s.mu.Unlock()
	defer b.s.mu.Lock()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-wake:
	case <-timer.C:
	case <-ctx.Done():
		return http.ErrAbortHandler
	case <-b.s.closing:
		return http.ErrAbortHandler
	}
	return nil
}

func (s *Server) route(r *http.Request) (*Bot, *Call, error) {
	path, download := strings.CutPrefix(r.URL.Path, "/file")
	path, isBot := strings.CutPrefix(path, "/bot")
	token, method, ok := strings.Cut(path, "/")
	if !isBot || !ok || !strings.Contains(token, ":") {
		return nil, nil, &refusal{status: http.StatusNotFound, description: "Not Found"}
	}
	s.mu.Lock()
	b := s.bots[token]
	s.mu.Unlock()
	if b == nil {
		return nil, nil, &refusal{status: http.StatusUnauthorized, description: "Unauthorized"}
	}
	if download {
		return b, &Call{Method: Download, Params: map[string]string{"file_path": method}}, nil
	}
	call := &Call{Method: method, Params: map[string]string{}}
	if err := call.read(r); err != nil {
		return nil, nil, badRequest("can't parse the request: " + err.Error())
	}
	return b, call, nil
}

func (c *Call) read(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	for name, values := range r.Form {
		c.Params[name] = values[0]
	}
	// The server notices that a client has gone only once the body has been read.
	defer func() { _, _ = io.Copy(io.Discard, r.Body) }()
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case r.ContentLength == 0:
	case kind == "application/json":
		return c.readJSON(r.Body)
	case kind == "multipart/form-data":
		return c.readMultipart(r)
	}
	return nil
}

func (c *Call) readJSON(body io.Reader) error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil {
		return err
	}
	for name, raw := range fields {
		text := string(raw)
		// Decoding would mend invalid text, which must be refused instead.
		if raw[0] == '"' && utf8.Valid(raw) {
			if err := json.Unmarshal(raw, &text); err != nil {
				return err
			}
		}
		c.Params[name] = text
	}
	return nil
}

func (c *Call) readMultipart(r *http.Request) error {
	parts, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		if part.FileName() == "" {
			c.Params[part.FormName()] = string(data)
			continue
		}
		if c.Files == nil {
			c.Files = map[string]*File{}
		}
		c.Files[part.FormName()] = &File{Name: part.FileName(), Data: data}
	}
}

func respond(w http.ResponseWriter, result any, err error) {
	if file, ok := result.(*File); ok && err == nil {
		w.Header().Set("Content-Length", strconv.Itoa(len(file.Data)))
		_, _ = w.Write(file.Data)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	body := object{"ok": true, "result": result}
	if err != nil {
		refused := &refusal{status: http.StatusInternalServerError, description: "Internal Server Error: " + err.Error()}
		errors.As(err, &refused)
		body = object{"ok": false, "error_code": refused.status, "description": refused.description}
		if refused.parameters != nil {
			body["parameters"] = refused.parameters
		}
		if seconds, ok := refused.parameters["retry_after"].(int); ok {
			w.Header().Set("Retry-After", strconv.Itoa(seconds))
		}
		w.WriteHeader(refused.status)
	}
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}
